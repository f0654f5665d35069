import type { AllocationInit, Stack } from "@profpipe/core";
import { type CallFrame, type Interner, pushCall } from "./call-tree.js";

/** One node of a heap profile's call tree. */
export interface HeapProfileNode {
  readonly callFrame: CallFrame;
  /** V8's estimate of the bytes that this function allocated itself, under these callers. */
  readonly selfSize: number;
  readonly children: readonly HeapProfileNode[];
}

/** What the inspector's `HeapProfiler.stopSampling` returns. */
export interface HeapProfile {
  readonly head: HeapProfileNode;
}

/** Calls `visit` with each stack of a heap profile in memory that allocated anything. */
export function decodeHeapProfile(
  { head }: HeapProfile,
  interner: Interner,
  visit: (allocation: AllocationInit) => void,
): void {
  const pending: [HeapProfileNode, Stack][] = [[head, null]];
  const allocations: AllocationInit[] = [];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [{ callFrame, selfSize, children }, parent] = next;
    const stack = pushCall(interner, parent, callFrame);
    if (selfSize > 0) allocations.push({ stack, bytes: selfSize });
    for (let i = children.length - 1; i >= 0; i--) pending.push([children[i], stack]);
  }
  // Every frame exists before the first event, so that an operator can judge a script as a whole.
  for (const allocation of allocations) visit(allocation);
}
