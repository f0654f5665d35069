export { folded, type FoldedOptions } from "./folded.js";
