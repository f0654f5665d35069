export { type CallNode, type CallTree, tree, type TreeOptions } from "./tree.js";
