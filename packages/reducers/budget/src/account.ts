// What a section's rows leave out of the program, run by run.
import { type Account, isIdle, type MeasuredStack, type Metric, type Stacks } from "@profpipe/core";
import { elapsedOf, isTime, NOT_SAMPLED, overRuns } from "@profpipe/core/internal";
import { type Figure, figureOf, figureOfEntry, resolutionOf, sumOf } from "./figure.js";
import { columnOf } from "./fitness.js";
import { type BaselineRow, exceeds, merged } from "./rows.js";
import type { Scope } from "./scope.js";

/** What a baseline keeps of a section beside its rows. */
export interface BaselineAccount {
  /** Set when the runtime counted the metric in every capture. */
  readonly counted?: true;
  /** Set when a filter removed weight, so that the rests are no part of the total. */
  readonly filtered?: true;
  /** The weight that no event stands for, such as `(other programs)`. */
  readonly rests?: readonly BaselineRow[];
  /** The weight in the rows whose stacks are incomplete, named by the reason. */
  readonly unplaced?: readonly BaselineRow[];
  /** Such weight that a filter removed, and might have kept had the stacks been whole. */
  readonly dropped?: readonly BaselineRow[];
  /** In nanoseconds, whatever the metric. */
  readonly elapsed?: Figure;
}

export interface Section extends Stacks {
  readonly account: BaselineAccount;
  /** The weight of the events before any filter, with its variance. */
  readonly sampled: Figure;
}

export function withAccount(stacks: Stacks, metric: Metric, scope: Scope): Section {
  const { accounts = [], entries } = stacks;
  const byName = (kind: "rests" | "unplaced"): BaselineRow[] =>
    [...new Set(accounts.flatMap((each) => each[kind].map(({ name }) => name)))]
      .sort()
      .map((name) => ({
        name,
        ...figureOver(stacks, (each) => each[kind].find((r) => r.name === name)?.weight),
      }));

  const isWhole = accounts.every((each) => each.isWhole);
  const rests = scope.isOfThreads ? ofThreads(byName("rests"), metric) : byName("rests");
  const unplaced = unplacedAmong(stacks, entries);
  const dropped = isWhole || scope.dropsRightly ? [] : less(byName("unplaced"), unplaced);
  const elapsed = !scope.isPart && elapsedOf(stacks);
  const counted = accounts.length > 0 && accounts.every(({ isCounted }) => isCounted);
  const account: BaselineAccount = {
    ...(counted && { counted }),
    ...(!isWhole && (counted || rests.length > 0) && { filtered: true }),
    ...(rests.length > 0 && { rests }),
    ...(unplaced.length > 0 && { unplaced }),
    ...(dropped.length > 0 && { dropped }),
    ...(elapsed && { elapsed: figureFrom(stacks, elapsed) }),
  };
  return { ...stacks, account, sampled: sampledOf(stacks) };
}

/** True when the rows and the rests add up to what the runtime counted. */
export function isCountedWhole({ counted, filtered }: BaselineAccount): boolean {
  return counted === true && !filtered;
}

/** Where samples explain all the CPU time, and perhaps blocking too, the total is theirs. */
export function isExact(account: BaselineAccount, metric: Metric): boolean {
  const unsampled = account.rests?.find(({ name }) => name === NOT_SAMPLED);
  const isTopped = unsampled !== undefined && (unsampled.runs?.every(Boolean) ?? true);
  return isCountedWhole(account) && (!isTime(metric) || isTopped);
}

/** Of time, the other rests are those of threads and programs that have no samples. */
export function ofThreads(rests: readonly BaselineRow[], metric: Metric): BaselineRow[] {
  return rests.filter(({ name }) => name === NOT_SAMPLED || !isTime(metric));
}

/** The busy weight among `entries` whose stacks are incomplete, by the reason. */
export function unplacedAmong(stacks: Stacks, entries: readonly MeasuredStack[]): BaselineRow[] {
  const column = columnOf(stacks);
  return merged(
    entries.filter((entry) => entry.labels.unplaced !== undefined && !isIdle(entry)),
    ({ labels }) => ({ name: String(labels.unplaced) }),
    ({ variance, ...entry }) => figureOfEntry(entry, column, stacks),
  );
}

function less(all: readonly BaselineRow[], kept: readonly BaselineRow[]): BaselineRow[] {
  return all.flatMap((row) => {
    const { self = 0, runs } = kept.find(({ name }) => name === row.name) ?? {};
    if (!exceeds(row.self, self)) return [];
    return { name: row.name, ...sumOf([row, { self: -self, runs: runs?.map((each) => -each) }]) };
  });
}

export function statesElapsed({ accounts = [] }: Stacks): boolean {
  return accounts.length > 0 && accounts.every(({ totals }) => totals.elapsed !== undefined);
}

function sampledOf(stacks: Stacks): Figure {
  const { entries } = stacks;
  const column = columnOf(stacks);
  const kept = sumOf(
    entries
      .filter((entry) => !isIdle(entry))
      .map(({ values, variance }) => ({ self: values[column], variance })),
  );
  const sampled = figureOver(stacks, (each) => each.sampled);
  // Where samples differ in size, those that a filter left say little of the others.
  const stated = figureOver(stacks, ({ variance }) => variance).self;
  return { ...sampled, variance: Math.max(stated, resolutionOf(kept) * sampled.self) };
}

/** Adds up a figure of each capture, for each run if there are several. */
function figureOver(stacks: Stacks, weightOf: (account: Account) => number | undefined): Figure {
  return figureFrom(stacks, overRuns(stacks, weightOf));
}

function figureFrom({ runs }: Stacks, sums: number[]): Figure {
  return runs ? figureOf(sums) : { self: sums[0] };
}
