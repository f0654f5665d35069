import jStat from "jstat";
import { formatValue } from "../reports/format.js";
import type { Stacks } from "../reports/report.js";
import { NO_VALUES, regrouping } from "../util/sparse.js";
import { compareRuns } from "./compare-runs.js";

/** Makes the median absolute deviation of normal data equal to their standard deviation. */
const MAD_TO_DEVIATION = 1.4826;
/** Hampel suggests 3, but the deviation of six runs is so rough that this would drop ordinary ones. */
const DEVIATIONS = 5;
/** Runs that agree very closely must not make an outlier of one that is only a little off. */
const LEAST_SHARE = 0.15;

/**
 * The positions of the runs that are far from the others, by Hampel's identifier: their distance
 * from the median is measured in median absolute deviations. Fewer than half are ever outliers.
 *
 * @param resolution - The weight of one sample, since counts of samples vary by their root.
 * @param compared - The runs of the other side. No stall explains a low run, so the low ones stay if one is as high as some of these.
 */
export function outliersAmong(
  values: readonly number[],
  resolution = 0,
  compared: readonly number[] = [],
): number[] {
  if (values.length < 3) return [];
  const median = jStat.median(values);
  // A stall makes work take longer. It does not explain work that most runs lack.
  if (median === 0) return [];
  const distances = values.map((value) => Math.abs(value - median));
  const deviation = Math.max(
    MAD_TO_DEVIATION * jStat.median(distances),
    Math.sqrt(resolution * Math.max(resolution, Math.abs(median))),
  );
  const fence = Math.max(DEVIATIONS * deviation, LEAST_SHARE * Math.abs(median));
  const far = distances.flatMap((distance, at) => (distance > fence ? [at] : []));
  const ordinary = usualOf(compared).reduce((least, value) => Math.min(least, value), Infinity);
  const keepsLow = far.some((at) => values[at] < median && values[at] >= ordinary);
  return keepsLow ? far.filter((at) => values[at] > median) : far;
}

/**
 * True if growth is real only with the outliers. A few stalls cannot do that, so the high runs are
 * a second mode of the program.
 */
function growsByOutliers(before: readonly number[], after: readonly number[]): boolean {
  const grows = (old: readonly number[], now: readonly number[]): boolean =>
    jStat.mean(now) > jStat.mean(old) && compareRuns(old, now).significant;
  return grows(before, after) && !grows(usualOf(before, after), usualOf(after, before));
}

function usualOf(runs: readonly number[], compared?: readonly number[]): number[] {
  const outliers = outliersAmong(runs, 0, compared);
  return runs.filter((_, run) => !outliers.includes(run));
}

/** Two sides' figures without their outliers. */
export function usualFigures(
  before: readonly number[],
  after: readonly number[],
): (readonly number[])[] {
  if (growsByOutliers(before, after)) return [before, after];
  return [usualOf(before, after), usualOf(after, before)];
}

/** Each side's means over the runs whose totals are no outliers, with a note on each other run. */
export function withoutOutliers(before: Stacks, after: Stacks): Stacks[] {
  if (!before.runs || !after.runs) return [before, after];
  const [old, now] = [before, after].map(totalsOf);
  if (growsByOutliers(old, now)) return [before, after];
  return [usualRunsOf(before, old, now), usualRunsOf(after, now, old)];
}

function totalsOf({ runs = [], entries }: Stacks): number[] {
  const totals = runs.map(() => 0);
  for (const { runs: { indices, values } = NO_VALUES } of entries)
    indices.forEach((run, i) => (totals[run] += values[i]));
  return totals;
}

function usualRunsOf(stacks: Stacks, totals: number[], compared: number[]): Stacks {
  const { runs = [], entries, metrics, metric, accounts, notes = [] } = stacks;
  const variance = entries.reduce((sum, each) => sum + (each.variance ?? 0), 0);
  const resolution = variance / (Math.abs(jStat.mean(totals)) || Infinity);
  const outliers = outliersAmong(totals, resolution, compared);
  if (outliers.length === 0) return stacks;

  const isKept = (_: unknown, run: number): boolean => !outliers.includes(run);
  const column = metrics.findIndex(({ name }) => name === metric);
  const show = (total: number): string => formatValue(total, metrics[column].unit);
  const usual = show(jStat.mean(totals.filter(isKept)));
  const sources = runs.filter(isKept);
  const keptSources = new Set(sources);
  let kept = 0;
  const positions = runs.map((_, run) => (isKept(_, run) ? kept++ : -1));
  const pickKept = regrouping(kept, (run) => positions[run]);
  return {
    ...stacks,
    runs: sources,
    entries: entries.map((entry) => {
      const weights = pickKept(entry.runs ?? NO_VALUES);
      const mean = weights.values.reduce((sum, weight) => sum + weight, 0) / kept;
      // Only one metric is known run by run. The others keep their ratio to it.
      const factor = entry.values[column] === 0 ? 1 : mean / entry.values[column];
      return {
        ...entry,
        values: entry.values.map((value, at) => (at === column ? mean : value * factor)),
        variance: entry.variance && entry.variance * Math.abs(factor),
        runs: weights,
      };
    }),
    ...(accounts && { accounts: accounts.filter(({ source }) => keptSources.has(source)) }),
    notes: [
      ...notes,
      ...outliers.map(
        (run) =>
          `Left out as an outlier: ${runs[run]} has ${show(totals[run])}, the others ${usual}.`,
      ),
    ],
  };
}
