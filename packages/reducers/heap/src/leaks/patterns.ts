// Says in a word or two what a recording shows.
import { formatValue } from "@profpipe/core";
import { CHURN, isChurn, type MemoryPattern, OUTSIDE, STEADY_LEAK } from "@profpipe/core/internal";
import type { LeakRow } from "./rows.js";
import type { Outline } from "./survey.js";

/** Steady growth of less than this share of the heap may be a runtime that is still warming up. */
const LEAST_SHARE = 0.01;

/** Undefined unless a recorder has counted the allocations between the dumps. */
export function patternsOf(
  dumps: readonly Outline[],
  rows: readonly Pick<LeakRow, "path" | "bytes" | "trend" | "rest">[],
): MemoryPattern[] | undefined {
  const allocated = dumps[dumps.length - 1].facts?.allocated;
  if (allocated === undefined) return undefined;
  const largest = Math.max(...dumps.map(({ reachable }) => reachable));
  const size = (bytes: number): string => formatValue(bytes, "bytes");
  const leak = rows.find(
    ({ trend, bytes, rest }) => !rest && trend === "steady" && bytes >= largest * LEAST_SHARE,
  );
  const outside = rows.find(({ rest, path }) => rest && path.includes("outside"));
  return [
    leak && dumps.length > 2 && { kind: STEADY_LEAK, text: `a steady leak in ${leak.path}` },
    outside && { kind: OUTSIDE, text: `growth outside the heap (${size(outside.bytes)})` },
    isChurn(allocated, largest) && {
      kind: CHURN,
      text: `churn (about ${size(allocated)} allocated)`,
    },
  ].filter((pattern) => typeof pattern === "object");
}
