// Julia's counters have the memory that an object takes, and its profiler mostly the size that was
// asked for. These are the rules of 64-bit Julia 1.10 to 1.12.
import type { Stack } from "@profpipe/core";

/** The pools above 256 bytes. Smaller ones are 16 bytes apart, or 8 for strings up to 136 bytes. */
const POOLS = [
  272, 288, 304, 336, 368, 400, 448, 496, 544, 576, 624, 672, 736, 816, 896, 1008, 1088, 1168, 1248,
  1360, 1488, 1632, 1808, 2032,
];
const TAG = 8;
/** What a string has beside its tag and its text: a length and a final zero. */
const STRING_FIELDS = 9;
const BIG_HEADER = 56;
const CACHE_LINE = 64;

const RECORDER = /record_alloc_to_profile$/;

/** The bytes that Julia counts for an allocation, beyond the `size` that its profiler records. */
export function paddingOf(size: number, stack: Stack, type: string | undefined): number {
  let leaf = stack;
  while (leaf && RECORDER.test(leaf.frame.func.name)) leaf = leaf.parent;
  const allocator = leaf?.frame.func.name ?? "";
  // Compiled code knows its pool, and records that size.
  if (/jl_gc_(pool|small)_alloc/.test(allocator)) return 0;
  if (/jl_gc_managed_(m|re)alloc|gc_managed_realloc_/.test(allocator)) {
    return roundUp(size, CACHE_LINE) - size;
  }
  const tag = /jl_gc_big_alloc/.test(allocator) ? 0 : TAG;
  const fields = allocator.endsWith("jl_alloc_string") ? STRING_FIELDS : 0;
  const needed = size + tag + fields;
  if (needed <= 256) return roundUp(needed, type === "String" && needed <= 136 ? 8 : 16) - size;
  return (POOLS.find((pool) => pool >= needed) ?? roundUp(needed + BIG_HEADER, CACHE_LINE)) - size;
}

function roundUp(size: number, step: number): number {
  return Math.ceil(size / step) * step;
}
