import { CallTree, groupingOf, type Tree, type TreeNode } from "@profpipe/core";
import { changeOf, deltaOf } from "@profpipe/core/internal";
import { type Change, type DiffStatus, statusOf } from "./change.js";
import { changeColumns, type DiffReport, headOf, measuresOf, statusColumn } from "./head.js";
import type { Diff } from "./diff-report.js";
import { marginOfTotal, marginsOf, realFirst } from "./margins.js";
import type { DiffTableOptions } from "./table.js";

export interface DiffTreeOptions {
  /** The order of siblings; by default real changes before noise, and the largest first, whatever its sign. */
  readonly sort?: DiffTableOptions["sort"];
  /** Puts the innermost frames at the top, each with its callers below it. */
  readonly inverted?: boolean;
  /** Keeps the first so many children of each node. */
  readonly limit?: number;
  /** Drops subtrees that changed by less than this. */
  readonly min?: number;
  /** Keeps so many levels of frames. */
  readonly maxDepth?: number;
  /** Keeps the subtrees in which nothing changed. */
  readonly unchanged?: boolean;
  /** Makes each node's children only when they are first read, for a tree that is browsed. */
  readonly lazy?: boolean;
}

/** A change in total weight. */
export interface DiffNode extends TreeNode, Change {
  readonly self: Change;
  readonly status?: DiffStatus;
}

export interface DiffTree extends Tree<DiffNode>, DiffReport {}

const NO_CHANGE = changeOf(0, 0);

/** The call tree of both runs, less the subtrees in which nothing changed. */
export function diffTree(diff: Diff, options: DiffTreeOptions = {}): DiffTree {
  const { sort = "delta", inverted = false, limit, min, maxDepth } = options;
  const { frames, labels } = groupingOf(diff.by);
  const showsFrames = labels.length === 0 || diff.origins.some(({ hasStacks }) => hasStacks);
  const grouping = { frames: frames ?? (showsFrames ? "function" : undefined), labels };
  const calls = new CallTree(diff.entries, grouping);
  const tree = inverted ? calls.inverted() : calls;
  const measures = measuresOf(diff);
  const [before, after] = measures.slice(0, 2).map((measure) => tree.weigh(measure));
  const [wasSeen, isSeen] = measures.slice(2).map((measure) => tree.totalWeights(measure));
  const changes = tree.accumulate(
    before.self.map((self, node) => Number(deltaOf(self, after.self[node]) !== 0)),
  );
  const statusAt = (node: number): DiffStatus | undefined => statusOf(wasSeen[node], isSeen[node]);
  const marginAt = marginsOf(diff, {
    all: (measure) => tree.totalWeights(measure),
    some: () => tree.sparseTotals(),
  });

  const root = tree.toNodes({
    includes: (node) =>
      changes[node] > 0 || (options.unchanged === true && wasSeen[node] + isSeen[node] > 0),
    figuresOf: (node, hasSelf) => ({
      ...changeOf(before.total[node], after.total[node]),
      ...(node > 0 ? marginAt(node) : marginOfTotal(diff)),
      self: hasSelf ? changeOf(before.self[node], after.self[node]) : NO_CHANGE,
      ...(statusAt(node) && { status: statusAt(node) }),
    }),
    sort: {
      by: [...realFirst(diff, sort), sort === "total" ? "delta" : sort, "delta", "location"],
      absolute: true,
    },
    prune: { limit, min, maxDepth, by: "delta" },
    lazy: options.lazy,
  });
  const head = headOf(diff, root.before, root.after);
  const columns = [
    ...changeColumns(head),
    ...(inverted ? [] : [{ key: "self.delta", title: "self", unit: head.unit, signed: true }]),
    ...statusColumn(changes.some((count, node) => node > 0 && count > 0 && statusAt(node))),
    { key: "name", title: inverted ? "name, then callers" : "name" },
  ];
  return { kind: "tree", ...head, columns, root };
}
