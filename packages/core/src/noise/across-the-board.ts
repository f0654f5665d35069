import { isTime } from "../events/metrics.js";
import type { Metric } from "../events/origin.js";

/** A function's self weight on the two sides of a change. */
export interface SelfWeights {
  readonly before: number;
  readonly after: number;
}

export const ACROSS_THE_BOARD =
  "Most functions changed alike. Suspect the machine, the runtime or the amount of work, rather than one function.";

const MOST_CAUSES = 5;
const LEAST_SHARE = 0.05;
/** With less of the weight than this, the other functions are too little to go by. */
const LEAST_OTHERS = 0.1;

/** The few that changed most, in the direction of their sum. */
export function largestChanges<Each extends SelfWeights>(all: readonly Each[]): Each[] {
  const change = sum(all, deltaOf);
  return all
    .filter((each) => deltaOf(each) / change >= LEAST_SHARE)
    .sort((a, b) => Math.abs(deltaOf(b)) - Math.abs(deltaOf(a)))
    .slice(0, MOST_CAUSES);
}

/**
 * A slower machine makes its largest functions look guilty. It shows in the other functions: together,
 * and most of them by weight, they change at least half as steeply as the total. No machine changes
 * what a program allocates, so this is only ever true of time.
 */
export function isAcrossTheBoard(all: readonly SelfWeights[], metric: Metric): boolean {
  if (!isTime(metric)) return false;
  const growthOf = (some: readonly SelfWeights[]): number =>
    Math.log(sum(some, ({ after }) => after) / sum(some, ({ before }) => before));
  const growth = growthOf(all);
  const follow = (some: readonly SelfWeights[]): boolean => growthOf(some) / growth >= 0.5;
  const lasting = (some: readonly SelfWeights[]): number =>
    sum(some, ({ before, after }) => Math.max(0, Math.min(before, after)));
  const largest = largestChanges(all);
  const others = all.filter((each) => !largest.includes(each));
  return (
    lasting(others) > LEAST_OTHERS * lasting(all) &&
    follow(others) &&
    lasting(others.filter((each) => follow([each]))) > lasting(others) / 2
  );
}

const deltaOf = ({ before, after }: SelfWeights): number => after - before;

function sum(all: readonly SelfWeights[], figureOf: (weights: SelfWeights) => number): number {
  return all.reduce((total, each) => total + figureOf(each), 0);
}
