import { checkMemory } from "../util/check-memory.js";
import type { Report, TreeNode } from "./report.js";

/** A node, and the number of frames above its children. */
export interface Parent {
  readonly node: TreeNode;
  readonly depth: number;
}

/** Picks, in order, from a table's rows or a node's children. */
type Arrange = <Item extends object>(items: readonly Item[], parent?: Parent) => readonly Item[];

/** Applies `arrange` to every list of rows or siblings in a report. Dropped ones are counted. */
export function arrangeReport<R extends Report>(report: R, arrange: Arrange): R {
  const each = (inner: Report): Report => arrangeReport(inner, arrange);
  const base = report.related ? { ...report, related: report.related.map(each) } : report;
  switch (report.kind) {
    case "table": {
      const rows = arrange(report.rows);
      return { ...base, rows, ...omitted(report, report.rows.length - rows.length) };
    }
    case "tree":
      return { ...base, root: arrangeTree(report.root, arrange) };
    case "sections":
      return { ...base, sections: report.sections.map(each) };
    case "stacks":
      return base;
  }
}

function arrangeTree(root: TreeNode, arrange: Arrange): TreeNode {
  const top: TreeNode[] = [];
  const pending = [{ node: root, depth: 0, into: top }];
  for (let item = pending.pop(); item; item = pending.pop()) {
    const { node, depth, into } = item;
    const kept = arrange(node.children, { node, depth });
    const children: TreeNode[] = [];
    checkMemory();
    into.push({ ...node, ...omitted(node, node.children.length - kept.length), children });
    for (let i = kept.length - 1; i >= 0; i--) {
      pending.push({ node: kept[i], depth: kept[i].group ? depth : depth + 1, into: children });
    }
  }
  return top[0];
}

function omitted(holder: { readonly omitted?: number }, dropped: number): { omitted?: number } {
  return dropped === 0 ? {} : { omitted: (holder.omitted ?? 0) + dropped };
}
