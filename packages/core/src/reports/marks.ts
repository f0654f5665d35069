// What an export notes beside its weights, so that a sample or a part is not read back as the whole.
import { environmentOf, isEnvironment } from "../events/environment.js";
import { capturesOf, type Origin } from "../events/origin.js";
import { sumOfTotals, type Totals } from "../events/totals.js";
import type { Output } from "../plugins/output.js";
import { notesOn } from "./capture-notes.js";
import type { Report, Stacks } from "./report.js";

/** Plain data, for a place in a file that other programs ignore. */
export interface Marks extends Pick<
  Origin,
  "sampleRate" | "period" | "estimated" | "environment" | "notes"
> {
  readonly partial?: boolean;
  readonly incomplete?: boolean;
  /** Only of weighted stacks that have `accounts`, and that no filter has made a part of the program. */
  readonly totals?: Totals;
}

/** A rate or a period is given only if all inputs have the same. */
export function marksOf(report: Report): Marks {
  const { origins, captures = capturesOf(origins) } = report;
  function agreed<Key extends keyof Origin>(key: Key): Origin[Key] | undefined {
    const values = new Set(origins.map((origin) => JSON.stringify(origin[key])));
    return values.size === 1 ? origins[0][key] : undefined;
  }
  const warnings = captures.flatMap((capture) => capture.warnings);
  const notes = notesOn(origins, "export");
  return {
    sampleRate: agreed("sampleRate"),
    period: agreed("period"),
    estimated: origins.some(({ estimated }) => estimated) || undefined,
    environment: environmentOf(origins),
    notes: notes.length > 0 ? notes : undefined,
    partial: captures.some(({ partial }) => partial) || undefined,
    incomplete: warnings.some(({ incomplete }) => incomplete) || undefined,
    totals: report.kind === "stacks" ? totalsOfWhole(report) : undefined,
  };
}

function totalsOfWhole({ accounts = [], origins, runs }: Stacks): Totals | undefined {
  const totals = Object.entries(sumOfTotals(accounts.map((each) => each.totals)));
  if (totals.length === 0 || !accounts.every(({ isWhole }) => isWhole)) return undefined;
  const divisor = (origins.at(0)?.per?.count ?? 1) * (runs?.length ?? 1);
  return Object.fromEntries(totals.map(([name, total]) => [name, total / divisor]));
}

/** Warns as the first import did, and gives what to add to `out.begin`. */
export function restoreMarks(note: unknown, out: Output): Omit<Marks, "incomplete"> {
  const { sampleRate, period, estimated, partial, incomplete, totals } = Object(note) as Marks;
  const { environment, notes } = Object(note) as Marks;
  if (partial === true) out.warn("partial", "partial result: its source was cut short");
  if (incomplete === true) {
    out.warn("incomplete", "some of its source could not be read", { incomplete: true });
  }
  const hasPeriod = isPositive(period?.value) && typeof period?.unit === "string";
  return {
    ...(isPositive(sampleRate) && { sampleRate }),
    ...(hasPeriod && { period: { value: period.value, unit: period.unit } }),
    ...(estimated === true && { estimated }),
    ...(isEnvironment(environment) && { environment }),
    ...(Array.isArray(notes) && notes.every((each) => typeof each === "string") && { notes }),
    ...(partial === true && { partial }),
    ...(totals && { totals }),
  };
}

function isPositive(value: unknown): boolean {
  return typeof value === "number" && value > 0 && value < Infinity;
}
