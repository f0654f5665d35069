// Which slices stand out. Medians are used throughout, since a mean is moved by the spikes themselves.
import type { CallTree } from "@profpipe/core";
import { createGrowth } from "./growth.js";
import type { Sliced } from "./slices.js";

/** Adjoining slices that stand out: from `first` up to `end`. */
export interface Run {
  readonly first: number;
  readonly end: number;
  /** By how much, in all. */
  readonly delta: number;
}

export interface Scale {
  /** The weight of one sample. */
  readonly grain: number;
  /** That of a stretch of time in which one thread never rests. A game frame has no such ceiling. */
  readonly full: number | undefined;
}

/** With fewer, none is usual. */
export const FEWEST_SLICES = 4;
/** In a slice, for its total to say anything. */
export const FEWEST_SAMPLES = 5;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_SIGMA = 1.4826;
/** Above this share of a full slice, the usual one leaves a stall no room to stand out by its total. */
const SATURATED = 0.6;
const [NEARLY_FULL, NEVER_RESTS] = [0.85, 0.9];

/** By the nearest-rank method, so that the result is always some slice's. */
export function percentile(sorted: Float64Array, share: number): number {
  return sorted.at(Math.ceil(sorted.length * share) - 1) ?? 0;
}

function medianOf(values: Float64Array): number {
  return percentile(values.toSorted(), 0.5);
}

/**
 * The runs of unusual slices, in order of time. `isSaturated` says that they were told by their
 * contents, because the usual slice is nearly full.
 */
export function findRuns(
  totals: Float64Array,
  sliced: Sliced,
  tree: CallTree,
  scale: Scale,
): { runs: Run[]; isSaturated: boolean } {
  const { full = 0 } = scale;
  const isLight = (usual: Float64Array): boolean =>
    full === 0 || medianOf(usual) <= SATURATED * full;
  const byTotal = (usual: Float64Array): { runs: Run[]; isSaturated: boolean } => ({
    // A tick that comes late leaves a dent in a stall, and must not cut it in two.
    runs: join(
      excessOf(totals, usual, scale, full / 10),
      (end, next) =>
        full > 0 &&
        (end === next || sumOf(totals, end - 1, next) > NEARLY_FULL * full * (next - end + 1)),
    ),
    isSaturated: false,
  });
  if (totals.length < FEWEST_SLICES) return { runs: [], isSaturated: false };
  if (isLight(totals)) return byTotal(totals);

  // A late tick also brings time of the next slice into a full one, and that is no spike.
  const higher = excessOf(totals, totals, scale, full);
  const changes = takenOver(sliced, tree);
  const excess = excessOf(changes, changes, scale, full / 3).map((each, i) =>
    Math.max(each, higher[i]),
  );
  const runs = join(excess, (end, next) => end === next);
  // Unless the busy stretch has a stall in it, it may be one, and longer than the rest of the capture.
  const resting = totals.filter((total) => total < NEVER_RESTS * full);
  const isOneStall =
    resting.length >= Math.max(FEWEST_SLICES, totals.length / 5) &&
    isLight(resting) &&
    !runs.some(({ first, delta }) => first > 0 && delta > 1.5 * full);
  return isOneStall ? byTotal(resting) : { runs, isSaturated: true };
}

/** @param goesOn - Whether the run that stops before `end` takes in the unusual slice `next`. */
function join(excess: Float64Array, goesOn: (end: number, next: number) => boolean): Run[] {
  const runs: Run[] = [];
  excess.forEach((delta, slice) => {
    const last = runs.at(-1);
    if (delta === 0) return;
    if (last && goesOn(last.end, slice))
      Object.assign(last, { end: slice + 1, delta: last.delta + delta });
    else runs.push({ first: slice, end: slice + 1, delta });
  });
  return runs;
}

export function sumOf(totals: Float64Array, first: number, end: number): number {
  return totals.subarray(first, end).reduce((sum, total) => sum + total, 0);
}

/** How far each value is above the usual, or 0 unless that is more than `least`, and than chance explains. */
function excessOf(
  values: Float64Array,
  usual: Float64Array,
  { grain, full = 0 }: Scale,
  least: number,
): Float64Array {
  const median = medianOf(usual);
  const sigma = MAD_TO_SIGMA * medianOf(usual.map((value) => Math.abs(value - median)));
  let limit = median + Math.max(median / 2, 4 * sigma, 3 * grain, least);
  // However uneven the load is, a thread that never rests is stalled.
  if (full > FEWEST_SAMPLES * grain && median <= NEARLY_FULL * full) {
    const chance = median <= SATURATED * full ? 0 : median + 4 * sigma;
    limit = Math.min(limit, Math.max(NEVER_RESTS * full, chance));
  }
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
