import { compareRuns, type Margin, samplingErrorOf } from "@profpipe/core";
import type { Diff } from "./diff-report.js";

/** Turns a figure of each entry into one of each row or node. */
type Weigh = (weightOf: (entry: number) => number) => Float64Array;

/** The margin of each row or node. All that have any weight are taken to be compared at once. */
export function marginsOf(
  { spread, cutRows = 0 }: Diff,
  weigh: Weigh,
): (at: number) => Margin | undefined {
  if (!spread) return () => undefined;
  const { before, after } = spread;
  const variances = weigh((entry) => before.variances[entry] + after.variances[entry]);
  if (!before.runs || !after.runs)
    return (at) => ({ samplingError: samplingErrorOf(variances[at]) });

  const sides = [before.runs, after.runs].map((runs) =>
    runs.map((run) => weigh((entry) => run[entry])),
  );
  const all = sides.flat();
  const comparisons = variances.reduce(
    (sum, _, at) => sum + Number(all.some((run) => run[at] !== 0)),
    cutRows,
  );
  return (at) => {
    const [old, now] = sides.map((runs) => runs.map((run) => run[at]));
    const resolution = variances[at] / (Math.abs(meanOf(old) + meanOf(now)) || Infinity);
    const { noise, significant } = compareRuns(old, now, { comparisons, resolution });
    return { noise, significant };
  };
}

function meanOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function marginOfTotal(diff: Diff): Margin | undefined {
  const sum: Weigh = (weightOf) =>
    Float64Array.of(diff.entries.reduce((total, _, entry) => total + weightOf(entry), 0));
  return marginsOf({ ...diff, cutRows: 0 }, sum)(0);
}

/** The keys to sort by, with real changes first unless another order is asked for. */
export function realFirst({ spread }: Diff, sort: string): string[] {
  return spread?.after.runs && sort === "delta" ? ["significant"] : [];
}
