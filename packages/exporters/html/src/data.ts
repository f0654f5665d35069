// What the exporter hands to the page's script. Both come from one build, so it has no version.

export interface PageData {
  /** The index in `views` of the metric to show first. */
  readonly shown: number;
  readonly views: readonly MetricView[];
  readonly functions: readonly FunctionText[];
}

export type FunctionText = readonly [name: string, location: string, file: string];

/** Everything that is shown for one metric. In a diff, plain figures are those after. */
export interface MetricView {
  readonly name: string;
  readonly unit: string;
  readonly total: number;
  /** Set in a diff. */
  readonly before?: number;
  readonly graph: GraphData;
  readonly rows: readonly Row[];
  /** How many functions have no row, because the page would grow too large. */
  readonly omitted: number;
}

/** The frames below the root, depth first and widest first, one column for each property. */
export interface GraphData {
  /** The root's children have depth 1. */
  readonly depth: readonly number[];
  /** An index in `functions` or, when negative, the number of frames merged into this one. */
  readonly func: readonly number[];
  readonly self: readonly number[];
  readonly before?: readonly number[];
  /** The room that a frame takes beside its children, where that is not just `self`. */
  readonly width?: readonly number[];
}

export type Row = readonly [
  func: number,
  self: number,
  total: number,
  selfBefore?: number,
  totalBefore?: number,
];
