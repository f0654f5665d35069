import {
  type Field,
  formatValue,
  ProfpipeError,
  type Reducer,
  type Table,
  type Unit,
  type Warning,
} from "@profpipe/core";
import { map, pipe } from "rxjs";
import type { Baseline } from "./baseline.js";
import type { Check, Contributor } from "./check.js";
import { growthChecker, predatesIdleRule } from "./growth.js";
import { limitChecker, type BudgetRule } from "./limits.js";
import type { Quantity } from "./quantity.js";
import { collectRun, type BaselineOptions, type Run } from "./run.js";

export interface BudgetOptions extends BaselineOptions {
  /** The most that the total may be. */
  readonly max?: Quantity;
  /** Further budgets, for the rows that match. */
  readonly rules?: readonly BudgetRule[];
  /** An earlier run, from {@link baseline} or {@link parseBaseline}. */
  readonly baseline?: Baseline;
  /** How far the total may exceed the baseline: `"5%"`, or an amount. By default not at all. */
  readonly maxGrowth?: string;
  /** Growth below this passes whatever its percentage, so that noise in small figures does. */
  readonly minDelta?: Quantity;
  /** Holds each row's self weight to the same limits as the total. */
  readonly eachRow?: boolean;
  /** Hears of a baseline that includes idle time. The verdict's `notes` say so too. */
  readonly onWarning?: (warning: Warning) => void;
}

/** A row for each check. `related` repeats the contributors of each failure, as tables. */
export interface Verdict extends Table<Check> {
  /** True when every check passed. */
  readonly passed: boolean;
  readonly metric: string;
  readonly unit: Unit;
}

/**
 * Holds a run to budgets and to a baseline. Separate sections are checked one by one. A capture
 * that is empty or was not read whole is an error, and a rule that matches nothing does not pass.
 * Of time, only busy time counts.
 *
 * @example
 * ```ts
 * assertPassed(await lastValueFrom(events.pipe(budget({ max: "50MiB" }))));
 * ```
 */
export function budget(options: BudgetOptions): Reducer<Verdict> {
  const { max, rules = [], baseline, maxGrowth, minDelta, eachRow } = options;
  const checkers = [...(max === undefined ? [] : [{ max }]), ...rules].map(limitChecker);
  if (baseline) checkers.push(growthChecker(baseline, options));
  else if (maxGrowth !== undefined || minDelta !== undefined || eachRow) {
    throw new ProfpipeError("usage", "max-growth, min-delta and each-row need a baseline");
  }
  if (checkers.length === 0) {
    throw new ProfpipeError("usage", "there is nothing to check", {
      hint: "Give a budget (--max 50MiB) or a baseline (--baseline FILE).",
    });
  }
  return pipe(
    collectRun(options),
    map((run) => {
      const verdict = verdictOf(
        run,
        checkers.flatMap((check) => check(run)),
      );
      const notes = idleNotes(run, options, checkers.length);
      return { ...verdict, ...(notes.length > 0 && { notes }) };
    }),
  );
}

function idleNotes(run: Run, { baseline, onWarning }: BudgetOptions, checks: number): string[] {
  const notes: string[] = [];
  const isOld = baseline !== undefined && predatesIdleRule(baseline, run);
  if (run.idle === "excluded" && run.idleWeight > 0 && checks > Number(isOld)) {
    const idle = formatValue(run.idleWeight, run.metric.unit);
    notes.push(`Only busy time counts. Left out as idle: ${idle}.`);
  }
  const hadIdle = baseline?.sections.some(({ rows }) => rows.some(({ name }) => name === "(idle)"));
  if (isOld && (run.idleWeight > 0 || hadIdle)) {
    const message =
      "the baseline includes idle time, so growth is measured with idle time too, which can hide " +
      "more work. Save the baseline again to compare busy time.";
    onWarning?.({ code: "idle-baseline", message, source: baseline.source });
    notes.push("Growth is measured with idle time, as the baseline was saved.");
  }
  return notes;
}

function verdictOf(
  { metric, grouping, origins, captures }: Run,
  checks: readonly Check[],
): Verdict {
  const { unit } = metric;
  const passed = checks.every(({ result }) => result === "pass");
  const ifUsed = (field: Field): Field[] =>
    checks.some((check) => field.key in check) ? [field] : [];
  const labels = grouping.frames ? grouping.labels : [];
  const related = checks
    .filter(({ contributors }) => contributors.length > 0)
    .map((check) => contributorsOf(check, unit, labels));
  return {
    kind: "table",
    name: passed ? "passed" : "failed",
    passed,
    metric: metric.name,
    unit,
    summary: [{ key: "metric", title: "metric" }],
    columns: [
      { key: "result", title: "result" },
      ...ifUsed({ key: "section", title: "section" }),
      { key: "name", title: "check" },
      ...ifUsed({ key: "before", title: "baseline", unit }),
      { key: "value", title: "now", unit },
      { key: "limit", title: "limit", unit },
    ],
    rows: checks,
    ...(related.length > 0 && { related }),
    origins,
    ...(captures && { captures }),
  };
}

function contributorsOf(check: Check, unit: Unit, labels: readonly string[]): Table<Contributor> {
  const { name, section, finding, contributors } = check;
  const figures: Field[] =
    contributors[0].delta === undefined
      ? [{ key: "self", title: "self", unit, shareOf: check.value }]
      : [
          { key: "delta", title: "change", unit, signed: true },
          { key: "before", title: "baseline", unit },
          { key: "self", title: "now", unit },
        ];
  return {
    kind: "table",
    name: `${name}${section === undefined ? "" : ` in ${section}`} ${finding}`,
    columns: [
      ...figures,
      ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
      { key: "name", title: "largest contributors" },
    ],
    rows: contributors,
    origins: [],
  };
}
