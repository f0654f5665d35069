import { type Margin, samplingErrorOf } from "@profpipe/core";
import { compareMoments, type Moments, regrouping, type Sparse } from "@profpipe/core/internal";
import type { Diff } from "./diff-report.js";
import type { Spread } from "./spread.js";

/** Two ways to turn a figure of each entry into one of each row or node. */
export interface Weighing {
  all(weightOf: (entry: number) => number): Float64Array;
  /** Gives the way for a run, which may have few of the entries. */
  some(): (entries: Sparse) => Sparse;
}

/** The margin of each row or node. All that have any weight are taken to be compared at once. */
export function marginsOf(
  { spread, cutRows = 0 }: Diff,
  weighing: Weighing,
): (at: number) => Margin | undefined {
  if (!spread) return () => undefined;
  const { before, after } = spread;
  const variances = weighing.all((entry) => before.variances[entry] + after.variances[entry]);
  if (!before.runs || !after.runs)
    return (at) => ({ samplingError: samplingErrorOf(variances[at]) });

  const hasWeight = new Uint8Array(variances.length);
  const sides = [before, after].map((side) => momentsOf(side, weighing.some(), hasWeight));
  const comparisons = hasWeight.reduce((sum, each) => sum + each, cutRows);
  return (at) => {
    const [old, now] = sides.map((momentsAt) => momentsAt(at));
    const resolution = variances[at] / (Math.abs(old.mean + now.mean) || Infinity);
    const { noise, significant } = compareMoments(old, now, { comparisons, resolution });
    return { noise, significant };
  };
}

/**
 * How each row or node varies over the runs. If they are normalized, it is expected to follow their
 * totals, as the ratio estimator has it, so that what slows a whole run cancels out.
 *
 * @param hasWeight - Gets a 1 for each that some run has.
 */
function momentsOf(
  { runs = [], isNormalized }: Spread,
  weigh: (entries: Sparse) => Sparse,
  hasWeight: Uint8Array,
): (at: number) => Moments {
  const [sums, counts, squares, expected] = [0, 1, 2, 3].map(
    () => new Float64Array(hasWeight.length),
  );
  const totals = runs.map(({ values }) => values.reduce((sum, value) => sum + value, 0));
  const all = totals.reduce((sum, total) => sum + total, 0);
  const shares = totals.map((total) => (isNormalized && all ? total / all : 1 / runs.length));
  for (const run of runs) {
    const { indices, values } = weigh(run);
    indices.forEach((at, i) => {
      sums[at] += values[i];
      hasWeight[at] |= Number(values[i] !== 0);
    });
  }
  runs.forEach((run, position) => {
    const { indices, values } = weigh(run);
    indices.forEach((at, i) => {
      counts[at]++;
      squares[at] += (values[i] - sums[at] * shares[position]) ** 2;
      expected[at] += shares[position] ** 2;
    });
  });
  const expectedInAll = shares.reduce((sum, share) => sum + share ** 2, 0);
  return (at) => {
    // A run that lacks it is off by all that was expected there.
    const lacking = counts[at] < runs.length ? sums[at] ** 2 * (expectedInAll - expected[at]) : 0;
    const variance = (squares[at] + lacking) / (runs.length - 1);
    return { runs: runs.length, mean: sums[at] / runs.length, variance };
  };
}

export function marginOfTotal(diff: Diff): Margin | undefined {
  const all: Weighing["all"] = (weightOf) =>
    Float64Array.of(diff.entries.reduce((total, _, entry) => total + weightOf(entry), 0));
  return marginsOf({ ...diff, cutRows: 0 }, { all, some: () => regrouping(1, () => 0) })(0);
}

/** The keys to sort by, with real changes first unless another order is asked for. */
export function realFirst({ spread }: Diff, sort: string): string[] {
  return spread?.after.runs && sort === "delta" ? ["significant"] : [];
}
