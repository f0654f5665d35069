export { type AddOptions, checkLabels, type NewCapture, type StoredCapture } from "./add.js";
export type { CompactOptions, UpkeepOptions } from "./backend.js";
export { parseAddress, parseTime } from "./address.js";
export { folderSource, folderStore } from "./folder/folder.js";
export type { ReadOptions } from "./replay.js";
export type { CaptureLabels, Selection } from "./selection.js";
export { Store } from "./store.js";

// For back ends.
export type { Backend, KnownCapture } from "./backend.js";
export {
  type CaptureRow,
  checkVersion,
  type Columns,
  type ColumnType,
  type Contents,
  dayOf,
  type FrameRow,
  type Series,
  STORE_VERSION,
  type TableName,
  TABLES,
} from "./schema.js";
export { sourceOf } from "./source.js";
