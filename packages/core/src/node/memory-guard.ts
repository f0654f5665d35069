import { ProfpipeError } from "../errors.js";

/** V8 gives up a little before its stated limit, and a reducer still has its report to make. */
const USABLE_SHARE = 0.85;

/** Refuses to go on when the JavaScript heap is nearly full, since running out cannot be caught. */
export async function checkMemory(source: string): Promise<void> {
  const { getHeapStatistics } = await import("node:v8");
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used < limit * USABLE_SHARE) return;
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
