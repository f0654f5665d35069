export { foldRecursion, type RecursionMode } from "./fold-recursion.js";
export { type FoldedTree, foldedTree, type FoldedTreeOptions } from "./folded-tree.js";
export type { FoldedNode } from "./fold-tree.js";
