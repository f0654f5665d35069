// Says how much of the program a report explains, and what the rest is.
import { formatValue } from "../reports/format.js";
import type { Stacks } from "../reports/report.js";
import {
  NOT_SAMPLED,
  OTHER_PROGRAMS,
  OTHER_THREADS,
  OUTSIDE_HEAP,
  PADDING,
  type Rest,
} from "./account.js";
import { restsOf, withRests } from "./with-rests.js";

const LARGE_SHARE = 0.1;
/** By metric. Any program has this much of a rest, from its start and its end. */
const LEAST = new Map([
  ["time", 50e6],
  ["samples", 50],
  ["bytes", 2 ** 20],
  ["count", 1000],
]);

const MEANINGS = new Map([
  [
    OTHER_PROGRAMS,
    "is the CPU time of programs that were not recorded. perf record sees into them.",
  ],
  [
    OTHER_THREADS,
    "is the CPU time of threads that are not sampled, such as a thread pool. perf record sees into them.",
  ],
  [
    OUTSIDE_HEAP,
    "is Buffers and the like, which V8's sampler does not see. profpipe record --heap shows what holds those that stay.",
  ],
  [
    PADDING,
    "is what objects take beyond the sizes that the sampler records. It goes with their number.",
  ],
  [NOT_SAMPLED, "is what the runtime counted and the sampler missed. A finer rate may place it."],
]);

export function isRest(name: string): boolean {
  return MEANINGS.has(name);
}

/** Gives each large rest an entry, and says how much of the program's total the samples explain. */
export function reconcile(stacks: Stacks, labels?: readonly string[]): Stacks {
  const names = largeRests(stacks).map(({ name }) => name);
  const notes = [...(stacks.notes ?? []), ...accountNotes(stacks)];
  return { ...withRests(stacks, { names, labels }), ...(notes.length > 0 && { notes }) };
}

/** The rests that are a good part of the program's total. */
export function largeRests(stacks: Stacks): Rest[] {
  const rests = restsOf(stacks);
  const least = (LEAST.get(stacks.metric) ?? 0) / (stacks.origins.at(0)?.per?.count ?? 1);
  const total = sampledOf(stacks) + sum(rests);
  return rests.filter(({ weight }) => weight >= Math.max(least, LARGE_SHARE * total));
}

export function explainRest({ name }: Pick<Rest, "name">): string {
  return `${name} ${MEANINGS.get(name)}`;
}

function accountNotes(stacks: Stacks): string[] {
  const { accounts = [], metrics, metric } = stacks;
  const { unit = "count" } = metrics.find(({ name }) => name === metric) ?? {};
  const show = (weight: number): string => formatValue(weight, unit);
  const sampled = sampledOf(stacks);
  const unplaced = restsOf(stacks, "unplaced")
    .filter(({ weight }) => weight >= sampled / 100)
    .map(
      ({ name, weight }) =>
        `${show(weight)} is in ${name}, so a function's total may be too low by up to that.`,
    );
  const total = sampled + sum(restsOf(stacks));
  if (total <= 0 || !accounts.some(({ isCounted }) => isCounted)) return unplaced;

  const isWhole = accounts.every(({ isWhole }) => isWhole);
  const samples = isWhole ? "The samples" : "Before any filter, the samples";
  const share = formatValue(sampled / total, "ratio");
  const counted = accounts.every(({ isCounted }) => isCounted) ? "" : "at least ";
  const what = metric === "bytes" || metric === "count" ? "allocated" : "of busy time";
  const of = `the program's ${counted}${show(total)}${metric === "samples" ? " samples" : ""} ${what}`;
  const large = largeRests(stacks);
  return [
    sampled > total
      ? `${samples} come to ${share} of ${of}.`
      : `${samples} explain ${share} of ${of}.`,
    ...large.map((rest) =>
      isWhole
        ? explainRest(rest)
        : `Not in this report: ${show(rest.weight)}. ${explainRest(rest)}`,
    ),
    ...unplaced,
  ];
}

function sampledOf({ accounts = [], runs }: Stacks): number {
  return accounts.reduce((total, { sampled }) => total + sampled, 0) / (runs?.length ?? 1);
}

function sum(rests: readonly Rest[]): number {
  return rests.reduce((total, { weight }) => total + weight, 0);
}
