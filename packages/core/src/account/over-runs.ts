import type { Stacks } from "../reports/report.js";
import { groupBy } from "../util/group-by.js";
import type { Account } from "./account.js";

/** Adds up a figure of a report's accounts: a sum for each run, or one in all if it has no runs. */
export function overRuns(
  { runs, accounts = [] }: Stacks,
  figureOf: (account: Account) => number | undefined,
): number[] {
  if (!runs) return [accounts.reduce((sum, each) => sum + (figureOf(each) ?? 0), 0)];
  const sums = runs.map(() => 0);
  const runsOf = groupBy([...runs.keys()], (run) => runs[run]);
  for (const [source, alike] of groupBy(accounts, ({ source }) => source)) {
    // Live recordings all have one source, and follow each other.
    const own = runsOf.get(source) ?? [];
    alike.forEach((each, i) => {
      sums[own[Math.floor((i * own.length) / alike.length)]] += figureOf(each) ?? 0;
    });
  }
  return sums;
}

/** The elapsed time of a CPU profile, as `overRuns` gives it. Behind a filter that picks a part, there is none. */
export function elapsedOf(stacks: Stacks): number[] | undefined {
  const { accounts = [], metric } = stacks;
  const isKnown = accounts.every(({ isWhole, elapsed }) => isWhole && elapsed !== undefined);
  if (accounts.length === 0 || !isKnown || !["time", "samples"].includes(metric)) return undefined;
  return overRuns(stacks, ({ elapsed }) => elapsed);
}
