import { arrangeReport, type Parent } from "./arrange.js";
import { fieldOf, type Report, type TreeNode } from "./report.js";

export interface PruneOptions {
  /** Keeps the first so many rows of a table, or children of each node. */
  readonly limit?: number;
  /** Drops rows and subtrees whose value, whatever its sign, is below this. */
  readonly min?: number;
  /** Keeps so many levels of frames in a tree. Levels of labels do not count. */
  readonly maxDepth?: number;
  /** Drops a callee below `floor(noiseFloor * sqrt(caller))`. Outermost frames always stay. */
  readonly noiseFloor?: number;
  /** The column that `min` and `noiseFloor` look at; `total` by default. */
  readonly by?: string;
}

/** Leaves out small or deep rows and nodes. No weight moves; `omitted` counts what went. */
export function pruneReport<R extends Report>(report: R, options: PruneOptions): R {
  const { limit = Infinity } = options;
  return arrangeReport(report, (items, parent) => {
    const kept = items.filter(keepRule(options, parent));
    return kept.length > limit ? kept.slice(0, limit) : kept;
  });
}

/** Which rows of a table, or children of `parent`, are neither too small nor too deep. */
export function keepRule(options: PruneOptions, parent?: Parent): (item: object) => boolean {
  const { min = 0, maxDepth = Infinity, noiseFloor = 0, by = "total" } = options;
  const sizeOf = (item: object): number => {
    const value = fieldOf(item, by);
    return typeof value === "number" ? Math.abs(value) : Infinity;
  };
  const depth = parent?.depth ?? 0;
  if (parent && depth >= maxDepth) return (item) => (item as TreeNode).group === true;
  const hasNoise = parent !== undefined && depth > 0 && noiseFloor > 0;
  const noise = hasNoise ? Math.floor(noiseFloor * Math.sqrt(sizeOf(parent.node))) : 0;
  const least = Math.max(min, noise);
  return (item) => !(least > 0) || sizeOf(item) >= least;
}
