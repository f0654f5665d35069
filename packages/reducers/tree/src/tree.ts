import {
  collectStacks,
  type Field,
  groupingOf,
  type GroupKey,
  type PruneOptions,
  pruneReport,
  type Reducer,
  type ReducerOptions,
  sortReport,
  type Tree,
  type Unit,
  weigh,
} from "@profpipe/core";
import { map, pipe } from "rxjs";
import { buildTree, type CallNode } from "./build.js";

export interface TreeOptions extends ReducerOptions, Omit<PruneOptions, "by"> {
  /**
   * What makes a node; the function by default. Each label in it adds a level at the top, so
   * `by: "thread"` gives the tree of each thread.
   */
  readonly by?: GroupKey | readonly GroupKey[];
  readonly metric?: string;
  /** Puts the innermost frames at the top, each with its callers below it. */
  readonly inverted?: boolean;
  /** The order of siblings; largest `total` first by default. */
  readonly sort?: "total" | "self" | "name" | "location";
}

export interface CallTree extends Tree<CallNode> {
  readonly metric: string;
  readonly unit: Unit;
  readonly total: number;
  /** The number of objects, when the metric is bytes and the source counts them. */
  readonly count?: number;
  readonly inverted: boolean;
}

/**
 * A call tree. A node's `total` is its `self` plus its children's totals, and the root's `self` is
 * the weight of empty stacks. Data without stacks is shown as category, type and class.
 *
 * @example
 * ```ts
 * samples.pipe(tree({ by: "thread", maxDepth: 8, min: 10 }));
 * ```
 */
export function tree(options: TreeOptions = {}): Reducer<CallTree> {
  const { by, metric, from, inverted = false, sort = "total" } = options;
  const { limit, min, maxDepth, noiseFloor } = options;
  const { frames, labels } = groupingOf(by);
  const implyStacks = frames !== undefined || labels.length === 0;

  return pipe(
    collectStacks({ metric, from, labels, implyStacks }),
    map((stacks) => {
      const weighed = weigh(stacks);
      const { unit, total, count, summary } = weighed;
      const columns: Field[] = [
        { key: "total", title: "total", unit, shareOf: total },
        // Inverted, it is the weight of the stacks that begin at a node, which only distracts.
        ...(inverted ? [] : [{ key: "self", title: "self", unit }]),
        { key: "name", title: inverted ? "name, then callers" : "name" },
      ];
      const report: CallTree = {
        kind: "tree",
        metric: weighed.metric,
        unit,
        total,
        ...(count !== undefined && { count }),
        inverted,
        summary,
        columns,
        root: buildTree(weighed, frames ?? "function", labels, inverted),
        origins: stacks.origins,
        ...(stacks.captures && { captures: stacks.captures }),
        ...(stacks.notes && { notes: stacks.notes }),
      };
      const sorted = sortReport(report, { by: [sort, "total", "location"], absolute: true });
      return pruneReport(sorted, { limit, min, maxDepth, noiseFloor });
    }),
  );
}
