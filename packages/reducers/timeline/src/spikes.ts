// Which slices stand out. Medians are used throughout, since a mean is moved by the spikes themselves.
import type { CallTree } from "@profpipe/core";
import { createGrowth } from "./growth.js";
import type { Sliced } from "./slices.js";

/** Adjoining slices that stand out: from `first` up to `end`. */
export interface Run {
  readonly first: number;
  end: number;
  /** By how much, in all. */
  delta: number;
}

export interface Scale {
  /** The weight of one sample. */
  readonly grain: number;
  /** That of a stretch of time in which one thread never rests. A game frame has no such ceiling. */
  readonly full: number | undefined;
}

/** With fewer, none is usual. */
const FEWEST_SLICES = 4;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_SIGMA = 1.4826;
/** Above this share of a full slice, the usual one leaves a stall no room to stand out by its total. */
const SATURATED = 0.6;

/** By the nearest-rank method, so that the result is always some slice's. */
export function percentile(sorted: Float64Array, share: number): number {
  return sorted.at(Math.ceil(sorted.length * share) - 1) ?? 0;
}

function medianOf(values: Float64Array): number {
  return percentile(values.toSorted(), 0.5);
}

export function isSaturated(median: number, { full }: Scale): boolean {
  return full !== undefined && median > SATURATED * full;
}

/** The runs of unusual slices, in order of time. Game frames are not joined. */
export function findRuns(
  totals: Float64Array,
  sliced: Sliced,
  tree: CallTree,
  scale: Scale,
): Run[] {
  if (totals.length < FEWEST_SLICES) return [];
  const { full = 0 } = scale;
  const isFull = isSaturated(medianOf(totals), scale);
  // A late tick brings time of the next slice into a full one, and that is no spike.
  const higher = excessOf(totals, scale, isFull ? full : full / 10);
  const changed = isFull ? excessOf(takenOver(sliced, tree), scale, full / 3) : undefined;
  // A tick that comes late leaves a dent in a stall, and must not cut it in two.
  const goesOn = ({ end }: Run, slice: number): boolean =>
    end === slice ||
    (!isFull && sumOf(totals, end - 1, slice) > SATURATED * full * (slice - end + 1));
  const runs: Run[] = [];
  higher.forEach((excess, slice) => {
    const delta = Math.max(excess, changed?.[slice] ?? 0);
    const last = runs.at(-1);
    if (delta === 0) return;
    if (full > 0 && last && goesOn(last, slice))
      Object.assign(last, { end: slice + 1, delta: last.delta + delta });
    else runs.push({ first: slice, end: slice + 1, delta });
  });
  return runs;
}

export function sumOf(totals: Float64Array, first: number, end: number): number {
  return totals.subarray(first, end).reduce((sum, total) => sum + total, 0);
}

/** How far each value is above the median, or 0 unless that is more than `least`, and than chance explains. */
function excessOf(values: Float64Array, scale: Scale, least: number): Float64Array {
  const { grain, full = 0 } = scale;
  const median = medianOf(values);
  const sigma = MAD_TO_SIGMA * medianOf(values.map((value) => Math.abs(value - median)));
  let limit = median + Math.max(median / 2, 4 * sigma, 3 * grain, least);
  // However uneven the load is, a thread that never rests is stalled.
  if (full >= 5 * grain && full > 0 && !isSaturated(median, scale))
    limit = Math.min(limit, 0.9 * full);
  return values.map((value) => (value > limit ? value - median : 0));
}

/** For each slice, the most by which any call path exceeds its mean. */
function takenOver(sliced: Sliced, tree: CallTree): Float64Array {
  const growthOf = createGrowth(
    sliced,
    tree,
    sliced.slices.map(() => true),
  );
  let most = 0;
  const visit = (node: number, delta: number): void =>
    void (node > 0 && delta > most && (most = delta));
  return Float64Array.from(sliced.slices, (_, slice) => {
    most = 0;
    growthOf(slice, slice + 1, visit);
    return most;
  });
}
