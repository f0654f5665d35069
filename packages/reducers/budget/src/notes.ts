// What a verdict's reader must know of what was compared, and what to do about an undecided check.
import { formatValue, type Spell, type Warning } from "@profpipe/core";
import { asOption, NOT_SAMPLED, sumOfTotals } from "@profpipe/core/internal";
import { statesElapsed } from "./account.js";
import type { Baseline } from "./baseline.js";
import { type Check, titleOf } from "./check.js";
import { CALLERS } from "./lost-frames.js";
import { migrationOf } from "./older-baselines.js";
import { partsOf } from "./parts.js";
import { precisionNotes } from "./precision.js";
import type { Run } from "./run.js";

interface NoteOptions {
  readonly baseline?: Baseline;
  readonly parts?: boolean;
  readonly spell?: Spell;
  readonly onWarning?: (warning: Warning) => void;
}

export function notesOn(checks: readonly Check[], run: Run, options: NoteOptions): string[] {
  const notes = [
    ...checks.flatMap((check) => adviceOn(check, options.baseline)),
    ...aboutCount(checks, run),
    ...aboutRuns(run, options),
    ...checks.flatMap((check) => aboutSelection(check, run)),
    ...aboutIdle(checks, run, options.baseline),
    ...(migrationOf(options.baseline)?.notesOn(run, options.onWarning) ?? []),
    ...aboutWaiting(checks, run),
    ...aboutElapsed(checks, run, options.baseline),
    ...precisionNotes(checks, run, options.spell),
    ...run.origins.flatMap((origin) => origin.notes ?? []),
  ];
  return [...new Set(notes)];
}

function adviceOn(check: Check, baseline: Baseline | undefined): string[] {
  const { result, unplaced, name, before } = check;
  if (result !== "undecided") return [];
  if (!unplaced) return ["Add a run to the baseline, or pick its runs on one side of the step."];
  const isGrowth = before !== undefined || name === "each row";
  if (
    isGrowth &&
    !baseline?.sections.some(
      ({ account }) => account?.counted ?? account?.unplaced ?? account?.dropped,
    )
  ) {
    return ["The baseline does not say what its own samples missed. Record it and save it again."];
  }
  if (unplaced.some((each) => each.name === CALLERS)) {
    return [
      "What an inlined function allocates is charged to its callers. Give them one budget with it.",
    ];
  }
  const isSparse = unplaced.some((each) => each.name === NOT_SAMPLED);
  const advice = "check the total without filters, or raise the limit to allow for that weight.";
  return [`To get a verdict, ${isSparse ? "record at a finer rate, " : ""}${advice}`];
}

function aboutCount(checks: readonly Check[], { origins }: Run): string[] {
  const exact = checks.filter((check) => check.exact);
  const hasRows =
    exact.length < checks.length || exact.some((each) => each.contributors.length > 0);
  return exact.length > 0 && hasRows && origins.some(({ estimated }) => estimated)
    ? ["The total is the runtime's own count. Its rows are scaled up from a sample."]
    : [];
}

function aboutRuns(run: Run, { baseline, parts, spell = asOption }: NoteOptions): string[] {
  const against = baseline?.runs ? `, against the mean of the baseline's ${baseline.runs}` : "";
  if (run.runs) return [`The mean of ${run.runs} runs${against}. Each ± is a 95% interval.`];
  if (against)
    return [`One run${against}. To allow for noise, record several and give ${spell("runs")}.`];
  return baseline && partsOf(run) > 1 && !parts
    ? [`The captures are added up. If they are repeats, give ${spell("runs")}.`]
    : [];
}

function aboutSelection(check: Check, { metric }: Run): string[] {
  const { level, leftOut = [], unit = metric.unit, name } = check;
  const title = name === "each row" ? "some rows" : titleOf(check);
  const runs = leftOut.map(({ run, value }) => `${run} (${formatValue(value, unit)})`);
  return [
    level &&
      `The baseline has a step in ${title}, so only its runs ${level.first} to ${level.last} count.`,
    runs.length > 0 && `Left out of ${title} as outlying: ${runs.join(", ")}.`,
  ].filter((note) => typeof note === "string");
}

function aboutIdle(checks: readonly Check[], run: Run, baseline: Baseline | undefined): string[] {
  const hasBudget = checks.some(({ before, name }) => before === undefined && name !== "each row");
  const isBusyOnly = hasBudget ? run.idle === "excluded" : baseline?.idle === "excluded";
  if (!isBusyOnly || run.idleWeight === 0) return [];
  const idle = formatValue(run.idleWeight, run.metric.unit);
  const where = checks.some(({ name }) => name === "elapsed") ? " in the total" : "";
  return [`Only busy time counts${where}. Left out as idle: ${idle}.`];
}

/** Busy time beyond the CPU time by this factor is more than sampling explains. */
const WAITED = 1.25;

function aboutWaiting(checks: readonly Check[], { metric, sections }: Run): string[] {
  const accounts = sections.flatMap((section) => section.accounts ?? []);
  const { cpu } = sumOfTotals(accounts.map(({ totals }) => totals));
  if (metric.name !== "time" || !cpu || checks.every(({ result }) => result === "pass")) return [];
  const per = sections[0].origins.at(0)?.per?.count ?? 1;
  const busy = accounts.reduce((sum, { sampled }) => sum + sampled * per, 0);
  const share = formatValue(cpu / busy, "ratio");
  return busy > WAITED * cpu
    ? [
        `The CPU time is only ${share} of the busy time. For the rest, the program was blocked or waited for a core.`,
      ]
    : [];
}

function aboutElapsed(
  checks: readonly Check[],
  run: Run,
  baseline: Baseline | undefined,
): string[] {
  if (baseline?.idle !== "excluded" || checks.some(({ name }) => name === "elapsed")) return [];
  if (run.idleWeight === 0 && !run.sections.some(statesElapsed)) return [];
  return run.sections.some(({ account }) => account.elapsed)
    ? ["Elapsed time is not judged, since the baseline lacks it. Record it and save it again."]
    : ["Elapsed time is not judged, since it is not known for what was measured."];
}
