// The points of a trend on a scale on which noise is alike at every height.
import jStat from "jstat";

export interface Level {
  /** The index of its point. */
  readonly index: number;
  readonly value: number;
  readonly captures: number;
  /** The squared distances of its captures from `value`, added up. */
  readonly scatter: number;
}

/** The chance of marking anything in a trend that is all noise. */
export const ALPHA = 0.01;
/** Counted figures have no noise at all, and a change of under about 1% is still no news. */
export const LEAST_VARIANCE: number = 0.002 ** 2;
/** From this many points on, the typical one shows how far points differ for no reason. */
export const MANY = 6;
/** So many degrees of freedom make the scatter of the levels a usable measure. */
const ENOUGH_FREEDOM = 3;

/**
 * Noise is mostly a share of the figure, so this takes logarithms. It uses `asinh`, which is the
 * same for large figures and also has a value for 0.
 *
 * @param points - The total of each capture of each point.
 */
export function levelsOf(points: readonly (readonly number[])[]): Level[] {
  const scale = jStat.mean(points.map((totals) => jStat.mean(totals.map(Math.abs)))) / 20 || 1;
  return points.map((totals, index) => {
    const values = totals.map((total) => Math.asinh(total / scale));
    const [value, scatter] = [jStat.mean(values), jStat.sumsqerr(values)];
    return { index, value, captures: totals.length, scatter };
  });
}

export interface Estimate {
  readonly variance: number;
  readonly freedom: number;
}

/** How much a level varies because its captures do. */
export function withinOf(levels: readonly Level[]): Estimate {
  const freedom = jStat.sum(levels.map(({ captures }) => captures - 1));
  const ofCapture = jStat.sum(levels.map(({ scatter }) => scatter)) / Math.max(1, freedom);
  return { variance: ofCapture * jStat.mean(levels.map(({ captures }) => 1 / captures)), freedom };
}

/**
 * How much the levels of each group vary. That may be more than their captures explain, as when each
 * release was measured on a machine of its own, and then only the levels themselves are evidence.
 */
export function noiseOf(groups: readonly (readonly Level[])[], within: Estimate): Estimate {
  const freedom = jStat.sum(groups.map(({ length }) => length - 1));
  const scatter = jStat.sum(groups.map((each) => jStat.sumsqerr(each.map(({ value }) => value))));
  const between = scatter / Math.max(1, freedom);
  const isBetween = between > 2 * within.variance && freedom >= ENOUGH_FREEDOM;
  return {
    variance: Math.max(between, within.variance, LEAST_VARIANCE),
    freedom: isBetween ? freedom : freedom + within.freedom,
  };
}

/** The variance of a level by its own captures alone, so that one slow capture moves nothing. */
export function ownVariance({ captures, scatter }: Level): number {
  return captures > 1 ? scatter / (captures - 1) / captures : 0;
}

/** The chance that noise alone gives a difference of this size. */
export function chanceOf(difference: number, { variance, freedom }: Estimate): number {
  if (freedom <= 0) return 1;
  return 2 * jStat.studentt.cdf(-Math.abs(difference) / Math.sqrt(variance), freedom);
}

/** The variance of normal noise, from the median of its sizes, which few wild values do not move. */
export function robustVariance(deviations: readonly number[]): number {
  return deviations.length === 0 ? 0 : (1.4826 * jStat.median(deviations.map(Math.abs))) ** 2;
}
