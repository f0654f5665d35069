import {
  checkMemory,
  type FrameKey,
  type Grouping,
  type MeasuredStack,
  NONE,
  type Origin,
  perFrame,
  type Place,
  placeOf,
  placeOfLabels,
  stableName,
  stableNamesOf,
  type Stacks,
} from "@profpipe/core";
import { cached, deltaOf, redactFrame, redactUrls } from "@profpipe/core/internal";
import { addTo, compact, type Figure, figureOfEntry, type Sum } from "./figure.js";
import { columnOf } from "./fitness.js";

/** A place and its self weight. Its `variance` is not saved. */
export interface BaselineRow extends Place, Figure {}

/** Equal for the places that are one row. It also sorts them: by file, then name. */
export function keyOf({ file = "", name, line = 0, column = 0, labels = {} }: Place): string {
  const values = Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([file, name, String(line).padStart(9), column, values]);
}

/** The self weight of each row among `entries`, which are from `stacks`. */
export function sharesOf(
  stacks: Stacks,
  { frames, labels: keys }: Grouping,
  entries: readonly MeasuredStack[] = stacks.entries,
): BaselineRow[] {
  const column = columnOf(stacks);
  const framePlace = perFrame((frame) => placeOf(frame, frames ?? "function"));
  function placeFor({ stack, labels }: MeasuredStack): Place {
    const ofFrame = stack ? framePlace(stack.frame) : { name: NONE };
    if (keys.length === 0) return ofFrame;
    const ofLabels = placeOfLabels(labels, keys);
    return frames ? { ...ofFrame, labels: ofLabels.labels } : { name: ofLabels.name };
  }
  return merged(entries, placeFor, (entry) => figureOfEntry(entry, column, stacks));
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
  return redactedRows(merged(shares, placeFor, (share) => share));
}

/** A baseline is committed, so it has nothing private, however its run was read or whenever it was saved. */
export function redactedRows(rows: readonly BaselineRow[]): BaselineRow[] {
  function placeFor({ name, file, line, column, labels }: BaselineRow): Place {
    const { func } = redactFrame({ func: { name, file } });
    return {
      name: func.name,
      // The format has one file for all scripts that are their own URL.
      ...(func.file && { file: func.file.replace(/^data:.*/, "data:") }),
      ...(line && { line }),
      ...(column && { column }),
      ...(labels && { labels: stableLabels(labels, redactUrls) }),
    };
  }
  return merged(rows, placeFor, (row) => row);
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
export function merged<T>(
  items: readonly T[],
  placeFor: (item: T) => Place,
  figureOf: (item: T) => Figure,
): BaselineRow[] {
  const rows = new Map<string, Place & Sum>();
  const keys = new WeakMap<Place, string>();
  for (const item of items) {
    const place = placeFor(item);
    const key = keys.get(place) ?? keyOf(place);
    keys.set(place, key);
    const [row, figure] = [cached(rows, key, () => ({ ...place, self: 0 })), figureOf(item)];
    if (figure.runs) rows.set(key, compact(addTo({ ...row }, figure)));
    else addTo(row, figure);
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

export function exceeds(value: number, limit: number): boolean {
  return deltaOf(limit, value) > 0;
}
