import type { TreeNode } from "@profpipe/core";
import { whole } from "../fixed.js";
import {
  type Counted,
  digitsOf,
  functionOf,
  isUnknown,
  joinPath,
  largest,
  pathOf,
} from "./frame.js";
import { cutEnd, cutStart, widthOf } from "./text-width.js";

export interface CountedNode extends Counted, TreeNode {}

export interface TreeView {
  readonly width: number;
  readonly maxDepth: number;
  readonly minCount: number;
  readonly noiseFloor: number;
}

/** The digits of the largest figures in the whole tree. */
interface Digits {
  readonly count: number;
  readonly overhead: number;
}

export const TREE_HEADING: readonly string[] = [
  "Overhead ╎ [+additional indent] Count File:Line  Function",
  "=".repeat(57),
];

const GUIDE = "    ╎";

/** Hidden nodes still decide the widths, which is why the tree comes here unpruned. */
export function* treeLines(root: CountedNode, view: TreeView): Iterable<string> {
  const digits = digitsIn(root);
  const pending: { node: CountedNode; level: number; text: string }[] = [];

  function queueChildren({ children, total }: CountedNode, level: number): void {
    if (level > view.maxDepth || children.length === 0) return;
    const noise = level === 0 ? 0 : Math.floor(view.noiseFloor * Math.sqrt(Math.abs(total)));
    const least = Math.max(view.minCount, noise > 0 ? noise : -Infinity);
    const textOf = siblingFormat(children, level, view.width, digits);
    for (const node of children.toReversed()) {
      if (node.total >= least) pending.push({ node, level, text: textOf(node) });
    }
  }

  queueChildren(root, 0);
  for (let item = pending.pop(); item; item = pending.pop()) {
    yield item.text;
    queueChildren(item.node, item.level + 1);
  }
}

function siblingFormat(
  siblings: readonly CountedNode[],
  level: number,
  columns: number,
  digits: Digits,
): (node: CountedNode) => string {
  const indent = Math.min(level, Math.floor(columns / 2));
  const lineDigits = digitsOf(largest(siblings, (node) => node.line ?? 0));
  const room = columns - digits.overhead - indent - digits.count - lineDigits - 12;
  const pathWidth = Math.floor((2 * Math.max(30, room)) / 5);
  // Past half the width, further levels are told by a number.
  const extra = level > indent ? `+${level - indent} ` : "";
  const margin = indentation(indent - extra.length) + extra;

  return (node) => {
    const overhead = (node.self === 0 ? "" : whole(node.self)).padStart(digits.overhead);
    const count = whole(node.total).padEnd(digits.count);
    const frame = isUnknown(node) ? "[unknown stackframe]" : frameText(node, pathWidth);
    return cutEnd(`${overhead}╎${margin}${count} ${frame}`, columns);
  };
}

function frameText(node: CountedNode, pathWidth: number): string {
  const { owner, file } = pathOf(node);
  const path = joinPath(owner, cutStart(file, Math.max(1, pathWidth - widthOf(owner) - 1)));
  const { line = -1 } = node;
  return `${path}:${line === -1 ? "?" : line}  ${functionOf(node)}`;
}

/** A guide in every fifth column, but never right before the count. */
function indentation(width: number): string {
  return width <= 0 ? "" : `${"".padEnd(width - 1, GUIDE)} `;
}

function digitsIn(root: CountedNode): Digits {
  let [count, overhead] = [0, 0];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    count = Math.max(count, node.total);
    overhead = Math.max(overhead, node.self);
    for (const child of node.children) pending.push(child);
  }
  return { count: digitsOf(count), overhead: digitsOf(overhead) };
}
