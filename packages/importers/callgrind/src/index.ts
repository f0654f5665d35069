export { callgrind, type CallgrindOptions, type PartDescription } from "./callgrind.js";
export type { Symbolizer } from "./costs.js";
export type { Part, Place, Routine } from "./part.js";
