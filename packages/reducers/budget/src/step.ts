// Finds where a series of runs last changed its level, by binary segmentation.
import { outliersAmong } from "@profpipe/core/internal";
import { meanOf } from "./figure.js";

/** One run alone is an outlier, and no level. */
const SHORTEST_LEVEL = 2;
/** The square of the normal deviate that chance exceeds once in 500 series. */
const PENALTY = 9.6;
/** Runs that agree very closely must not make a step of a change that nobody would see. */
const LEAST_SHARE = 0.02;
const NEIGHBOURHOOD = 5;

/**
 * The position of the first run of the latest level, which is 0 if there is no step.
 *
 * @param runs - In order of time.
 * @param resolution - The weight of one sample.
 * @param comparisons - How many series are searched at once.
 */
export function latestLevel(runs: readonly number[], resolution: number, comparisons = 1): number {
  if (runs.length < 2 * SHORTEST_LEVEL) return 0;
  const isOutlier = runs.map((_, run) => {
    const from = Math.max(0, Math.min(run - (NEIGHBOURHOOD >> 1), runs.length - NEIGHBOURHOOD));
    return outliersAmong(runs.slice(from, from + NEIGHBOURHOOD), resolution).includes(run - from);
  });
  const [earlier, ...last] = runs.slice(-SHORTEST_LEVEL - 1);
  const endsApart = isOutlier.slice(-SHORTEST_LEVEL).every(Boolean);
  if (endsApart && last[0] > earlier === last[1] > earlier) return runs.length - SHORTEST_LEVEL;

  let positions = [...runs.keys()].filter((run) => !isOutlier[run]);
  let start = 0;
  while (positions.length >= 2 * SHORTEST_LEVEL) {
    const weights = positions.map((run) => runs[run]);
    const split = splitOf(weights, resolution, comparisons);
    // A rise and a fall hide each other in the whole series, but not in its later half.
    positions = positions.slice(split ?? positions.length >> 1);
    if (split !== undefined) start = positions[0];
  }
  return start;
}

/** The split that leaves the least squared deviations, if their likelihood ratio is beyond chance. */
function splitOf(runs: number[], resolution: number, comparisons: number): number | undefined {
  const count = runs.length;
  const mean = meanOf(runs);
  let best = { split: 0, step: 0, explained: 0 };
  let sum = 0;
  for (let split = 1; split <= count - SHORTEST_LEVEL; split++) {
    sum += runs[split - 1] - mean;
    const step = (sum * count) / (split * (count - split));
    if (split >= SHORTEST_LEVEL && sum * step > best.explained) {
      best = { split, step, explained: sum * step };
    }
  }
  const squares = runs.reduce((all, weight) => all + (weight - mean) ** 2, 0);
  const left = Math.max(squares - best.explained, (count - 2) * resolution * Math.abs(mean));
  // Wallace's approximation, which turns Student's t into a normal deviate.
  const evidence = (count - 2.5) * Math.log1p(best.explained / left);
  const splits = count - 2 * SHORTEST_LEVEL + 1;
  const isReal = evidence > PENALTY + 2 * Math.log(splits * comparisons);
  return isReal && Math.abs(best.step) > LEAST_SHARE * Math.abs(mean) ? best.split : undefined;
}
