import { compareRuns, formatValue, type Margin, samplingErrorOf } from "@profpipe/core";
import type { RunsCheck } from "./check.js";
import type { Figure } from "./rows.js";

export type Judgement = Margin & Pick<RunsCheck, "result" | "runsNeeded">;

/**
 * The result for a figure that is or is not over its limit. Over several runs it fails only if noise
 * cannot explain how far it is from `reference`, which is its baseline or its budget.
 *
 * @param comparisons - How many figures are judged at once.
 */
export function judge(isOver: boolean, reference: Figure, now: Figure, comparisons = 1): Judgement {
  if (!now.runs) {
    const result = isOver ? "fail" : "pass";
    if (now.variance === undefined) return { result };
    // A saved baseline does not say how it was sampled, so it is taken to be sampled alike.
    const { variance = resolutionOf(now) * Math.abs(reference.self) } = reference;
    return { result, samplingError: samplingErrorOf(variance + now.variance) };
  }
  const options = { comparisons, resolution: resolutionOf(now) };
  const comparison = compareRuns(reference.runs ?? [reference.self], now.runs, options);
  const { noise, significant } = comparison;
  if (significant || !isOver) return { result: isOver ? "fail" : "pass", noise, significant };
  const made = Math.min(now.runs.length, reference.runs?.length ?? Infinity);
  const runsNeeded = Math.max(comparison.runsNeeded, made + 1);
  return { result: "inconclusive", noise, significant, runsNeeded };
}

/** The weight of one sample. */
function resolutionOf({ self, variance = 0 }: Figure): number {
  return self === 0 ? 0 : variance / Math.abs(self);
}

/** Nobody will make more, and the estimate is rough by then. */
const MOST_RUNS = 1000;

/** Ends a finding that is inconclusive. */
export function settling({ runsNeeded }: Pick<RunsCheck, "runsNeeded">): string {
  if (runsNeeded === undefined) return "";
  const most = formatValue(MOST_RUNS, "count");
  const runs = runsNeeded > MOST_RUNS ? `more than ${most}` : `about ${runsNeeded}`;
  return `; noise can explain it, and ${runs} runs would settle it`;
}

/** ` ±3.00 ms`, to follow a mean. */
export function plusMinus({ noise }: Margin, show: (figure: number) => string): string {
  return noise === undefined ? "" : ` ±${show(noise)}`;
}
