// The reasons why a run cannot be compared with a baseline.
import { formatValue, NONE, ProfpipeError } from "@profpipe/core";
import { differenceOf } from "@profpipe/core/internal";
import type { Baseline } from "./baseline.js";
import { partsOf } from "./parts.js";
import { areAlike } from "./period.js";
import type { BaselineRow } from "./rows.js";
import { withoutMapFlags } from "./scope.js";

/** Refuses to compare figures that were not measured alike. */
export function checkComparable(before: Baseline, after: Baseline): void {
  const aspects: ((each: Baseline) => string)[] = [
    ({ metric, unit }) => `the metric ${metric}${metric === unit ? "" : ` in ${unit}`}`,
    ({ by }) => `rows by ${by.join(",")}`,
    ({ conditions }) => withoutMapFlags(conditions).sort().join(", ") || "no filters or scaling",
    ({ idle }) => (idle === "excluded" ? "busy time only" : "idle time too"),
  ];
  const refuse = (old: string, now: string, hint: string): never => {
    const reason = `the baseline ${before.source} has ${old}, but ${after.source} has ${now}`;
    throw new ProfpipeError("incompatible", reason, { hint });
  };
  const differing = aspects.find((describe) => describe(before) !== describe(after));
  if (differing) {
    refuse(differing(before), differing(after), "Measure both alike, or save the baseline again.");
  }
  const difference = differenceOf(before.environment, after.environment);
  if (difference)
    refuse(
      ...difference,
      "Counts depend on that. Record both in one job, or save the baseline again.",
    );
  if (before.period && after.period && !areAlike(before.period, after.period)) {
    const [old, now] = [before.period, after.period].map(
      ({ value, unit }) => `a sample every ${formatValue(value, unit)}`,
    );
    refuse(old, now, "The rates differ. Record both at one rate, or compare a metric of time.");
  }
}

/** Six runs added up would let any one run pass. */
export function checkCounts(before: Baseline, after: Baseline, areParts = false): void {
  const { runs, source } = before;
  if (after.runs && !runs) {
    throw new ProfpipeError("usage", "the baseline has one run, which says nothing of its noise", {
      source,
      hint: (spell) => `Save it again from a folder of repeats, with ${spell("runs")}.`,
    });
  }
  const [old, now] = [before, after].map(partsOf);
  if (old === now || areParts) return;
  const reason = runs
    ? `the baseline is the mean of ${runs} runs, but these captures would be added up`
    : `the baseline has ${old === 1 ? "1 capture" : `${old} captures added up`}, but this run has ${now}`;
  throw new ProfpipeError("incompatible", reason, {
    hint: (spell) =>
      `Say whether they are repeats of one run (${spell("runs")}) or its parts (${spell("parts")}), ` +
      "or pick one capture, in a store with last=1.",
  });
}

/** With no frames or no files in the data, "each row" would be the total once more. */
export function checkHasRows({ sections, by, source }: Baseline): void {
  const rows = sections.flatMap((section) => section.rows);
  const isNameless = ({ name, file, labels }: BaselineRow): boolean =>
    (name === NONE || name === "") && !file && !labels;
  if (rows.length === 0 || !rows.every(isNameless)) return;
  const reason = `no event has a ${by.join(" or ")}, so there are no rows to hold to a limit`;
  throw new ProfpipeError("usage", reason, { source });
}
