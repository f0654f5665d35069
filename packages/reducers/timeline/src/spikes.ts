// Which slices stand out. Medians are used throughout, since a mean is moved by the spikes themselves.
import type { CallTree } from "@profpipe/core";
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
  const runs: Run[] = [];
  higher.forEach((excess, slice) => {
    const delta = Math.max(excess, changed?.[slice] ?? 0);
    const last = runs.at(-1);
    if (delta === 0) return;
    if (full > 0 && last?.end === slice)
      Object.assign(last, { end: slice + 1, delta: last.delta + delta });
    else runs.push({ first: slice, end: slice + 1, delta });
  });
  return runs;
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

/** For each slice, the weight by which its functions exceed their mean over all slices. */
function takenOver(
  { slices, first, stackIds, weights }: Sliced,
  { ends, rows, rowCount }: CallTree,
): Float64Array {
  const rowOf = ends.map((node) => Math.max(-1, rows[node]) + 1);
  const means = new Float64Array(rowCount + 1);
  for (let i = 0; i < weights.length; i++) means[rowOf[stackIds[i]]] += weights[i] / slices.length;
  const sums = new Float64Array(means.length);
  return Float64Array.from(slices, (_, slice) => {
    let excess = 0;
    for (let i = first[slice]; i < first[slice + 1]; i++) sums[rowOf[stackIds[i]]] += weights[i];
    for (let i = first[slice]; i < first[slice + 1]; i++) {
      const row = rowOf[stackIds[i]];
      excess += Math.max(0, sums[row] - means[row]);
      sums[row] = 0;
    }
    return excess;
  });
}
