import {
  type Field,
  fieldOf,
  type Margin,
  marginFields,
  ProfpipeError,
  type Reducer,
  type Table,
  type Unit,
  type Warning,
} from "@profpipe/core";
import type { Quantity } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import type { Baseline } from "./baseline.js";
import { type Check, type Contributor, titleOf } from "./check.js";
import { growthChecker } from "./growth.js";
import { limitChecker, type BudgetRule } from "./limits.js";
import { notesOn } from "./notes.js";
import { collectRun, type BaselineOptions, type Run } from "./run.js";

export interface BudgetOptions extends BaselineOptions {
  /** The most that the total may be. */
  readonly max?: Quantity;
  /** Further budgets, for the rows that match. */
  readonly rules?: readonly BudgetRule[];
  /** An earlier run, from {@link baseline} or {@link parseBaseline}. */
  readonly baseline?: Baseline;
  /** How far the total and the elapsed time may exceed the baseline: `"5%"`, or an amount. By default not at all. */
  readonly maxGrowth?: string;
  /** Growth below this passes whatever its percentage, so that noise in small figures does. */
  readonly minDelta?: Quantity;
  /** Holds each row's self weight to the same limits as the total. */
  readonly eachRow?: boolean;
  /** Takes the captures of each side as the parts of one run, so that their numbers may differ. */
  readonly parts?: boolean;
  /** Hears of inconclusive checks, and of a baseline that includes idle time. The verdict says so too. */
  readonly onWarning?: (warning: Warning) => void;
  /** With `runs`, lets no inconclusive check pass. */
  readonly failInconclusive?: boolean;
}

/** A row for each check. `related` repeats the contributors of each failure, as tables. */
export interface Verdict extends Table<Check> {
  /** True when every check passed or, without `failInconclusive`, was inconclusive. */
  readonly passed: boolean;
  /** How many runs the figures are the mean of, if several. */
  readonly runs?: number;
  readonly metric: string;
  readonly unit: Unit;
}

/**
 * Holds a run to budgets and to a baseline. Separate sections are checked one by one. A capture
 * that is empty or was not read whole is an error, and a rule that matches nothing does not pass.
 * Nor does one that unplaced weight could break. A total is the runtime's own count, where there is
 * one. Of time, only busy time counts, but elapsed time is held to a baseline too. With `runs`, a
 * check fails only when noise cannot explain how far their mean is over its limit.
 *
 * @example
 * ```ts
 * assertPassed(await lastValueFrom(events.pipe(budget({ max: "50MiB" }))));
 * ```
 */
export function budget(options: BudgetOptions): Reducer<Verdict> {
  const { max, rules = [], baseline, maxGrowth, minDelta, eachRow, failInconclusive } = options;
  if (failInconclusive && !options.runs) {
    throw new ProfpipeError(
      "usage",
      (spell) =>
        `${spell("failInconclusive")} needs runs (${spell("runs")}), since one capture always decides`,
    );
  }
  if (options.parts && options.runs) {
    throw new ProfpipeError("usage", "captures are either runs or parts, and cannot be both");
  }
  const checkers = [...(max === undefined ? [] : [{ max }]), ...rules].map(limitChecker);
  if (baseline) checkers.push(growthChecker(baseline, options));
  else if (maxGrowth !== undefined || minDelta !== undefined || eachRow) {
    throw new ProfpipeError(
      "usage",
      (spell) =>
        `${spell("maxGrowth")}, ${spell("minDelta")} and ${spell("eachRow")} need a baseline`,
    );
  }
  if (checkers.length === 0) {
    throw new ProfpipeError("usage", "there is nothing to check", {
      hint: (spell) =>
        `Give a budget (${spell("max", "50MiB")}) or a baseline (${spell("baseline", "FILE")}).`,
    });
  }
  return pipe(
    collectRun(options),
    map((run) => {
      const checks = checkers.flatMap((check) => check(run));
      for (const check of checks.filter(({ result }) => result === "inconclusive")) {
        const message = `inconclusive: ${titleOf(check)} ${check.finding}`;
        options.onWarning?.({ code: "inconclusive", message });
      }
      const verdict = verdictOf(run, checks, failInconclusive);
      const notes = notesOn(checks, run, options);
      return { ...verdict, ...(notes.length > 0 && { notes }) };
    }),
  );
}

function verdictOf(
  { metric, grouping, runs, origins, captures }: Run,
  checks: readonly Check[],
  failInconclusive: boolean | undefined,
): Verdict {
  const { unit } = metric;
  const results = new Set(checks.map(({ result }) => result));
  const isFailed = results.has("fail") || results.has("unmatched");
  const isUndecided = results.has("undecided");
  const isUnsure = results.has("inconclusive");
  const passed = !isFailed && !isUndecided && !(isUnsure && failInconclusive);
  const ifUsed = (field: Field): Field[] =>
    checks.some((check) => fieldOf(check, field.key) !== undefined) ? [field] : [];
  const figures = [
    ...ifUsed({ key: "before", title: "baseline", unit }),
    { key: "value", title: "now", unit },
    ...ifUsed({ key: "upperBound", title: "at most", unit }),
    ...marginFields(Object.assign({}, ...checks) as Margin, unit).filter(({ margin }) => margin),
    { key: "limit", title: "limit", unit },
  ];
  const hasUnits = checks.some((check) => (check.unit ?? unit) !== unit);
  const isExact = checks.every(({ exact }) => exact);
  const labels = grouping.frames ? grouping.labels : [];
  const related = checks
    .map((check) => ({ ...check, contributors: check.unplaced ?? check.contributors }))
    .filter(({ contributors }) => contributors.length > 0)
    .map((check) => contributorsOf(check, unit, labels));
  return {
    kind: "table",
    name: isFailed ? "failed" : isUndecided ? "undecided" : isUnsure ? "inconclusive" : "passed",
    passed,
    ...(runs && { runs }),
    metric: metric.name,
    unit,
    summary: [{ key: "metric", title: "metric" }],
    columns: [
      { key: "result", title: "result" },
      ...ifUsed({ key: "section", title: "section" }),
      { key: "name", title: "check" },
      ...figures.map((field) => (hasUnits ? { ...field, unitKey: "unit" } : field)),
      ...ifUsed({ key: "runsNeeded", title: "runs needed", unit: "count" }),
    ],
    rows: hasUnits ? checks.map((check) => ({ unit, ...check })) : checks,
    ...(related.length > 0 && { related }),
    origins: isExact ? origins.map((origin) => ({ ...origin, estimated: undefined })) : origins,
    ...(captures && { captures }),
  };
}

function contributorsOf(check: Check, unit: Unit, labels: readonly string[]): Table<Contributor> {
  const { finding, contributors } = check;
  const figures: Field[] =
    contributors[0].delta === undefined
      ? [{ key: "self", title: "self", unit, shareOf: check.upperBound ?? check.value }]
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
      { key: "name", title: check.unplaced ? "unplaced" : "largest contributors" },
    ],
    rows: contributors,
    origins: [],
  };
}
