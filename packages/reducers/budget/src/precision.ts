// What a verdict's reader must know about how finely it could judge.
import { formatValue, type Origin, type Spell } from "@profpipe/core";
import { asOption } from "@profpipe/core/internal";
import { type Check, titleOf } from "./check.js";
import type { Run } from "./run.js";

export function precisionNotes(
  checks: readonly Check[],
  run: Run,
  spell: Spell = asOption,
): string[] {
  const decided = checks.filter(({ result }) => result !== "undecided");
  return decided.flatMap((check) =>
    run.runs ? aboutNoise(check) : aboutSampling(check, run, spell),
  );
}

/** How far a figure may move before its verdict does: the growth allowed, or the way to its budget. */
function leewayOf({ value = 0, limit = 0, before = value }: Check): number {
  return Math.abs(limit - before);
}

function aboutNoise(check: Check): string[] {
  const { result, noise = 0, value = 0, limit = Infinity } = check;
  // With no growth allowed, any noise is more than that.
  if (result !== "pass" || value + noise <= limit || noise < leewayOf(check) || !leewayOf(check))
    return [];
  return [
    `The noise of ${titleOf(check)} is too large to rule out that it is over its limit. Make more runs.`,
  ];
}

function aboutSampling(check: Check, { metric, origins }: Run, spell: Spell): string[] {
  const { samplingError: error, value = 0, before = value, contributors } = check;
  if (error === undefined) {
    const isWithin =
      !check.exact &&
      contributors.some(({ delta = Infinity, samplingError = 0 }) => delta <= samplingError);
    return isWithin
      ? [`Sampling alone can explain the growth of some rows. ${advice(origins[0], 4, spell)}`]
      : [];
  }
  if (error === 0) return [];
  const share = before === 0 ? "" : ` (${formatValue(error / Math.abs(before), "ratio")})`;
  const of = `${check.before === undefined ? "" : "the change in "}${titleOf(check)}`;
  const stated = `Sampling error of ${of}: ±${formatValue(error, metric.unit)}${share}.`;
  const leeway = leewayOf(check);
  if (error < leeway) return [stated];
  if (leeway === 0)
    return [`${stated} Sampling alone can fail a check that leaves no room for it.`];
  // The error falls with the root of the number of samples, and should be half the leeway.
  const factor = Math.ceil(((2 * error) / leeway) ** 2);
  const room = check.before === undefined ? "the distance to its budget" : "the growth allowed";
  return [`${stated} That is as large as ${room}. ${advice(origins[0], factor, spell)}`];
}

/** How to get `factor` times as many samples. */
function advice({ period, sampleRate }: Origin, factor: number, spell: Spell): string {
  if (period?.unit === "bytes") {
    const bytes = 2 ** Math.max(0, Math.floor(Math.log2(period.value / factor)));
    return `Record at a finer rate (${spell("sampleBytes", bytes)}), or use ${spell("runs")}.`;
  }
  const rate = period?.unit === "count" ? 1 / period.value : sampleRate;
  if (rate !== undefined) {
    const finer = Math.min(1, Number((rate * factor).toPrecision(2)));
    return `Record at a finer rate (${spell("sampleRate", finer)}), or use ${spell("runs")}.`;
  }
  const times = formatValue(factor, "count");
  return `Take ${times} times as many samples, by a longer run or a finer rate (${spell("frequency")}), or use ${spell("runs")}.`;
}
