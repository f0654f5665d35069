import { ProfpipeError } from "../errors.js";

/** V8 gives up when it keeps collecting above this share of its limit. */
const USABLE_SHARE = 0.8;
/** What can be added before the next check: young objects that survive, and an array that grows. */
const HEADROOM_BYTES = 32 * 2 ** 20;
/** What V8's stated limit includes for young objects, unless their space is seen to be larger. */
const YOUNG_BYTES = 48 * 2 ** 20;
/** A collection must bring the heap below this share of what is usable, or the next would follow. */
const WORTH_GOING_ON = 0.9;

/** Throws when the JavaScript heap is nearly full of what is still in use. */
export function assertMemoryLeft(): void {
  const before = measure();
  if (before.used < before.usable) return;
  collectGarbage();
  if (measure().used < before.usable * WORTH_GOING_ON) return;
  const mebibytes = Math.round(before.limit / 2 ** 20);
  const reason = `this needs more than the ${mebibytes} MiB that Node.js allows`;
  const hint = `Allow more with NODE_OPTIONS=--max-old-space-size=${mebibytes * 2}.`;
  throw new ProfpipeError("limit", reason, { hint });
}

/** In bytes. Only the old generation can keep anything, so the young one counts on neither side. */
function measure(): { used: number; usable: number; limit: number } {
  // Loaded here, because a small capture never gets this far.
  const v8 = process.getBuiltinModule("node:v8");
  const heap = v8.getHeapStatistics();
  const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  const reserved = Math.max(YOUNG_BYTES, (young?.space_size ?? 0) * 1.5);
  const estimate = Math.max(heap.heap_size_limit - reserved, heap.heap_size_limit / 4);
  const limit = Math.min(estimate, givenLimit());
  const usable = Math.min(limit * USABLE_SHARE, Math.max(limit - HEADROOM_BYTES, limit / 2));
  return { used: heap.used_heap_size - (young?.space_used_size ?? 0), usable, limit };
}

/** The young objects' part of V8's limit differs between releases, and is most of a small heap's. */
function givenLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const last = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1);
  return Number(last?.[1]) * 2 ** 20 || Infinity;
}

/** Node.js has no call for this, but a context that is made under this flag has one. */
function collectGarbage(): void {
  process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
  process.getBuiltinModule("node:vm").runInNewContext("gc()");
}
