import { ProfpipeError, type Stacks } from "@profpipe/core";
import { regrouping, type Sparse, sparseLists } from "@profpipe/core/internal";
import { originsOf } from "./shared-metrics.js";

/** How much one side of a diff varies, entry by entry. */
export interface Spread {
  /** The sampling variance of one run. It is 0 where that is not known. */
  readonly variances: Float64Array;
  /** The weights in each run, if the side is a mean over several. */
  readonly runs?: readonly Sparse[];
  /** True when what changes a run's total is no noise. */
  readonly isNormalized?: boolean;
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
  stacks.entries.forEach(({ variance = 0 }, entry) => {
    variances[places[entry]] += variance * scale ** 2;
  });
  if (!hasRuns) return { variances };
  // A section that one side lacks is exactly 0 there.
  const byRun = sparseLists(stacks.runs?.length ?? 1, (put) =>
    stacks.entries.forEach(({ runs }, entry) =>
      runs?.indices.forEach((run, i) => put(run, entry, runs.values[i] * scale)),
    ),
  );
  const runs = byRun.map(regrouping(target.length, (entry) => places[entry]));
  return { variances, runs, isNormalized: target.normalize };
}
