import type { HeapObject, Importer, Sample } from "@profpipe/core";
import { luauCpu } from "./cpu/importer.js";
import { luauHeap } from "./heap/importer.js";

export { luauHeader } from "./header.js";
export { luauCpu, luauHeap };

/** The importers for both of Luau's formats, for `read` to choose between by content. */
export function luau(): Importer<HeapObject | Sample>[] {
  return [luauHeap(), luauCpu()];
}
