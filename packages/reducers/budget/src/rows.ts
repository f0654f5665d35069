import {
  checkMemory,
  type FrameKey,
  type Grouping,
  NONE,
  type Origin,
  perFrame,
  type Place,
  placeOf,
  placeOfLabels,
  stableName,
  stableNamesOf,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import { columnOf } from "./fitness.js";

/** A place and its self weight. */
export interface BaselineRow extends Place {
  readonly self: number;
}

/** Equal for the places that are one row. It also sorts them: by file, then name. */
export function keyOf({ file = "", name, line = 0, column = 0, labels = {} }: Place): string {
  const values = Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([file, name, String(line).padStart(9), column, values]);
}

/** The self weight of each row among `entries`, which are from `stacks`. */
export function sharesOf(
  stacks: Stacks,
  { frames, labels: keys }: Grouping,
  entries: readonly WeightedStack[] = stacks.entries,
): BaselineRow[] {
  const column = columnOf(stacks);
  const framePlace = perFrame((frame) => placeOf(frame, frames ?? "function"));
  function placeFor({ stack, labels }: WeightedStack): Place {
    const ofFrame = stack ? framePlace(stack.frame) : { name: NONE };
    if (keys.length === 0) return ofFrame;
    const ofLabels = placeOfLabels(labels, keys);
    return frames ? { ...ofFrame, labels: ofLabels.labels } : { name: ofLabels.name };
  }
  return merged(entries, placeFor, ({ values }) => values[column]);
}

/**
 * Shares as they are kept from one build to the next: without the serial numbers of closures and,
 * unless rows are lines, without lines. Namesakes in one file so become one row.
 */
export function stableShares(
  shares: readonly BaselineRow[],
  frames: FrameKey | undefined,
  origins: readonly Origin[],
): BaselineRow[] {
  // The general rules are part of the file format: saved baselines have their names by them.
  const ofRuntime = stableNamesOf(origins);
  const stable = (name: string): string => stableName(ofRuntime(name));
  const keepsLines = frames === "line" || frames === "frame";
  const placeFor = ({ name, file, line = 0, labels }: BaselineRow): Place => ({
    name: stable(name),
    ...(file && { file }),
    ...(keepsLines && line > 0 && { line }),
    ...(labels && { labels: stableLabels(labels, stable) }),
  });
  return merged(shares, placeFor, ({ self }) => self);
}

function stableLabels(
  labels: NonNullable<Place["labels"]>,
  stable: (name: string) => string,
): Place["labels"] {
  return Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [
      key,
      typeof value === "string" ? stable(value) : value,
    ]),
  );
}

/** Sorted by key, and without the rows that come to nothing. */
function merged<T>(
  items: readonly T[],
  placeFor: (item: T) => Place,
  weightOf: (item: T) => number,
): BaselineRow[] {
  const rows = new Map<string, Place & { self: number }>();
  const keys = new WeakMap<Place, string>();
  for (const item of items) {
    const place = placeFor(item);
    const key = keys.get(place) ?? keyOf(place);
    keys.set(place, key);
    const row = rows.get(key);
    if (row) row.self += weightOf(item);
    else rows.set(key, { ...place, self: weightOf(item) });
    checkMemory();
  }
  return [...rows]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, row]) => row)
    .filter(({ self }) => self !== 0);
}

export function totalOf(shares: readonly BaselineRow[]): number {
  return shares.reduce((sum, { self }) => sum + self, 0);
}

/** Scaled values that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-9;

export function exceeds(value: number, limit: number): boolean {
  const isExact = Number.isInteger(value) && Number.isInteger(limit);
  return value - limit > (isExact ? 0 : ROUNDING * Math.abs(limit));
}
