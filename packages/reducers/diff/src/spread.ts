import { ProfpipeError, type Stacks } from "@profpipe/core";
import { originsOf } from "./shared-metrics.js";

/** How much one side of a diff varies. Each array has a figure for each entry. */
export interface Spread {
  /** The sampling variance of one run. It is 0 where that is not known. */
  readonly variances: Float64Array;
  /** The weights in each run, if the side is a mean over several. */
  readonly runs?: readonly Float64Array[];
}

interface Side {
  readonly stacks: Stacks;
  /** For each of its entries, the one of the diff that it went into. */
  readonly places: Int32Array;
  /** What its weights were multiplied by. */
  readonly scale: number;
}

interface Target {
  readonly metric: string;
  /** The number of the diff's entries. */
  readonly length: number;
  readonly normalize: boolean | undefined;
}

/** Carries the variances and the runs of both sides over to the entries of their diff. */
export function spreadsOf(
  before: Side,
  after: Side,
  target: Target,
): { before: Spread; after: Spread } | undefined {
  const sides = [before.stacks, after.stacks].filter((stacks) => originsOf(stacks).length > 0);
  const hasRuns = sides.some(({ runs }) => runs);
  const isOfMetric = sides.every(({ metric }) => metric === target.metric);
  if (hasRuns && !(isOfMetric && sides.every(({ runs }) => runs))) {
    throw new ProfpipeError("incompatible", `both sides must have runs of ${target.metric}`, {
      hint: "Name the metric, and give several runs on each side.",
    });
  }
  const isSampled = sides.some(({ entries }) => entries.at(0)?.variance !== undefined);
  if (!hasRuns && !(isSampled && isOfMetric)) return undefined;
  return { before: spreadOf(before, hasRuns, target), after: spreadOf(after, hasRuns, target) };
}

function spreadOf({ stacks, places, scale }: Side, hasRuns: boolean, target: Target): Spread {
  const variances = new Float64Array(target.length);
  // A section that one side lacks is exactly 0 there.
  const runs = hasRuns ? (stacks.runs ?? [""]).map(() => new Float64Array(target.length)) : [];
  stacks.entries.forEach(({ variance = 0, runs: weights }, entry) => {
    variances[places[entry]] += variance * scale ** 2;
    weights?.forEach((weight, run) => (runs[run][places[entry]] += weight * scale));
  });
  if (!hasRuns) return { variances };
  return { variances, runs: target.normalize ? withEqualTotals(runs) : runs };
}

/**
 * Takes from each entry its share of how far the run's total is from the mean, as the ratio
 * estimator does. What slows a whole run then cancels out, and the means stay as they are.
 */
function withEqualTotals(runs: readonly Float64Array[]): Float64Array[] {
  const totals = runs.map((weights) => weights.reduce((sum, weight) => sum + weight, 0));
  const all = totals.reduce((sum, total) => sum + total, 0);
  const shares = runs[0].map(
    (_, entry) => runs.reduce((sum, each) => sum + each[entry], 0) / (all || 1),
  );
  return runs.map((weights, run) =>
    weights.map((weight, entry) => weight - shares[entry] * (totals[run] - all / runs.length)),
  );
}
