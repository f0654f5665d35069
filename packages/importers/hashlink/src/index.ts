import type { Allocation, HeapObject, Importer, Sample } from "@profpipe/core";
import { hashlinkCpu } from "./cpu/importer.js";
import { hashlinkHeap, type HashlinkOptions } from "./heap/importer.js";
import { hashlinkTrack } from "./track/importer.js";

export { hashlinkClass } from "./class.js";
export { hashlinkCpu, hashlinkHeap, type HashlinkOptions, hashlinkTrack };

/** The importers for all of HashLink's formats, for `read` to choose between by content. */
export function hashlink(
  options: HashlinkOptions = {},
): Importer<Allocation | Sample | HeapObject>[] {
  return [hashlinkTrack(), hashlinkCpu(), hashlinkHeap(options)];
}
