import type { Table, Tree, TreeNode } from "@profpipe/core";

export interface Line {
  readonly row: object;
  /** Empty in a table. */
  readonly branches: string;
}

/** A table's rows and totals, or a tree's nodes from the top down, each with its branches. */
export function linesOf(report: Table | Tree, levels: number): Iterable<Line> {
  return report.kind === "tree" ? treeLines(report.root, levels) : tableLines(report);
}

function* tableLines(report: Table): Iterable<Line> {
  for (const row of report.rows) yield { row, branches: "" };
  if (report.totals) yield { row: report.totals, branches: "" };
}

function* treeLines(root: TreeNode, levels: number): Iterable<Line> {
  /** For each level above the current node: whether more siblings follow there. */
  const continues: boolean[] = [];
  const pending = [{ node: root, depth: 0, isLast: true }];
  for (let item = pending.pop(); item; item = pending.pop()) {
    const { node, depth, isLast } = item;
    continues.length = depth;
    if (depth > 0) continues[depth - 1] = !isLast;
    yield { row: node, branches: branchesOf(continues, levels) };
    for (let i = node.children.length - 1; i >= 0; i--) {
      const child = node.children[i];
      pending.push({ node: child, depth: depth + 1, isLast: i === node.children.length - 1 });
    }
  }
}

/** Past `levels` the indentation starts again, after the number of levels left out: `+20 └ `. */
function branchesOf(continues: readonly boolean[], levels: number): string {
  const depth = continues.length;
  if (depth === 0) return "";
  const skipped = Math.floor((depth - 1) / levels) * levels;
  let branches = skipped > 0 ? `+${skipped} ` : "";
  for (let level = skipped; level < depth - 1; level++) branches += continues[level] ? "│ " : "  ";
  return branches + (continues[depth - 1] ? "├ " : "└ ");
}
