import type { AllocationInit, Stack } from "@profpipe/core";
import { type CallFrame, type Interner, pushCall } from "./call-tree.js";
import { CUT, isCutAllocation } from "./cut-stacks.js";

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

/** The file that `profpipe record` gives to a function whose script it could not name either. */
export const COLLECTED_SCRIPT = "(collected script)";

/** V8 looks up where functions are when sampling stops, and may have collected a script by then. */
export function isCollected({ scriptId, url, lineNumber = -1 }: CallFrame): boolean {
  return url === COLLECTED_SCRIPT || (Number(scriptId) > 0 && !url && lineNumber === -1);
}

/** Calls `visit` with each stack of a heap profile in memory that allocated anything. */
export function decodeHeapProfile(
  { head }: HeapProfile,
  interner: Interner,
  visit: (allocation: AllocationInit) => void,
): void {
  const pending: [HeapProfileNode, Stack, boolean][] = [[head, null, false]];
  const allocations: AllocationInit[] = [];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [{ callFrame, selfSize, children }, parent, hasLostCaller] = next;
    const stack = pushCall(interner, parent, callFrame);
    const isLost = hasLostCaller || isCollected(callFrame);
    if (selfSize > 0) {
      const unplaced = isCutAllocation(stack) ? CUT : isLost && "collected scripts";
      const labels = unplaced ? { labels: interner.labels({ unplaced }) } : {};
      allocations.push({ stack, bytes: selfSize, ...labels });
    }
    for (let i = children.length - 1; i >= 0; i--) pending.push([children[i], stack, isLost]);
  }
  // Every frame exists before the first event, so that an operator can judge a script as a whole.
  for (const allocation of allocations) visit(allocation);
}
