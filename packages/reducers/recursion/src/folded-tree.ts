import {
  collectStacks,
  groupingOf,
  type GroupKey,
  type LabelOptions,
  type PruneOptions,
  type Reducer,
  type ReducerOptions,
  type Stacks,
  type Tree,
  type Unit,
  weigh,
  type Weighed,
  type WeightedStack,
} from "@profpipe/core";
import { noteLines, reconcile, requireLabels } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import { checkMode } from "./fold-recursion.js";
import { type FoldedNode, foldTree } from "./fold-tree.js";

/** The options of {@link foldedTree}. Pruning goes by `total`. */
export interface FoldedTreeOptions extends ReducerOptions, LabelOptions, Omit<PruneOptions, "by"> {
  /** `flat`, the default, folds the program's frames; `flatc` folds internal frames too. */
  readonly mode?: "flat" | "flatc";
  /** True to show internal frames. Leave them in the events either way: `flatc` folds on them. */
  readonly internal?: boolean;
  /**
   * What makes a node: the function by default, and `frame` for Julia's own view. Each label in it
   * adds a level at the top. Folding always compares whole frames.
   */
  readonly by?: GroupKey | readonly GroupKey[];
  readonly metric?: string;
  /** The order of siblings; largest `total` first by default. */
  readonly sort?: "total" | "self" | "flat" | "name" | "location";
  /** Gives `min` once the total is known, as for a share of it. */
  readonly threshold?: (weight: Pick<Weighed, "metric" | "unit" | "total">) => number;
  /** Gives a node to each large part of the program that the samples miss, and says how much they explain. */
  readonly reconcile?: boolean;
}

/** What {@link foldedTree} reports. */
export interface FoldedTree extends Tree<FoldedNode> {
  readonly metric: string;
  readonly unit: Unit;
  readonly total: number;
  /** The number of objects, when the metric is bytes and the source counts them. */
  readonly count?: number;
  readonly recursion: "flat" | "flatc";
}

/**
 * A call tree with recursion folded as Julia's `recur` option does. Unlike `foldRecursion`, it
 * keeps the nodes that a stack passed through: `A B A C` gives `A` with the children `B` and `C`,
 * both with the whole `total`, and `B` with a `flat` of 0.
 *
 * @example
 * ```ts
 * allocations.pipe(foldedTree({ mode: "flat", by: "frame" }));
 * ```
 */
export function foldedTree(options: FoldedTreeOptions = {}): Reducer<FoldedTree> {
  const { mode = "flat", internal = false, by, metric, from, sort = "total" } = options;
  const { limit, min, threshold, maxDepth, noiseFloor } = options;
  const { frames, labels } = groupingOf(by);
  const implyStacks = frames !== undefined || labels.length === 0;
  checkMode(mode, ["flat", "flatc"]);

  return pipe(
    requireLabels(labels, options),
    collectStacks({ metric, from, labels, implyStacks, accounts: options.reconcile }),
    map((stacks): FoldedTree => {
      const weighed = weigh(noteLines(reconcile(stacks, labels), frames));
      const { unit, total } = weighed;
      const root = foldTree(weighed.entries, {
        mode,
        internal,
        byAddress: stacks.origins.some((origin) => origin.foldByAddress),
        key: frames ?? "function",
        labels,
        weightOf: (entry) => weighed.weightOf(entry),
        recordsOf: recordCounter(stacks),
        sort: { by: [sort, "total", "location"], absolute: true },
        prune: { limit, min: threshold?.(weighed) ?? min, maxDepth, noiseFloor },
      });
      const columns = [
        { key: "total", title: "total", unit, shareOf: total },
        { key: "self", title: "self", unit },
        { key: "flat", title: "flat", unit },
        { key: "recursionDepth", title: "depth", unit: "count" },
        { key: "name", title: "name" },
      ];
      return { kind: "tree", ...weighed.head, recursion: mode, columns, root };
    }),
  );
}

/** How many samples or allocations an entry stands for; 1 where no metric says. */
function recordCounter({ metrics }: Stacks): (entry: WeightedStack) => number {
  const column = metrics.findIndex(({ name }) => name === "samples" || name === "count");
  return ({ values }) => (column < 0 ? 1 : values[column]);
}
