export { flat, type FlatOptions } from "./flat.js";
export type { FlatRow } from "./rows.js";
export type { FlatTable } from "./table.js";
