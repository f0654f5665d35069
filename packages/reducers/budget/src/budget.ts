import {
  type Field,
  formatValue,
  type Margin,
  marginFields,
  ProfpipeError,
  type Reducer,
  type Table,
  type Unit,
  type Warning,
} from "@profpipe/core";
import { map, pipe } from "rxjs";
import type { Baseline } from "./baseline.js";
import { type Check, type Contributor, type RunsCheck, titleOf } from "./check.js";
import { growthChecker, predatesIdleRule } from "./growth.js";
import { settling } from "./judge.js";
import { limitChecker, type BudgetRule } from "./limits.js";
import { precisionNotes } from "./precision.js";
import type { Quantity } from "./quantity.js";
import { collectRun, isSum, type BaselineOptions, type Run, type RunsOptions } from "./run.js";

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
  /** Hears of inconclusive checks, and of a baseline that includes idle time. The verdict says so too. */
  readonly onWarning?: (warning: Warning) => void;
}

export interface RunsBudgetOptions extends BudgetOptions, RunsOptions {
  readonly runs: boolean | undefined;
  /** Lets no inconclusive check pass. */
  readonly failInconclusive?: boolean;
}

/** A row for each check. `related` repeats the contributors of each failure, as tables. */
export interface Verdict<Row extends RunsCheck = Check> extends Table<Row> {
  /** True when every check passed or, without `failInconclusive`, was inconclusive. */
  readonly passed: boolean;
  /** How many runs the figures are the mean of, if several. */
  readonly runs?: number;
  readonly metric: string;
  readonly unit: Unit;
}

/**
 * Holds the mean of several runs to budgets and to a baseline of several. A check fails when it is
 * over its limit and noise cannot explain that.
 */
export function budget(options: RunsBudgetOptions): Reducer<Verdict<RunsCheck>>;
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
export function budget(options: BudgetOptions): Reducer<Verdict>;
export function budget(options: Partial<RunsBudgetOptions>): Reducer<Verdict<RunsCheck>> {
  const { max, rules = [], baseline, maxGrowth, minDelta, eachRow, failInconclusive } = options;
  if (failInconclusive && !options.runs) {
    throw new ProfpipeError(
      "usage",
      "fail-inconclusive needs runs, since one capture always decides",
    );
  }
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
      const checks = checkers.flatMap((check) => check(run));
      for (const check of checks.filter(({ result }) => result === "inconclusive")) {
        const message = `inconclusive: ${titleOf(check)} is over its limit${settling(check)}`;
        options.onWarning?.({ code: "inconclusive", message });
      }
      const verdict = verdictOf(run, checks, failInconclusive);
      const notes = [
        ...runsNotes(run, baseline),
        ...idleNotes(run, options, checkers.length),
        ...precisionNotes(checks, run),
      ];
      return { ...verdict, ...(notes.length > 0 && { notes }) };
    }),
  );
}

function runsNotes(run: Run, baseline: Baseline | undefined): string[] {
  const against = baseline?.runs ? `, against the mean of the baseline's ${baseline.runs}` : "";
  if (run.runs) return [`The mean of ${run.runs} runs${against}. Each ± is a 95% interval.`];
  if (against) return [`One run${against}. To allow for noise, record several and give --runs.`];
  return baseline && isSum(run)
    ? ["The captures are added up. If they are repeats, give --runs."]
    : [];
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
  { metric, grouping, runs, origins, captures }: Run,
  checks: readonly RunsCheck[],
  failInconclusive: boolean | undefined,
): Verdict<RunsCheck> {
  const { unit } = metric;
  const results = new Set(checks.map(({ result }) => result));
  const isFailed = results.has("fail") || results.has("unmatched");
  const isUnsure = results.has("inconclusive");
  const passed = !isFailed && !(isUnsure && failInconclusive);
  const ifUsed = (field: Field): Field[] =>
    checks.some((check) => field.key in check) ? [field] : [];
  const labels = grouping.frames ? grouping.labels : [];
  const related = checks
    .filter(({ contributors }) => contributors.length > 0)
    .map((check) => contributorsOf(check, unit, labels));
  return {
    kind: "table",
    name: isFailed ? "failed" : isUnsure ? "inconclusive" : "passed",
    passed,
    ...(runs && { runs }),
    metric: metric.name,
    unit,
    summary: [{ key: "metric", title: "metric" }],
    columns: [
      { key: "result", title: "result" },
      ...ifUsed({ key: "section", title: "section" }),
      { key: "name", title: "check" },
      ...ifUsed({ key: "before", title: "baseline", unit }),
      { key: "value", title: "now", unit },
      ...marginFields(Object.assign({}, ...checks) as Margin, unit).filter(({ margin }) => margin),
      { key: "limit", title: "limit", unit },
      ...ifUsed({ key: "runsNeeded", title: "runs needed", unit: "count" }),
    ],
    rows: checks,
    ...(related.length > 0 && { related }),
    origins,
    ...(captures && { captures }),
  };
}

function contributorsOf(
  check: RunsCheck,
  unit: Unit,
  labels: readonly string[],
): Table<Contributor> {
  const { finding, contributors } = check;
  const figures: Field[] =
    contributors[0].delta === undefined
      ? [{ key: "self", title: "self", unit, shareOf: check.value }]
      : [
          { key: "delta", title: "change", unit, signed: true },
          ...marginFields(contributors[0], unit),
          { key: "before", title: "baseline", unit },
          { key: "self", title: "now", unit },
        ];
  return {
    kind: "table",
    name: `${titleOf(check)} ${finding}`,
    columns: [
      ...figures,
      ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
      { key: "name", title: "largest contributors" },
    ],
    rows: contributors,
    origins: [],
  };
}
