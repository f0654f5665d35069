// Tells a leak, a peak, churn and growth outside the heap by the shape of memory over time.
import { formatValue } from "@profpipe/core";
import {
  CHURN,
  isChurn,
  type MemoryPattern,
  OUTSIDE,
  PEAK,
  STEADY_LEAK,
} from "@profpipe/core/internal";
import { highestOf, type Level, sliceLevels } from "./levels.js";

export interface Course {
  /** What the runtime knows to be in use. */
  readonly used: readonly Level[];
  readonly resident: readonly Level[];
  /** The bytes in all, freed or not. */
  readonly allocated: number;
  /** False where garbage counts until it is collected, and a runtime grows as it warms up. */
  readonly isExact: boolean;
}

const MEBIBYTE = 2 ** 20;
const PARTS = 5;

export function patternsIn({ used, resident, allocated, isExact }: Course): MemoryPattern[] {
  if (used.length === 0) return [];
  const size = (bytes: number): string => formatValue(bytes, "bytes");
  const most = highestOf(used);
  const floors = floorsOf(used);
  const growth = steadyRise(floors);
  const isLeak = growth >= Math.max(most / 10, isExact ? 1 : 2 * MEBIBYTE);
  const after = Math.min(floors[floors.length - 1], used[used.length - 1].last);
  const highs = partsOf(used).map(({ high }) => high);
  // Garbage rises to much the same height again and again.
  const usual = isExact ? after : Math.max(after, Math.min(...highs));
  const isPeak = most >= 2 * usual + (isExact ? 1 : 16 * MEBIBYTE);
  const outside = steadyRise(floorsOf(resident)) - Math.max(0, highs[highs.length - 1] - floors[0]);
  return [
    isLeak && { kind: STEADY_LEAK, text: `steady growth by ${size(growth)}, as of a leak` },
    isPeak && { kind: PEAK, text: `a peak of ${size(most)} that passed` },
    outside >= 48 * MEBIBYTE && {
      kind: OUTSIDE,
      text: `growth outside the heap by ${size(outside)}`,
    },
    isChurn(allocated, most) && { kind: CHURN, text: `churn (${size(allocated)} allocated)` },
  ].filter((pattern) => typeof pattern === "object");
}

/** All but the first, which is the program's start. */
function partsOf(levels: readonly Level[]): Level[] {
  if (levels.length === 0) return [];
  const [start, end] = [levels[0].at, levels[levels.length - 1].at];
  return sliceLevels(levels, start, (end - start + 1) / PARTS, PARTS).slice(1) as Level[];
}

function floorsOf(levels: readonly Level[]): number[] {
  return partsOf(levels).map(({ low }) => low);
}

/** 0 unless each step has a fair share of it. */
function steadyRise(floors: readonly number[]): number {
  const rise = (floors.at(-1) ?? 0) - (floors.at(0) ?? 0);
  return floors.every((floor, i) => i === 0 || floor - floors[i - 1] >= rise / 10)
    ? Math.max(0, rise)
    : 0;
}
