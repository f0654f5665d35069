import { createLabelTable } from "../events/labels.js";
import type { MeasuredStack, Stacks } from "../reports/report.js";
import { createStackTable } from "../stacks/table.js";
import { cached } from "../util/cached.js";
import { sparseOf } from "../util/sparse.js";
import type { Rest } from "./account.js";
import { overRuns } from "./over-runs.js";

export interface RestOptions {
  /** The rests to add; by default all. */
  readonly names?: readonly string[];
  /** The labels that will make rows. A rest has its own name in each. */
  readonly labels?: readonly string[];
}

/**
 * Gives each rest in the report's `accounts` an entry, so that the entries add up to the program's
 * total. A report that was filtered, or is a timeline, stays as it is.
 */
export function withRests(stacks: Stacks, { names, labels = [] }: RestOptions = {}): Stacks {
  const { accounts = [], entries, metrics, metric, runs } = stacks;
  const rests = restsOf(stacks).filter(({ name }) => names?.includes(name) ?? true);
  if (stacks.ordered || rests.length === 0 || !accounts.every(({ isWhole }) => isWhole)) {
    return stacks;
  }
  const table = entries.find(({ stack }) => stack)?.stack?.frame.table ?? createStackTable();
  const intern = createLabelTable();
  const added = rests.map(({ name, weight }): MeasuredStack => {
    return {
      stack: table.stack([table.frame({ func: { name } })]),
      labels: intern(Object.fromEntries(["unplaced", ...labels].map((key) => [key, name]))),
      values: metrics.map((each) => (each.name === metric ? weight : 0)),
      last: entries.length,
      variance: entries.at(0)?.variance === undefined ? undefined : 0,
      runs: runs && sparseOf(overRuns(stacks, (account) => weightOf(name, account.rests))),
    };
  });
  return { ...stacks, entries: [...entries, ...added] };
}

/** True when the runtime's count stands for the whole run, so that it needs no sample. */
export function hasWholeCount(sections: readonly Stacks[]): boolean {
  const accounts = sections.flatMap((section) => section.accounts ?? []);
  return accounts.length > 0 && accounts.every((each) => each.isCounted && each.isWhole);
}

/** The rests, or the unplaced weights, of all of a report's captures: their sums, or means over runs. */
export function restsOf(
  { accounts = [], runs }: Stacks,
  kind: "rests" | "unplaced" = "rests",
): Rest[] {
  const byName = new Map<string, Rest[]>();
  for (const rest of accounts.flatMap((account) => account[kind])) {
    cached(byName, rest.name, () => []).push(rest);
  }
  return [...byName].map(([name, all]) => ({
    name,
    weight: weightOf(name, all) / (runs?.length ?? 1),
  }));
}

function weightOf(wanted: string, rests: readonly Rest[]): number {
  return rests.reduce((sum, { name, weight }) => sum + (name === wanted ? weight : 0), 0);
}
