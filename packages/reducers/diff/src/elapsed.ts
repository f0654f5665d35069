import { compareRuns, formatValue, isTime, outliersAmong, type Stacks } from "@profpipe/core";
import { type Change, changeOf } from "./change.js";

/** The change of elapsed time, where all captures state it and no filter has picked a part of them. */
export function elapsedChange(before: Stacks, after: Stacks): Change | undefined {
  const [old, now] = [before, after].map(elapsedOf);
  if (!old || !now) return undefined;
  const [from, to] = [old, now].map((runs) => runs.reduce((a, b) => a + b) / runs.length);
  if (!after.runs) return changeOf(from, to);
  const { noise, significant } = compareRuns(old, now);
  return changeOf(from, to, { noise, significant });
}

export function aboutElapsed({ before, after, ratio, noise, significant }: Change): string {
  const show = (time: number): string => formatValue(time, "nanoseconds");
  const share = ratio === null ? "" : ` (${ratio > 0 ? "+" : ""}${formatValue(ratio, "ratio")})`;
  const verdict =
    noise === undefined
      ? ""
      : `   noise: ±${show(noise)}   verdict: ${significant ? "real" : "noise"}`;
  return `elapsed before: ${show(before)}   after: ${show(after)}${share}${verdict}`;
}

/** One figure for each run that is no outlier, or one for all. */
function elapsedOf({
  accounts = [],
  runs,
  origins,
  metrics,
  metric,
}: Stacks): number[] | undefined {
  const isKnown = accounts.every(({ isWhole, totals }) => isWhole && totals.elapsed !== undefined);
  const isOfTime = metrics.some((each) => each.name === metric && isTime(each));
  if (accounts.length === 0 || !isKnown || !isOfTime) return undefined;
  const all = (runs ?? [undefined]).map((run) => {
    const own = accounts.filter(({ source }) => run === undefined || source === run);
    return (
      own.reduce((sum, { totals }) => sum + (totals.elapsed ?? 0), 0) /
      (origins.at(0)?.per?.count ?? 1)
    );
  });
  const outliers = outliersAmong(all);
  return all.filter((_, run) => !outliers.includes(run));
}
