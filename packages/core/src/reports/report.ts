import type { Account } from "../account/account.js";
import type { Labels } from "../events/labels.js";
import type { Capture, Metric, Origin, Unit } from "../events/origin.js";
import type { Query } from "../plugins/query.js";
import type { Stack } from "../stacks/stack.js";
import type { Sparse } from "../util/sparse.js";

/** Says where a value is in a row, node or report, and how to show it. */
export interface Field {
  /** A property, or a path to one: `self`, `remaining.bytes`. */
  readonly key: string;
  readonly title: string;
  /**
   * The unit of a number; `ratio` is shown as a percentage. Text has none. The key `name` stands
   * for the row's whole {@link Place}.
   */
  readonly unit?: Unit;
  /** The property that holds the unit, where that differs from row to row. */
  readonly unitKey?: string;
  /** Set to show each value as a percentage of this one too. */
  readonly shareOf?: number;
  /** True for a change, which is shown with its sign. */
  readonly signed?: boolean;
  /** True for a margin of error, which is shown behind a `±`. */
  readonly margin?: boolean;
  /** What to show for `true` and `false`. */
  readonly words?: { readonly true: string; readonly false: string };
}

/** What a row or a node stands for. */
export interface Place {
  /** A function's name as the source gives it, a file, a type or a label's value. */
  readonly name: string;
  readonly file?: string;
  /** Where the function is defined or, by line or frame, the executing line. Below 1 is unknown. */
  readonly line?: number;
  readonly column?: number;
  readonly inlined?: boolean;
  readonly internal?: boolean;
  readonly displayName?: string;
  readonly displayPath?: string;
  /** The value of each label that was grouped by; `null` where the events lack it. */
  readonly labels?: Readonly<Record<string, string | number | null>>;
}

/**
 * What every report has. Reports are plain data, and each reducer adds properties of its own,
 * which `summary` and `columns` tell exporters about.
 */
export interface ReportBase {
  /** A heading; for a section, its name. */
  readonly name?: string;
  /** Where the events came from, as the reducer saw them. */
  readonly origins: readonly Origin[];
  /** What `read` knew, also of inputs that gave no event. */
  readonly captures?: readonly Capture[];
  /** The report's own properties that make its headline. */
  readonly summary?: readonly Field[];
  /** Sentences that a reader needs to understand the figures. */
  readonly notes?: readonly string[];
  /** Further views of the same data, shown after this one. */
  readonly related?: readonly Report[];
  /** The command lines to run next, for a POSIX shell. Text ends with them. */
  readonly next?: readonly string[];
}

export interface Table<Row extends object = object> extends ReportBase {
  readonly kind: "table";
  readonly columns: readonly Field[];
  readonly rows: readonly Row[];
  /** A last row that adds up all the others, pruned ones included. */
  readonly totals?: Row;
  /** How many rows were pruned. */
  readonly omitted?: number;
}

export interface TreeNode extends Place {
  readonly children: readonly this[];
  /** True for a node that stands for a label's value and not for a frame. */
  readonly group?: boolean;
  /** How many children were pruned. Their weight stays in the node's total. */
  readonly omitted?: number;
}

export interface Tree<Node extends TreeNode = TreeNode> extends ReportBase {
  readonly kind: "tree";
  readonly columns: readonly Field[];
  readonly root: Node;
}

/** Reports that must not be added together, each with its `name`. */
export interface Sections<Section extends Report = Report> extends ReportBase {
  readonly kind: "sections";
  readonly sections: readonly Section[];
}

/** The self weight of one stack under one set of labels. */
export interface WeightedStack {
  readonly stack: Stack;
  /** Interned. They include `type`, where the events have one. */
  readonly labels: Labels;
  /** One for each of the report's metrics. Negative where frees outweigh allocations. */
  readonly values: readonly number[];
  /** In a diff, the values before; `values` are those after. */
  readonly before?: readonly number[];
  /** The position of its latest event among all that were collected. */
  readonly last: number;
}

/** An entry with what `collectStacks` was asked to keep about its noise, in the metric shown. */
export interface MeasuredStack extends WeightedStack {
  /** How much its weight in one run would vary through sampling alone. Those of entries add up. */
  readonly variance?: number;
  /** Its weight in those of the report's `runs` that have it. */
  readonly runs?: Sparse;
}

/** The samples behind some weighted stacks, in the order in which they came. */
export interface SampleTimes {
  /** The index of each sample's entry. */
  readonly entries: Int32Array;
  /** Nanoseconds since the capture began. */
  readonly timestamps: Float64Array;
  /** A column for each of the report's metrics. */
  readonly values: readonly Float64Array[];
}

/** Weighted stacks, all of one stack table, in the order first met. */
export interface Stacks extends ReportBase {
  readonly kind: "stacks";
  /** The metrics that every origin has. */
  readonly metrics: readonly Metric[];
  /** The name of the one to show. */
  readonly metric: string;
  readonly entries: readonly MeasuredStack[];
  /** The source of each run, when the values are means over several. */
  readonly runs?: readonly string[];
  /** What each capture sampled and missed of the program, if `collectStacks` was asked. */
  readonly accounts?: readonly Account[];
  /** True when the entries are a timeline: in time order within each thread, and not distinct. */
  readonly ordered: boolean;
  /** Set if `collectStacks` was asked to keep them, and could. */
  readonly times?: SampleTimes;
  /** True when the weights are those of objects in a heap dump. */
  readonly heap?: boolean;
  /** True when every entry has `before`. */
  readonly diff?: boolean;
  /** For a page that shows command lines. */
  readonly madeWith?: MadeWith;
}

export interface MadeWith {
  /** Each is a file, or the files of a folder. */
  readonly inputs: readonly (readonly string[])[];
  readonly flags: Query;
  /** The files that the flags name. */
  readonly files?: readonly string[];
}

export type Report = Table | Tree | Sections | Stacks;

/** The value that a field's `key` names. */
export function fieldOf(holder: object, key: string): unknown {
  const record = holder as Readonly<Record<string, unknown>>;
  const dot = key.indexOf(".");
  // A label's own name may have dots.
  if (dot < 0 || Object.hasOwn(record, key)) return record[key];
  const inner = record[key.slice(0, dot)];
  return typeof inner === "object" && inner ? fieldOf(inner, key.slice(dot + 1)) : undefined;
}
