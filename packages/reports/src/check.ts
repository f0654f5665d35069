import {
  encodeText,
  type Exporter,
  ProfpipeError,
  type Reducer,
  type ReducerPlugin,
  type Report,
  type ReportContext,
} from "@profpipe/core";
import { fanOut } from "@profpipe/core/internal";
import {
  type Baseline,
  baseline,
  type BaselineOptions,
  budget,
  type BudgetRule,
  formatVerdict,
  parseBaseline,
  type Verdict,
} from "@profpipe/reducer-budget";
import { first, map, merge, mergeMap, type Observable, of, Subject } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { asksForIdle } from "./filters/where.js";
import { flag, text, type View, viewOptions } from "./options.js";
import { savedBaseline } from "./saved-baseline.js";

interface CheckQuery extends Pick<View, "metric" | "by">, Filters {
  readonly max?: readonly string[];
  /** A saved baseline or a capture, or a list of captures. */
  readonly baseline?: string | readonly string[];
  readonly maxGrowth?: string;
  readonly minDelta?: string;
  readonly eachRow?: boolean;
  readonly runs?: boolean;
  readonly parts?: boolean;
  readonly failInconclusive?: boolean;
  readonly includeIdle?: boolean;
  readonly withBaseline?: boolean;
}

export const check: ReducerPlugin<CheckQuery, Verdict, "check"> = {
  apiVersion: 1,
  name: "check",
  description: "fail a build that is over its budget or has outgrown its baseline",
  details:
    "Holds a capture to budgets or to a baseline. The exit status is 1 if a check fails or a rule " +
    "matches nothing, and 2 if the capture is empty, cut short or otherwise cannot decide. " +
    "A budget of time is for busy time; against a baseline, elapsed time is judged too. " +
    "With --runs, growth fails only if noise cannot explain it; " +
    "otherwise it is inconclusive, which is a warning.",
  examples: [
    ["check heap.json --max 50MiB", "a budget for the total"],
    ["check profile.out --per 600:frame --max 16ms --max physics=4ms", "and one for a function"],
    ["check track.dump --save-baseline alloc.baseline.json", "save a small file to commit"],
    [
      "check track.dump --baseline alloc.baseline.json --max-growth 5% --min-delta 64KiB",
      "fail on growth",
    ],
    [
      "check --runs after/ --baseline before/ --max-growth 5%",
      "fail only on growth that is not noise",
    ],
    [
      "check after.out --baseline before.out --max-growth 10% -o summary.md",
      "a summary for a pull request",
    ],
  ],
  options: {
    max: text(
      "<[pattern=]amount>",
      "a budget for the total, or for the matching rows and what they call",
      { repeatable: true },
    ),
    baseline: { type: "file", description: "compare with a capture, a folder or a saved baseline" },
    maxGrowth: text("<amount>", "how far the total may grow, such as 5% (default: 0%)"),
    minDelta: text("<amount>", "let growth below this pass, such as 64KiB"),
    eachRow: flag("hold each row to --max-growth and --min-delta too"),
    runs: flag("take each file of a folder as one repeat, and allow for noise"),
    parts: flag("add up each side's files as the parts of one run, however many it has"),
    failInconclusive: flag("with --runs: fail on growth that noise can explain too"),
    includeIdle: flag("count the time of idle and sleeping threads too"),
    // For a host that saves it: this run as a baseline, after the verdict if there is one.
    withBaseline: flag(""),
    ...viewOptions({ by: "what makes a row: function, line, file, type, class or a label" }),
  },
  kinds: ["table"],
  verdict: true,
  needs: ({ runs, parts }) => ({ labels: [], apart: runs, oneRun: !runs && !parts }),
  exporter: ({ to }: CheckQuery & { readonly to?: string }) =>
    to === "text" ? LOG_LINES : undefined,
  report(query, context) {
    const { metric, by, runs, estimate, includeIdle = asksForIdle(query) } = query;
    const { filters, spell } = context;
    const measure = { metric, by, includeIdle, runs, estimate, filters, spell };
    return baselineOf(query, measure, context).pipe(
      mergeMap(([earlier, compared]) => {
        const reducers = reducersOf(query, measure, earlier, context);
        const events = context.events({ strict: true, compared });
        return events.pipe(fanOut((shared) => merge(...reducers.map((each) => each(shared)))));
      }),
    );
  },
};

/** The baseline, and whether it was made from captures. An input is read once, as it may be a pipe. */
function baselineOf(
  query: CheckQuery,
  measure: BaselineOptions,
  context: ReportContext,
): Observable<[Baseline | undefined, compared: boolean]> {
  if (query.baseline === undefined) return of([undefined, false]);
  const sources = [query.baseline].flat();
  if (sources.length === 0) throw new ProfpipeError("usage", "the baseline is an empty list");
  const saved = new Subject<[Baseline, boolean]>();
  const importer =
    sources.length === 1
      ? savedBaseline((json, name) => saved.next([parseBaseline(json, name), false]))
      : undefined;
  const measured = context.events({ sources, importer, compared: true }).pipe(
    baseline(measure),
    map((made): [Baseline, boolean] => [made, true]),
  );
  return merge(saved, measured).pipe(first());
}

function reducersOf(
  { max = [], maxGrowth, minDelta, eachRow, parts, failInconclusive, withBaseline }: CheckQuery,
  measure: BaselineOptions,
  earlier: Baseline | undefined,
  { onWarning }: ReportContext,
): Reducer<Report>[] {
  const limits = { maxGrowth, minDelta, eachRow, parts, failInconclusive };
  const hasLimits = max.length > 0 || Boolean(earlier ?? maxGrowth ?? minDelta ?? eachRow);
  const rules = max.map(parseRule);
  return [
    ...(hasLimits || !withBaseline
      ? [budget({ ...measure, ...limits, rules, baseline: earlier, onWarning })]
      : []),
    ...(withBaseline ? [baseline(measure)] : []),
  ];
}

/** An amount has no `=` in it, but a pattern may. */
function parseRule(text: string): BudgetRule {
  const at = text.lastIndexOf("=");
  return at < 0 ? { max: text } : { match: text.slice(0, at), max: text.slice(at + 1) };
}

/** A few lines suit a log better than the tables that `text` would make. */
const LOG_LINES: Exporter<Verdict> = {
  apiVersion: 1,
  name: "text",
  accepts: ["table"],
  forPeople: true,
  export: (verdict) => encodeText([formatVerdict(verdict)]),
};
