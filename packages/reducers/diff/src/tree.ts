import { groupingOf, pruneReport, sortReport, type Tree, type TreeNode } from "@profpipe/core";
import { type Branch, branchesOf } from "./branches.js";
import {
  type Change,
  changeColumns,
  type DiffReport,
  headOf,
  type DiffStatus,
  statusColumn,
} from "./change.js";
import type { Diff } from "./diff-stacks.js";
import type { DiffTableOptions } from "./table.js";

export interface DiffTreeOptions {
  /** The order of siblings; the largest change first by default, whatever its sign. */
  readonly sort?: DiffTableOptions["sort"];
  /** Puts the innermost frames at the top, each with its callers below it. */
  readonly inverted?: boolean;
  /** Keeps the first so many children of each node. */
  readonly limit?: number;
  /** Drops subtrees that changed by less than this. */
  readonly min?: number;
  /** Keeps so many levels of frames. */
  readonly maxDepth?: number;
}

/** A change in total weight. */
export interface DiffNode extends TreeNode, Change {
  readonly self: Change;
  readonly status?: DiffStatus;
}

export interface DiffTree extends Tree<DiffNode>, DiffReport {}

/** The call tree of both runs, less the subtrees in which nothing changed. */
export function diffTree(diff: Diff, options: DiffTreeOptions = {}): DiffTree {
  const { sort = "delta", inverted = false, limit, min, maxDepth } = options;
  const { frames, labels } = groupingOf(diff.by);
  const showsFrames = labels.length === 0 || diff.origins.some(({ hasStacks }) => hasStacks);
  const grouping = { frames: frames ?? (showsFrames ? "function" : undefined), labels };
  const branches = branchesOf(diff, grouping, inverted);

  const nodes = new Array<DiffNode | undefined>(branches.length).fill(undefined);
  const nodeOf = ({ place, row, children, self, total }: Branch): DiffNode => ({
    ...place,
    ...(row < -1 && { group: true }),
    ...total.change(),
    self: self.change(),
    ...total.status(),
    children: children.flatMap(({ index }) => nodes[index] ?? []),
  });
  for (let i = branches.length - 1; i > 0; i--) {
    const node = nodeOf(branches[i]);
    if (node.self.delta !== 0 || node.children.length > 0) nodes[i] = node;
  }

  const head = headOf(diff, branches[0].total);
  const columns = [
    ...changeColumns(head.unit),
    ...(inverted ? [] : [{ key: "self.delta", title: "self", unit: head.unit, signed: true }]),
    ...statusColumn(nodes.some((node) => node?.status)),
    { key: "name", title: inverted ? "name, then callers" : "name" },
  ];
  const tree: DiffTree = { kind: "tree", ...head, columns, root: nodeOf(branches[0]) };
  const by = [sort === "total" ? "delta" : sort, "delta", "location"];
  return pruneReport(sortReport(tree, { by, absolute: true }), {
    limit,
    min,
    maxDepth,
    by: "delta",
  });
}
