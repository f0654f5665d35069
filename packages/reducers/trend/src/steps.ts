// Cuts a series into stretches at different heights.
import jStat from "jstat";
import {
  ALPHA,
  chanceOf,
  type Estimate,
  LEAST_VARIANCE,
  type Level,
  MANY,
  noiseOf,
  ownVariance,
  robustVariance,
  withinOf,
} from "./levels.js";

type Stretch = readonly Level[];

const NO_ESTIMATE: Estimate = { variance: 0, freedom: 0 };

/** With fewer captures, a point that stands alone may be one bad run. */
export const FEWEST_CAPTURES = 3;

/** The stretches between which there is a step, and the lone points that belong to none. */
export function findSteps(all: readonly Level[]): { stretches: Stretch[]; lone: Level[] } {
  const lone: Level[] = [];
  let levels = all;
  for (;;) {
    const candidates = partition(levels);
    const spikes = candidates.filter(isSpike).flat();
    if (spikes.length === 0) {
      const stretches = confirmed(candidates, levels);
      return { stretches, lone: lone.filter((level) => standsOut(level, stretches, all.length)) };
    }
    lone.push(...spikes);
    levels = levels.filter((level) => !spikes.includes(level));
  }
}

/** The cuts with the least squared error plus a price for each: Jackson et al.'s optimal partitioning. */
function partition(levels: readonly Level[]): Stretch[] {
  const { length } = levels;
  const within = withinOf(levels);
  const jumps = levels.slice(1).map(({ value }, i) => value - levels[i].value);
  const between = length >= MANY || within.freedom === 0 ? robustVariance(jumps) / 2 : 0;
  const price = 3 * Math.log(length) * Math.max(between, within.variance, LEAST_VARIANCE);

  const sums = [0];
  for (const { value } of levels) sums.push(sums[sums.length - 1] + value - levels[0].value);
  const [costs, starts] = [[0], [0]];
  for (let end = 1; end <= length; end++) {
    costs[end] = Infinity;
    for (let start = 0; start < end; start++) {
      // The squares of the values are in every partition's error, and so are left out.
      const cost = costs[start] + price - (sums[end] - sums[start]) ** 2 / (end - start);
      if (cost < costs[end]) [costs[end], starts[end]] = [cost, start];
    }
  }
  const stretches: Stretch[] = [];
  for (let end = length; end > 0; end = starts[end]) stretches.push(levels.slice(starts[end], end));
  return stretches.reverse();
}

/** Few captures that lie above both neighbours, or below both. */
function isSpike(stretch: Stretch, i: number, all: readonly Stretch[]): boolean {
  if (i === 0 || i === all.length - 1 || capturesIn(stretch) >= FEWEST_CAPTURES) return false;
  const [before, own, after] = all.slice(i - 1, i + 2).map(heightOf);
  return (own - before) * (own - after) > 0;
}

/** Joins the two stretches that differ least, until a t test confirms every step. */
function confirmed(candidates: readonly Stretch[], levels: readonly Level[]): Stretch[] {
  const stretches = [...candidates];
  const within = withinOf(levels);
  while (stretches.length > 1) {
    const noise = noiseOf(stretches, within);
    const chances = stretches.slice(1).map((after, i) => chanceOfStep(stretches[i], after, noise));
    const weakest = chances.indexOf(Math.max(...chances));
    // A cut could have been at any point, and one between two others at any pair of points.
    const tried = (levels.length - 1) * (stretches.length > 2 ? Math.sqrt(levels.length) : 1);
    if (chances[weakest] < ALPHA / tried) break;
    stretches.splice(weakest, 2, [...stretches[weakest], ...stretches[weakest + 1]]);
  }
  return stretches;
}

function chanceOfStep(before: Stretch, after: Stretch, { variance, freedom }: Estimate): number {
  // A short stretch of a few slow runs is far from even.
  const varianceOf = (stretch: Stretch): number =>
    Math.max(
      variance,
      noiseOf([stretch], NO_ESTIMATE).variance,
      jStat.mean(stretch.map(ownVariance)),
    ) / stretch.length;
  const noise = { variance: varianceOf(before) + varianceOf(after), freedom };
  return chanceOf(heightOf(after) - heightOf(before), noise);
}

function standsOut(level: Level, stretches: readonly Stretch[], points: number): boolean {
  const noise = noiseOf(stretches, withinOf(stretches.flat()));
  return chanceOfStep(stretchAround(level, stretches), [level], noise) < ALPHA / points / 2;
}

export function stretchAround({ index }: Level, stretches: readonly Stretch[]): Stretch {
  return stretches.findLast(([first]) => first.index < index) ?? stretches[0];
}

export function capturesIn(stretch: Stretch): number {
  return jStat.sum(stretch.map(({ captures }) => captures));
}

function heightOf(stretch: Stretch): number {
  return jStat.mean(stretch.map(({ value }) => value));
}
