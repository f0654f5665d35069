import { compareRuns, formatValue, type Margin, samplingErrorOf } from "@profpipe/core";
import type { Check, LeftOut } from "./check.js";
import { type Figure, over, resolutionOf } from "./figure.js";
import type { BaselineRow } from "./rows.js";
import type { Selection } from "./selection.js";
import { withUnplaced } from "./unplaced.js";

export type Judgement = Margin & Pick<Check, "result" | "runsNeeded">;

/** A figure in all its runs, and those of them that count. */
export interface Measured extends Selection {
  readonly figure: Figure;
  /** What to call the run at a position. */
  readonly nameOf: (run: number) => string;
}

export interface Terms {
  isOver(reference: number, value: number): boolean;
  /** True for time. Nothing but the program explains a run with far more bytes or objects. */
  readonly canStall: boolean;
  /** Weight that is not in the figure, and may belong there. */
  readonly unplaced?: readonly BaselineRow[];
  /** How many figures are judged at once. */
  readonly comparisons?: number;
  /** The weight of one sample, if not that of the figure's own. */
  readonly resolution?: number;
}

export interface Outcome {
  readonly judged: Judgement;
  /** The means that were compared. */
  readonly reference: number;
  readonly value: number;
  readonly leftOut: readonly LeftOut[];
  /** A run that was left out, is over the limit, and cannot have stalled. */
  readonly unexplained?: LeftOut;
}

/** A budget, as something to compare with. */
export function exactly(limit: number): Measured {
  return { figure: { self: limit, variance: 0 }, level: [], kept: [], nameOf: String };
}

/** Holds a figure to `reference`, which is its baseline or its budget. */
export function judge(reference: Measured, now: Measured, terms: Terms): Outcome {
  const { canStall, unplaced = [] } = terms;
  const [before, after] = [reference, now].map(({ figure, kept }) => over(figure, kept));
  const judged = compare(before, after, terms);
  const leftOut = [reference, now].flatMap(leftOutOf);
  const outcome = { judged, reference: before.self, value: after.self, leftOut };
  if (judged.result === "fail") return outcome;

  const high = leftOutOf(now).find(({ value }) => terms.isOver(before.self, value));
  // A few stalls cannot make a mean fail. So many high runs are a second mode of the program.
  if (high) {
    const [old, all] = [reference, now].map(({ figure, level }) => over(figure, level));
    const withAll = compare(old, all, terms);
    if (withAll.result === "fail") {
      return { judged: withAll, reference: old.self, value: all.self, leftOut: [] };
    }
  }
  if (unplaced.length > 0) {
    const worst = compare(before, withUnplaced(after, unplaced), terms);
    if (worst.result !== judged.result) {
      return { ...outcome, judged: { ...judged, result: "undecided", runsNeeded: undefined } };
    }
  }
  if (canStall || !high) return outcome;
  return { ...outcome, judged: { ...judged, result: "inconclusive" }, unexplained: high };
}

function leftOutOf({ figure: { runs = [] }, level, kept, nameOf }: Measured): LeftOut[] {
  if (kept.length === level.length) return [];
  return level
    .filter((run) => !kept.includes(run))
    .map((run) => ({ run: nameOf(run), value: runs[run] }));
}

/** Over several runs, a figure fails only if noise cannot explain how far it is from `reference`. */
function compare(reference: Figure, now: Figure, terms: Terms): Judgement {
  const isOver = terms.isOver(reference.self, now.self);
  if (!now.runs) {
    const result = isOver ? "fail" : "pass";
    if (now.variance === undefined) return { result };
    // A saved baseline does not say how it was sampled, so it is taken to be sampled alike.
    const { variance = resolutionOf(now) * Math.abs(reference.self) } = reference;
    return { result, samplingError: samplingErrorOf(variance + now.variance) };
  }
  const { comparisons, resolution = resolutionOf(now) } = terms;
  const options = { comparisons, resolution };
  const comparison = compareRuns(reference.runs ?? [reference.self], now.runs, options);
  const { noise, significant } = comparison;
  if (significant || !isOver) return { result: isOver ? "fail" : "pass", noise, significant };
  const made = Math.min(now.runs.length, reference.runs?.length ?? Infinity);
  const runsNeeded = Math.max(comparison.runsNeeded, made + 1);
  return { result: "inconclusive", noise, significant, runsNeeded };
}

/** Nobody will make more, and the estimate is rough by then. */
const MOST_RUNS = 1000;

/** Ends a finding that is inconclusive. */
export function settling({ runsNeeded }: Pick<Check, "runsNeeded">): string {
  if (runsNeeded === undefined) return "";
  const most = formatValue(MOST_RUNS, "count");
  const runs = runsNeeded > MOST_RUNS ? `more than ${most}` : `about ${runsNeeded}`;
  return `; noise can explain it, and ${runs} runs would settle it`;
}

/** Ends a finding with why it is inconclusive, if it is. */
export function doubts({ judged, unexplained }: Outcome, show: (figure: number) => string): string {
  if (!unexplained) return settling(judged);
  return `; but ${unexplained.run} has ${show(unexplained.value)}, which no stall of the machine explains`;
}

/** ` ±3.00 ms`, to follow a mean. */
export function plusMinus({ noise }: Margin, show: (figure: number) => string): string {
  return noise === undefined ? "" : ` ±${show(noise)}`;
}
