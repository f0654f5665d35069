import { encodeText, type Exporter, type Warning, write } from "@profpipe/core";
import {
  type Baseline,
  baseline,
  baselineFile,
  budget,
  formatVerdict,
  type BaselineOptions,
  type BudgetRule,
  type Verdict,
} from "@profpipe/reducer-budget";
import { connect, forkJoin, lastValueFrom, of } from "rxjs";
import type { CommandDefinition, ExitStatus } from "../command.js";
import type { Flags } from "../flags/flags.js";
import { collect, refuseRepeats } from "../flags/parse.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit, exporterOf } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { claimInput, open } from "../pipeline/open.js";
import { sharedWarnings } from "../pipeline/shared-warnings.js";
import type { Session } from "../session.js";
import { interruptibly } from "../terminal/interrupt.js";
import { checkReplaceable, describeFilters, openBaseline } from "./check-baseline.js";

export interface CheckFlags extends Flags {
  readonly max?: readonly string[];
  readonly baseline?: string;
  readonly maxGrowth?: string;
  readonly minDelta?: string;
  readonly eachRow?: boolean;
  readonly includeIdle?: boolean;
  readonly saveBaseline?: string;
  readonly warnOnly?: boolean;
}

const FAILED = 1;

/** The flags of one value that decide a verdict. A second one must not silently replace the first. */
const DECISIVE = [
  "baseline",
  "max-growth",
  "min-delta",
  "save-baseline",
  "metric",
  "section",
  "per",
  "own",
];

export const command: CommandDefinition<CheckFlags> = {
  arguments: "<file...>",
  description:
    "Holds a capture to budgets or to a baseline. The exit status is 1 if a check fails or a rule " +
    "matches nothing, and 2 if the capture is empty, cut short or otherwise unusable. " +
    "Of time, only busy time counts.",
  examples: [
    ["check heap.json --max 50MiB", "a budget for the total"],
    ["check profile.out --per 600:frame --max 16ms --max physics=4ms", "and one for a function"],
    ["check track.dump --save-baseline alloc.baseline.json", "save a small file to commit"],
    [
      "check track.dump --baseline alloc.baseline.json --max-growth 5% --min-delta 64KiB",
      "fail on growth",
    ],
    [
      "check after.out --baseline before.out --max-growth 10% -o summary.md",
      "a summary for a pull request",
    ],
  ],
  addFlags(command, plugins) {
    command
      .optionsGroup("Checks:")
      .option(
        "--max <[pattern=]amount>",
        "a budget for the total, or for the matching rows and what they call",
        collect,
      )
      .option("--baseline <file>", "compare with a capture, or with a saved baseline")
      .option("--max-growth <amount>", "how far the total may grow, such as 5% (default: 0%)")
      .option("--min-delta <amount>", "let growth below this pass, such as 64KiB")
      .option("--each-row", "hold each row to --max-growth and --min-delta too")
      .option("--include-idle", "count the time of idle and sleeping threads too")
      .option("--save-baseline <file>", "save this run as a baseline, unless a check fails")
      .option("--warn-only", "report what is over its limit, but exit with 0");
    addViewFlags(command, { by: "what makes a row: function, line, file, type, class or a label" });
    addFilterFlags(command);
    addOutputFlags(command, plugins, ["table"]);
    addInputFlags(command, plugins);
    refuseRepeats(command, DECISIVE);
  },
  async run(session, files) {
    const { flags } = session;
    const { max = [], maxGrowth, minDelta, eachRow, saveBaseline } = flags;
    const exporter = exporterOf(session);
    if (saveBaseline !== undefined) await checkReplaceable(saveBaseline);
    const events = open(session, files);
    const { earlier, onWarning } = await loadBaseline(session);
    const measure = measureOf(flags, events);
    const limits = { rules: max.map(parseRule), baseline: earlier, maxGrowth, minDelta, eachRow };
    const onlySaves =
      saveBaseline !== undefined &&
      max.length === 0 &&
      !(earlier ?? maxGrowth ?? minDelta ?? eachRow);
    const judge = onlySaves
      ? undefined
      : budget({ ...measure, ...limits, onWarning: session.warn });

    const [verdict, current] = await lastValueFrom(
      events.pipe(
        filters(session, { onWarning, strict: true }),
        connect((shared) =>
          forkJoin([
            judge ? shared.pipe(judge) : of(undefined),
            saveBaseline === undefined ? of(undefined) : shared.pipe(baseline(measure)),
          ]),
        ),
      ),
    );
    if (saveBaseline !== undefined && current) await save(session, current, saveBaseline, verdict);
    if (!verdict) return;
    session.inputs.push(...[flags.baseline ?? [], saveBaseline ?? []].flat());
    await report(session, verdict, exporter);
    return statusOf(session, verdict);
  },
};

function measureOf(flags: CheckFlags, from: BaselineOptions["from"]): BaselineOptions {
  const { metric, by, where = [] } = flags;
  // Whoever picks an idle state by name means it to count.
  const includeIdle =
    flags.includeIdle ?? where.some((each) => /^state=(idle|sleeping)$/.test(each));
  return { metric, by, includeIdle, filters: describeFilters(flags), from };
}

/** An amount has no `=` in it, but a pattern may. */
function parseRule(text: string): BudgetRule {
  const at = text.lastIndexOf("=");
  return at < 0 ? { max: text } : { match: text.slice(0, at), max: text.slice(at + 1) };
}

/** The baseline, if there is one, and where the warnings of this run's filters go. */
async function loadBaseline(
  session: Session<CheckFlags>,
): Promise<{ earlier?: Baseline; onWarning?: (warning: Warning) => void }> {
  const path = session.flags.baseline;
  if (path === undefined) return {};
  if (path === "-") claimInput(session, path);
  const found = await openBaseline(path);
  if (typeof found !== "string" && "kind" in found) return { earlier: found };
  const { onBefore, onAfter } = sharedWarnings(session);
  const events = open(session, [found]);
  const filtered = events.pipe(filters(session, { onWarning: onBefore }));
  const earlier = await lastValueFrom(filtered.pipe(baseline(measureOf(session.flags, events))));
  return { earlier, onWarning: onAfter };
}

async function save(
  session: Session,
  current: Baseline,
  path: string,
  verdict?: Verdict,
): Promise<void> {
  if (verdict?.passed === false) return session.tell(`A check failed, so ${path} was not written.`);
  const { inputs } = session;
  await interruptibly((signal) => write(current, baselineFile(), path, { inputs, signal }));
  session.tell(`Saved the baseline ${path}.`);
}

/** A few lines suit a log better than the tables that `text` would make. */
const LOG_LINES: Exporter<Verdict> = {
  apiVersion: 1,
  name: "text",
  accepts: ["table"],
  export: (verdict) => encodeText([formatVerdict(verdict)]),
};

async function report(session: Session, verdict: Verdict, exporter: Exporter): Promise<void> {
  await emit(session, verdict, exporter.name === "text" ? LOG_LINES : exporter);
  const { output = "-" } = session.flags;
  // The log should say why the build failed, wherever the report went.
  if (!verdict.passed && (output !== "-" || exporter.name === "markdown")) {
    formatVerdict(verdict)
      .trimEnd()
      .split("\n")
      .forEach((line) => session.tell(line));
  }
}

function statusOf(session: Session<CheckFlags>, { passed, rows }: Verdict): ExitStatus {
  if (passed) return 0;
  if (!session.flags.warnOnly) return FAILED;
  const isExcused = rows.every(({ result }) => result !== "unmatched");
  const message = isExcused
    ? "a check failed, which --warn-only lets pass"
    : "--warn-only does not excuse a check that found nothing to measure";
  session.warn({ code: "budget", message });
  return isExcused ? 0 : FAILED;
}
