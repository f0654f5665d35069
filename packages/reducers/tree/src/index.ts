export type { CallNode } from "./build.js";
export { type CallTree, tree, type TreeOptions } from "./tree.js";
