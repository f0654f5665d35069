import type { Allocation, HeapObject, Importer, Sample } from "@profpipe/core";
import { v8CpuProfile } from "./cpu-profile.js";
import { v8HeapProfile } from "./heap-profile.js";
import { v8HeapSnapshot, type V8HeapSnapshotOptions } from "./heap-snapshot.js";

export { v8CpuProfile, v8HeapProfile, v8HeapSnapshot, type V8HeapSnapshotOptions };
export type { CallFrame, Interner } from "./profile/call-tree.js";
export { type CpuNode, type CpuProfile, decodeCpuProfile } from "./profile/cpu-samples.js";
export {
  COLLECTED_SCRIPT,
  decodeHeapProfile,
  type HeapProfile,
  type HeapProfileNode,
  isCollected,
} from "./profile/heap-samples.js";
export { waitsForAnother } from "./profile/threads.js";

/** The importers of all three of V8's formats, for `read` to choose among. */
export function v8(
  options: V8HeapSnapshotOptions = {},
): Importer<Sample | Allocation | HeapObject>[] {
  return [v8CpuProfile(), v8HeapProfile(), v8HeapSnapshot(options)];
}
export type { WaitFrame, WaitSeries } from "./profile/waits.js";
export type { MemoryReading, ThreadMemory } from "./memory.js";
