import { ProfpipeError } from "../errors.js";

/** V8 gives up a little before its stated limit, and an array that grows needs room for a copy. */
const USABLE_SHARE = 0.8;
/** What can be added before the next check: a chunk's stacks, and young objects that survive. */
const HEADROOM_BYTES = 48 * 2 ** 20;
/** What V8's stated limit includes for young objects, unless their space is seen to be larger. */
const YOUNG_BYTES = 48 * 2 ** 20;

/** Throws when the JavaScript heap is nearly full. */
export function assertMemoryLeft(): void {
  // Loaded here, because a small capture never gets this far.
  const { getHeapSpaceStatistics, getHeapStatistics } = process.getBuiltinModule("node:v8");
  const heap = getHeapStatistics();
  // Only the old generation can keep anything, so the young one counts on neither side.
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  const reserved = Math.max(YOUNG_BYTES, (young?.space_size ?? 0) * 1.5);
  const limit = Math.max(heap.heap_size_limit - reserved, heap.heap_size_limit / 4);
  const usable = Math.min(limit * USABLE_SHARE, Math.max(limit - HEADROOM_BYTES, limit / 2));
  if (heap.used_heap_size - (young?.space_used_size ?? 0) < usable) return;
  const mebibytes = Math.round(limit / 2 ** 20);
  const reason = `this needs more than the ${mebibytes} MiB that Node.js allows`;
  const hint = `Allow more with NODE_OPTIONS=--max-old-space-size=${mebibytes * 2}.`;
  throw new ProfpipeError("limit", reason, { hint });
}
