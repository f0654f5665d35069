// What samples can say of a single slice. One that lands in a short frame stands for many frames.
import type { Origin } from "@profpipe/core";
import { percentile } from "./spikes.js";

export interface Sampling {
  /** The weight of one sample. */
  readonly grain: number;
  /** True when samples are drawn by chance, as of allocations, and not by a timer. */
  readonly isRandom: boolean;
}

export interface Support {
  /** What a slice's total has to exceed, to be more than an accident of sampling. */
  readonly chance: (slice: number) => number;
  /** The percentile, or `null` if it would be a figure of the sampler and not of the program. */
  readonly percentile: (share: number) => number | null;
}

/** The samples in a slice for a rough figure, and for one that chance moves by only a tenth. */
const [FEWEST, FEWEST_BY_CHANCE] = [3, 100];
/** A timer's tick that comes late weighs as much as several. */
const LATE_TICK = 5;
/** The share of even captures in which chance may make a spike. */
const FALSE_ALARMS = 0.01;

export function samplingOf(origins: readonly Origin[], grain: number): Sampling | undefined {
  const isRandom = origins.some(({ estimated, sampleRate = 1 }) => estimated || sampleRate < 1);
  const isTimed = origins.some(({ metrics }) => metrics.some(({ name }) => name === "samples"));
  return isRandom || isTimed ? { grain, isRandom } : undefined;
}

/** @param sampling - Undefined where the totals are to be taken as they are. */
export function supportOf(totals: Float64Array, sampling: Sampling | undefined): Support {
  const sorted = totals.toSorted();
  if (!sampling?.grain)
    return { chance: () => 0, percentile: (share) => percentile(sorted, share) };
  const { grain, isRandom } = sampling;
  const median = percentile(sorted, 0.5);
  // Spikes raise the mean, and sparse samples have a median of 0.
  const usual = Math.min(totals.reduce((a, b) => a + b, 0) / totals.length, median + grain);
  const isSparse = median < FEWEST * grain;

  // Bernstein's bound on a Poisson count, for the largest of all slices.
  const odds = Math.log(totals.length / FALSE_ALARMS);
  const bound = usual + Math.sqrt(2 * odds * usual * grain) + (2 / 3) * odds * grain;
  let empty = 0;
  const limits = totals.map((total) => {
    // A tick also has the time of the slices since the last one.
    const limit = isRandom ? bound : median < grain ? LATE_TICK * grain + empty * usual : 0;
    empty = total === 0 ? empty + 1 : 0;
    return limit;
  });

  return {
    chance: (slice) => limits[slice],
    percentile(share) {
      const value = percentile(sorted, share);
      if (share <= 0.5) return isSparse ? null : value;
      const isBeyondChance = value > limits[totals.indexOf(value)];
      const isSupported = isRandom
        ? isBeyondChance || value >= FEWEST_BY_CHANCE * grain
        : isBeyondChance && value >= FEWEST * grain;
      return isSupported ? value : null;
    },
  };
}
