import {
  encodeText,
  type Exporter,
  ProfpipeError,
  type QueryOption,
  type Reducer,
  type ReducerPlugin,
  type Report,
  type ReportContext,
} from "@profpipe/core";
import { type Preset, viewOptions } from "@profpipe/preset";
import {
  baseline,
  baselineFile,
  budget,
  type BudgetRule,
  formatVerdict,
  type RunsCheck,
  type Verdict,
} from "@profpipe/reducer-budget";
import { connect, defer, lastValueFrom, merge, mergeAll, type Observable, toArray } from "rxjs";
import { type CommandDefinition, type ExitStatus, UNUSABLE } from "../command.js";
import { emit } from "../emit.js";
import type { Session } from "../session.js";
import { writeInterruptibly } from "../terminal/interrupt.js";
import { checkReplaceable, openBaseline } from "./check-baseline.js";
import { reportCommand, type ReportFlags } from "./report.js";

type CheckFlags = ReportFlags & {
  readonly max?: readonly string[];
  readonly baseline?: string;
  readonly maxGrowth?: string;
  readonly minDelta?: string;
  readonly eachRow?: boolean;
  readonly runs?: boolean;
  readonly parts?: boolean;
  readonly estimate?: boolean;
  readonly failInconclusive?: boolean;
  readonly includeIdle?: boolean;
  readonly saveBaseline?: string;
  readonly warnOnly?: boolean;
  readonly metric?: string;
  readonly by?: readonly string[];
  readonly where?: readonly string[];
};

const FAILED = 1;

/** The flags of one value that decide a verdict. A second one must not silently replace the first. */
const DECISIVE =
  "baseline max-growth min-delta save-baseline metric section per own from until".split(" ");

/** Gives a verdict, a baseline to save, or both. It is here because it works with files. */
export const check: ReducerPlugin<CheckFlags> = {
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
    max: {
      type: "string",
      argument: "<[pattern=]amount>",
      repeatable: true,
      description: "a budget for the total, or for the matching rows and what they call",
    },
    baseline: { type: "file", description: "compare with a capture, a folder or a saved baseline" },
    maxGrowth: text("<amount>", "how far the total may grow, such as 5% (default: 0%)"),
    minDelta: text("<amount>", "let growth below this pass, such as 64KiB"),
    eachRow: { type: "flag", description: "hold each row to --max-growth and --min-delta too" },
    runs: {
      type: "flag",
      description: "take each file of a folder as one repeat, and allow for noise",
    },
    parts: {
      type: "flag",
      description: "add up each side's files as the parts of one run, however many it has",
    },
    failInconclusive: {
      type: "flag",
      description: "with --runs: fail on growth that noise can explain too",
    },
    includeIdle: { type: "flag", description: "count the time of idle and sleeping threads too" },
    saveBaseline: text("<file>", "save this run as a baseline, unless a check fails"),
    warnOnly: { type: "flag", description: "report what is over its limit, but exit with 0" },
    ...viewOptions({ by: "what makes a row: function, line, file, type, class or a label" }),
  },
  kinds: ["table"],
  report: (flags, context) => defer(() => judge(flags, context)).pipe(mergeAll()),
};

function text(argument: string, description: string): QueryOption {
  return { type: "string", argument, description };
}

async function judge(flags: CheckFlags, context: ReportContext): Promise<Observable<Report>> {
  const { metric, by, where = [], max = [], maxGrowth, minDelta, eachRow } = flags;
  const { runs, parts, estimate, failInconclusive } = flags;
  // Whoever picks an idle state by name means it to count.
  const { includeIdle = where.some((each) => /^state=(idle|sleeping)$/.test(each)) } = flags;
  const measure = { metric, by, includeIdle, runs, estimate, filters: context.filters };

  const { saved, captures } =
    flags.baseline === undefined ? {} : await openBaseline(flags.baseline);
  const before = captures && context.events({ sources: captures, compared: true });
  const earlier = before
    ? await lastValueFrom(baseline({ ...measure, from: before })(before))
    : saved;

  const from = context.events({ strict: true, compared: before !== undefined });
  const limits = {
    rules: max.map(parseRule),
    baseline: earlier,
    maxGrowth,
    minDelta,
    eachRow,
    parts,
    failInconclusive,
  };
  const saves = flags.saveBaseline !== undefined;
  const onlySaves = saves && max.length === 0 && !(earlier ?? maxGrowth ?? minDelta ?? eachRow);
  const reducers: Reducer<Report>[] = [
    ...(onlySaves ? [] : [budget({ ...measure, ...limits, onWarning: context.onWarning, from })]),
    ...(saves ? [baseline({ ...measure, from })] : []),
  ];
  return from.pipe(connect((events) => merge(...reducers.map((reducer) => reducer(events)))));
}

export function checkCommand(reducer: ReducerPlugin, preset: Preset): CommandDefinition {
  const definition = reportCommand(reducer, preset, finish);
  return {
    ...definition,
    addFlags(command, plugins) {
      definition.addFlags(command, plugins);
      for (const flag of DECISIVE) {
        const values = new Set<unknown>();
        command.on(`option:${flag}`, (value) => {
          if (values.add(value).size === 1) return;
          throw new ProfpipeError("usage", `--${flag} is given twice, and takes one value`);
        });
      }
    },
  };
}

/** An amount has no `=` in it, but a pattern may. */
function parseRule(text: string): BudgetRule {
  const at = text.lastIndexOf("=");
  return at < 0 ? { max: text } : { match: text.slice(0, at), max: text.slice(at + 1) };
}

/** A few lines suit a log better than the tables that `text` would make. */
const LOG_LINES: Exporter<Verdict<RunsCheck>> = {
  apiVersion: 1,
  name: "text",
  accepts: ["table"],
  export: (verdict) => encodeText([formatVerdict(verdict)]),
};

async function finish(
  session: Session<CheckFlags>,
  reports: Observable<Report>,
  exporter: Exporter,
): Promise<ExitStatus> {
  const { saveBaseline, output = "-" } = session.flags;
  if (saveBaseline !== undefined) await checkReplaceable(saveBaseline);
  const results = await lastValueFrom(reports.pipe(toArray()));
  const verdict = results.find((report): report is Verdict<RunsCheck> => report.kind === "table");
  const current = results.find(({ kind }) => kind === "sections");
  if (saveBaseline !== undefined && current) {
    // A baseline may replace the one that it was compared with.
    const inputs = session.inputs.filter((input) => input !== session.flags.baseline);
    session.inputs.push(saveBaseline);
    if (verdict?.passed === false) {
      session.tell(`A check failed, so ${saveBaseline} was not written.`);
    } else {
      await writeInterruptibly(current, baselineFile(), saveBaseline, { inputs });
      session.tell(`Saved the baseline ${saveBaseline}.`);
    }
  }
  if (!verdict) return 0;

  await emit(session, verdict, exporter.name === "text" ? LOG_LINES : exporter);
  // The log should say why the build failed, wherever the report went.
  if (!verdict.passed && (output !== "-" || exporter.name === "markdown")) {
    for (const line of formatVerdict(verdict).trimEnd().split("\n")) session.tell(line);
  }
  return statusOf(session, verdict);
}

function statusOf(session: Session<CheckFlags>, { passed, rows }: Verdict<RunsCheck>): ExitStatus {
  if (passed) return 0;
  const { warnOnly } = session.flags;
  const has = (wanted: RunsCheck["result"]): boolean =>
    rows.some(({ result }) => result === wanted);
  const undecided = rows.filter(({ result }) => result === "undecided");
  if (undecided.length > 0 && (warnOnly || !has("fail"))) {
    for (const { name, finding } of undecided) session.tell(`cannot be judged: ${name} ${finding}`);
    return UNUSABLE;
  }
  if (!warnOnly) return FAILED;
  const message = has("unmatched")
    ? "--warn-only does not excuse a check that found nothing to measure"
    : "a check failed, which --warn-only lets pass";
  session.warn({ code: "budget", message });
  return has("unmatched") ? FAILED : 0;
}
