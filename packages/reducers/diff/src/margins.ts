import { compareRuns, type Field, samplingErrorOf, type Unit } from "@profpipe/core";
import type { Diff } from "./diff-stacks.js";

/** How far a change can be trusted. Runs give the first two; one sampled capture a side, the last. */
export interface Margin {
  /** Half the width of the change's 95% interval, corrected for the number of rows or nodes. */
  readonly noise?: number;
  /** True when the change is larger than that. */
  readonly significant?: boolean;
  /** Half the width of the 95% interval that sampling alone gives the change. */
  readonly samplingError?: number;
}

/** Turns a figure of each entry into one of each row or node. */
type Weigh = (weightOf: (entry: number) => number) => Float64Array;

/** The margin of each row or node. All that have any weight are taken to be compared at once. */
export function marginsOf({ spread }: Diff, weigh: Weigh): (at: number) => Margin | undefined {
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
    0,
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
  return marginsOf(diff, sum)(0);
}

/** The field that follows a change, if the diff has margins. */
export function marginField({ spread }: Diff, unit: Unit): Field[] {
  if (!spread) return [];
  const [key, title] = spread.after.runs ? ["noise", "noise"] : ["samplingError", "sampling"];
  return [{ key, title, unit, margin: true }];
}

/** The field that says whether a change is more than noise. */
export function verdictField({ spread }: Diff, title: string): Field[] {
  return spread?.after.runs
    ? [{ key: "significant", title, words: { true: "real", false: "noise" } }]
    : [];
}

/** The keys to sort by, with real changes first unless another order is asked for. */
export function realFirst({ spread }: Diff, sort: string): string[] {
  return spread?.after.runs && sort === "delta" ? ["significant"] : [];
}
