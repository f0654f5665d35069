import jStat from "jstat";

/** How many figures are compared at once, and how finely this one was measured. */
export interface CompareOptions {
  /** The number of figures whose intervals are to hold all together, 95 times in 100. By default 1. */
  readonly comparisons?: number;
  /** The weight of one sample. Runs that agree more closely than half of it do so by luck. */
  readonly resolution?: number;
}

/** How far the change of a mean can be trusted. */
export interface Comparison {
  /** Half the width of the change's 95% interval. */
  readonly noise: number;
  /** True when that interval does not contain 0. */
  readonly significant: boolean;
  /** About how many runs a side would show a change of this size to be real, four times in five. */
  readonly runsNeeded: number;
}

const ALPHA = 0.05;
const POWER = 0.8;
/** Equal sums that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-12;

/**
 * Compares the means of one figure in two sets of runs, by Welch's t interval with Bonferroni's
 * correction. A side of one value is taken as exact, as a budget is.
 *
 * @example
 * ```ts
 * compareRuns([100, 104, 96], [120, 117, 123]); // noise: 8.27, significant: true
 * ```
 */
export function compareRuns(
  before: readonly number[],
  after: readonly number[],
  options?: CompareOptions,
): Comparison {
  const [old, now] = [before, after].map((values) => ({
    runs: values.length,
    mean: jStat.mean(values),
    variance: jStat.variance(values, true),
  }));
  return compareMoments(old, now, options);
}

/** All that a comparison needs of a figure's runs. */
export interface Moments {
  readonly runs: number;
  readonly mean: number;
  readonly variance: number;
}

export function compareMoments(
  before: Moments,
  after: Moments,
  { comparisons = 1, resolution = 0 }: CompareOptions = {},
): Comparison {
  const sides = [before, after]
    .filter(({ runs }) => runs > 1)
    .map(({ runs, variance }) => ({ runs, variance: Math.max(variance, resolution ** 2 / 4) }));
  const sum = (term: (variance: number, runs: number) => number): number =>
    sides.reduce((total, { variance, runs }) => total + term(variance, runs), 0);
  const [old, now] = [before.mean, after.mean];
  const size = Math.abs(now - old);
  const tail = ALPHA / 2 / Math.max(1, comparisons);

  const squaredError = sum((variance, runs) => variance / runs);
  const freedom = squaredError ** 2 / sum((variance, runs) => (variance / runs) ** 2 / (runs - 1));
  const error = Math.sqrt(squaredError);
  const rounding = ROUNDING * Math.max(Math.abs(old), Math.abs(now));
  const noise = error > rounding ? -jStat.studentt.inv(tail, freedom) * error : 0;

  return {
    noise,
    significant: size > Math.max(noise, rounding),
    // Few callers ask. It is the normal approximation, with Guenther's correction for few runs.
    get runsNeeded() {
      const [z, zPower] = [1 - tail, POWER].map((p) => jStat.normal.inv(p, 0, 1));
      const runs = ((z + zPower) ** 2 * sum((variance) => variance)) / size ** 2;
      return size > 0 ? Math.ceil(runs + z ** 2 / (2 * sides.length)) : Infinity;
    },
  };
}
