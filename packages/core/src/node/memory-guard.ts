import { ProfpipeError } from "../errors.js";

/** V8 gives up a little before its stated limit, and a reducer still has its report to make. */
const USABLE_SHARE = 0.8;
/** What can be added before the next check: a chunk's stacks, and young objects that survive. */
const HEADROOM_BYTES = 48 * 2 ** 20;
/** What V8's stated limit includes for young objects, unless their space is seen to be larger. */
const YOUNG_BYTES = 48 * 2 ** 20;

/** Refuses to go on when the JavaScript heap is nearly full, since running out cannot be caught. */
export async function checkMemory(source: string): Promise<void> {
  const { getHeapSpaceStatistics, getHeapStatistics } = await import("node:v8");
  const heap = getHeapStatistics();
  // Only the old generation can keep anything, so the young one counts on neither side.
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  const reserved = Math.max(YOUNG_BYTES, (young?.space_size ?? 0) * 1.5);
  const limit = Math.max(heap.heap_size_limit - reserved, heap.heap_size_limit / 4);
  const usable = Math.min(limit * USABLE_SHARE, Math.max(limit - HEADROOM_BYTES, limit / 2));
  if (heap.used_heap_size - (young?.space_used_size ?? 0) < usable) return;
  const mebibytes = Math.round(limit / 2 ** 20);
  throw new ProfpipeError(
    "limit",
    `this needs more than the ${mebibytes} MiB that Node.js allows`,
    {
      source,
      hint: `Allow more with NODE_OPTIONS=--max-old-space-size=${mebibytes * 2}.`,
    },
  );
}
