// Which captures a query means.
import { ProfpipeError } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { CaptureRow } from "./schema.js";

export interface Selection {
  /** Each label must have one of its values. */
  readonly labels?: Readonly<Record<string, string | readonly string[]>>;
  readonly since?: Date;
  /** The first time that is left out. */
  readonly until?: Date;
  /** Only the captures with these ids. */
  readonly ids?: readonly string[];
  /** Only so many of the newest. */
  readonly last?: number;
}

export type CaptureLabels = Readonly<Record<string, string>>;

/** Without a prototype, so that any name is only a name. */
export function labelsOf({ labels }: Pick<CaptureRow, "labels">): CaptureLabels {
  return Object.setPrototypeOf(JSON.parse(labels), null) as CaptureLabels;
}

/** The selected captures, oldest first, each with its lowest load. */
export function select(rows: readonly CaptureRow[], selection: Selection): CaptureRow[] {
  const { since = -Infinity, until = Infinity, ids, last = Infinity } = selection;
  const wanted = Object.entries(selection.labels ?? {});
  const found = new Map<bigint, CaptureRow>();
  for (const row of rows) {
    const labels = labelsOf(row);
    const matches =
      row.time >= Number(since) &&
      row.time < Number(until) &&
      (ids?.includes(String(row.capture)) ?? true) &&
      wanted.every(([name, values]) => [values].flat().includes(labels[name]));
    const other = found.get(row.capture);
    if (matches && (!other || row.load < other.load)) found.set(row.capture, row);
  }
  // The files of a folder are added at one time, and `run-10` is later than `run-2`.
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const sorted = [...found.values()].sort(
    (a, b) => a.time - b.time || byName(a.name, b.name) || compare(a.capture, b.capture),
  );
  return sorted.slice(Math.max(0, sorted.length - last));
}

export function compare<T extends string | bigint>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}

/** The labels that have one value in all the captures. */
export function sharedLabels(captures: readonly CaptureRow[]): CaptureLabels {
  const all = captures.map(labelsOf);
  const pairs = Object.entries(all[0]);
  return Object.fromEntries(
    pairs.filter(([name, value]) => all.every((labels) => labels[name] === value)),
  );
}

/** The values of each label, in the order first met. */
export function valuesByLabel(captures: readonly CaptureRow[]): Map<string, Set<string>> {
  const values = new Map<string, Set<string>>();
  for (const [name, value] of captures.flatMap((each) => Object.entries(labelsOf(each)))) {
    cached(values, name, () => new Set()).add(value);
  }
  return values;
}

/** So many captures are looked at, to say what a store has. */
export const SURVEYED = 10_000;
const VALUES_SHOWN = 8;

/** @param captures - The newest of the store, oldest first. */
export function noMatch(source: string, captures: readonly CaptureRow[]): ProfpipeError {
  if (captures.length === 0) {
    const hint = "Add captures with `profpipe store add`.";
    return new ProfpipeError("usage", "the store is empty", { source, hint });
  }
  const labels = [...valuesByLabel(captures.toReversed())].map(([name, values]) => {
    const more = values.size > VALUES_SHOWN ? ` and ${values.size - VALUES_SHOWN} more` : "";
    return `${name} (${[...values].slice(0, VALUES_SHOWN).join(", ")}${more})`;
  });
  const [first, last] = [captures[0], captures[captures.length - 1]].map(({ time }) =>
    new Date(time).toISOString(),
  );
  const which = captures.length < SURVEYED ? "Its captures" : `Its newest ${SURVEYED} captures`;
  const having = labels.length > 0 ? `the labels ${labels.join(", ")}` : "no labels";
  const hint = `${which} are from ${first} to ${last}, and have ${having}.`;
  return new ProfpipeError("usage", "no capture matches the query", { source, hint });
}
