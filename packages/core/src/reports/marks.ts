// What an export notes beside its weights, so that a sample or a part is not read back as the whole.
import { capturesOf, type Origin } from "../events/origin.js";
import type { Output } from "../plugins/output.js";
import type { Report } from "./report.js";

/** Plain data, for a place in a file that other programs ignore. */
export interface Marks extends Pick<Origin, "sampleRate" | "period" | "estimated"> {
  readonly partial?: boolean;
  readonly incomplete?: boolean;
}

/** A rate or a period is given only if all inputs have the same. */
export function marksOf({ origins, captures = capturesOf(origins) }: Report): Marks {
  function agreed<Key extends keyof Origin>(key: Key): Origin[Key] | undefined {
    const values = new Set(origins.map((origin) => JSON.stringify(origin[key])));
    return values.size === 1 ? origins[0][key] : undefined;
  }
  const warnings = captures.flatMap((capture) => capture.warnings);
  return {
    sampleRate: agreed("sampleRate"),
    period: agreed("period"),
    estimated: origins.some(({ estimated }) => estimated) || undefined,
    partial: captures.some(({ partial }) => partial) || undefined,
    incomplete: warnings.some(({ incomplete }) => incomplete) || undefined,
  };
}

/** Warns as the first import did, and gives what to add to `out.begin`. */
export function restoreMarks(note: unknown, out: Output): Omit<Marks, "incomplete"> {
  const { sampleRate, period, estimated, partial, incomplete } = Object(note) as Marks;
  if (partial === true) out.warn("partial", "partial result: its source was cut short");
  if (incomplete === true) {
    out.warn("incomplete", "some of its source could not be read", { incomplete: true });
  }
  const hasPeriod = isPositive(period?.value) && typeof period?.unit === "string";
  return {
    ...(isPositive(sampleRate) && { sampleRate }),
    ...(hasPeriod && { period: { value: period.value, unit: period.unit } }),
    ...(estimated === true && { estimated }),
    ...(partial === true && { partial }),
  };
}

function isPositive(value: unknown): boolean {
  return typeof value === "number" && value > 0 && value < Infinity;
}
