export type { Change, DiffStatus } from "./change.js";
export type { DiffReport } from "./head.js";
export type { Diff, Moved } from "./diff-report.js";
export { diffStacks, type DiffStacksOptions } from "./diff-stacks.js";
export { diff, type DiffOptions } from "./diff.js";
export type { Spread } from "./spread.js";
export { type DiffRow, type DiffTable, diffTable, type DiffTableOptions } from "./table.js";
export { type DiffNode, type DiffTree, diffTree, type DiffTreeOptions } from "./tree.js";
