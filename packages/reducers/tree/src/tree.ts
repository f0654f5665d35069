import {
  CallTree as Calls,
  collectStacks,
  type Field,
  type Grouping,
  groupingOf,
  type GroupKey,
  type LabelOptions,
  type PruneOptions,
  type Reducer,
  type ReducerOptions,
  type Tree,
  type TreeNode,
  type Unit,
  weigh,
  type Weighed,
} from "@profpipe/core";
import { noteLines, reconcile, requireLabels } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";

export interface TreeOptions extends ReducerOptions, LabelOptions, Omit<PruneOptions, "by"> {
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
  /** Gives `min` once the total is known, as for a share of it. */
  readonly threshold?: (weight: Pick<Weighed, "metric" | "unit" | "total">) => number;
  /** Makes each node's children only when they are first read, for a tree that is browsed. */
  readonly lazy?: boolean;
  /** Gives a node to each large part of the program that the samples miss, and says how much they explain. */
  readonly reconcile?: boolean;
}

export interface CallNode extends TreeNode {
  /** The weight of the paths that end here. */
  readonly self: number;
  readonly total: number;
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
  const { by, metric, from, inverted = false } = options;
  const { frames, labels } = groupingOf(by);
  const implyStacks = frames !== undefined || labels.length === 0;

  return pipe(
    requireLabels(labels, options),
    collectStacks({ metric, from, labels, implyStacks, accounts: options.reconcile }),
    map((stacks): CallTree => {
      const weighed = weigh(noteLines(reconcile(stacks, labels), frames));
      const { unit, total } = weighed;
      const columns: Field[] = [
        { key: "total", title: "total", unit, shareOf: total },
        // Inverted, it is the weight of the stacks that begin at a node, which only distracts.
        ...(inverted ? [] : [{ key: "self", title: "self", unit }]),
        { key: "name", title: inverted ? "name, then callers" : "name" },
      ];
      const root = rootOf(weighed, { frames: frames ?? "function", labels }, options);
      return { kind: "tree", ...weighed.head, inverted, columns, root };
    }),
  );
}

function rootOf(weighed: Weighed, grouping: Grouping, options: TreeOptions): CallNode {
  const { sort = "total", limit, maxDepth, noiseFloor } = options;
  // Latest first: of frames that differ only in how they print, a node shows the last one met.
  const entries = weighed.entries.toSorted((a, b) => b.last - a.last);
  const calls = new Calls(entries, grouping);
  const shown = options.inverted ? calls.inverted() : calls;
  const { self, total } = shown.weigh((entry) => weighed.weightOf(entries[entry]));
  return shown.toNodes({
    figuresOf: (node, hasSelf) => ({ self: hasSelf ? self[node] : 0, total: total[node] }),
    sort: { by: [sort, "total", "location"], absolute: true },
    prune: { limit, min: options.threshold?.(weighed) ?? options.min, maxDepth, noiseFloor },
    lazy: options.lazy,
  });
}
