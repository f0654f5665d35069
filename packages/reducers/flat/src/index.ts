export { flat, type FlatOptions } from "./flat.js";
export type { FlatRow, FlatTable } from "./table.js";
