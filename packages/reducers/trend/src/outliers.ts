import jStat from "jstat";
import {
  ALPHA,
  chanceOf,
  LEAST_VARIANCE,
  type Level,
  noiseOf,
  ownVariance,
  robustVariance,
  withinOf,
} from "./levels.js";

/** Of two hosts that differ, neither is the odd one. */
export const FEWEST_POINTS = 3;
/** Points further from the median than so many robust deviations are tested against the others. */
const SUSPECT = 3.5;

/** The points that lie too far from the others, in a set without an order. */
export function findOutliers(levels: readonly Level[]): Level[] {
  if (levels.length < FEWEST_POINTS) return [];
  const median = jStat.median(levels.map(({ value }) => value));
  const within = withinOf(levels);
  const floor = Math.max(within.variance, LEAST_VARIANCE);
  const spread = Math.max(robustVariance(levels.map(({ value }) => value - median)), floor);
  const isSuspect = ({ value }: Level): boolean => (value - median) ** 2 > SUSPECT ** 2 * spread;

  const usual = levels.filter((level) => !isSuspect(level));
  const center = jStat.mean(usual.map(({ value }) => value));
  const { variance: noise, freedom } = noiseOf([usual], within);
  return levels.filter(isSuspect).filter((level) => {
    const variance = Math.max(noise, ownVariance(level)) + noise / usual.length;
    return chanceOf(level.value - center, { variance, freedom }) < ALPHA / levels.length;
  });
}
