// Compares what a capture sampled with what its runtime counted.
import type { Capture, Metric, Origin } from "../events/origin.js";
import { tallyOf, totalsWithSpan } from "../events/tally.js";
import type { Totals } from "../events/totals.js";

/** Weight of the program that has no stack, or only a part of one. */
export interface Rest {
  /** As its row is called: `(other programs)`. */
  readonly name: string;
  readonly weight: number;
}

/** One capture in one metric. Weights are on the report's scale, so `per` has divided them. */
export interface Account {
  readonly source: string;
  /** As the capture states them, and perhaps its `span`. */
  readonly totals: Totals;
  /** Its elapsed time, as it states that or as its samples show. */
  readonly elapsed?: number;
  /** The busy weight of its events, before any filter. */
  readonly sampled: number;
  /** For the bytes of allocations that were sampled at a rate: the variance of `sampled`. */
  readonly variance?: number;
  /** The parts of `sampled` whose stacks are incomplete, each named by its label `unplaced`. */
  readonly unplaced: readonly Rest[];
  /**
   * What no event stands for. With `sampled` they add up to the program's total, so
   * {@link NOT_SAMPLED} is negative where an estimate is too high.
   */
  readonly rests: readonly Rest[];
  /** True when the runtime counted this metric, so that the sum is the program's total. */
  readonly isCounted: boolean;
  /** False when a filter has removed busy weight. Nobody knows how much of a rest it would keep. */
  readonly isWhole: boolean;
}

export const NOT_SAMPLED = "(not sampled)";
export const OTHER_PROGRAMS = "(other programs)";
export const OTHER_THREADS = "(other threads)";
export const OUTSIDE_HEAP = "(outside the JavaScript heap)";
export const PADDING = "(headers and padding)";

/** Equal sums that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-9;

/**
 * @param shown - The capture's origin behind the operators, which may have scaled it.
 * @param kept - The busy weight that they let through.
 */
export function accountOf(capture: Capture, metric: Metric, shown: Origin, kept: number): Account {
  const { source, metrics, per, sampleRate } = capture.origin;
  const tally = tallyOf(capture);
  const totals = totalsWithSpan(capture);
  const rate = sampleRate || 1;
  const isAsRecorded = (shown.sampleRate ?? 1) < 1;
  const divisor = (shown.per?.count ?? 1) / (per?.count ?? 1);
  const scale = 1 / (isAsRecorded ? 1 : rate) / divisor;
  const sumOf = (name: string, sums = tally?.busy): number =>
    sums?.[metrics.findIndex((each) => each.name === name)] ?? 0;

  const sampled = sumOf(metric.name) * scale;
  const rests = isAsRecorded ? undefined : restsOf(totals, metric, (name) => sumOf(name) / rate);
  const elapsed = totals.elapsed ?? totals.span;
  return {
    source,
    totals,
    ...(elapsed !== undefined && { elapsed: elapsed / divisor }),
    sampled,
    ...(rate < 1 &&
      metric.name === "bytes" && {
        variance: (1 - rate) * (tally?.squaredBytes ?? 0) * scale ** 2,
      }),
    unplaced: [...(tally?.unplaced ?? [])]
      .map(([name, sums]) => ({ name, weight: sumOf(metric.name, sums) * scale }))
      .filter(({ weight }) => weight > 0),
    rests: (rests ?? [])
      .map(({ name, weight }) => ({ name, weight: weight / divisor }))
      .filter(({ weight }) => Math.abs(weight) > ROUNDING * sampled),
    isCounted: rests !== undefined,
    isWhole: kept >= sampled - ROUNDING * Math.abs(sampled),
  };
}

/** Undefined where the runtime did not count the metric. */
function restsOf(
  totals: Totals,
  metric: Metric,
  sampled: (metric: string) => number,
): Rest[] | undefined {
  const { allocated, allocations, allocatedExternal = 0, padding = 0 } = totals;
  if (metric.name === "time") return restsOfTime(totals, sampled("time"));
  if (metric.name === "samples" && sampled("time") > 0) {
    const perTime = sampled("samples") / sampled("time");
    const rests = restsOfTime(totals, sampled("time"));
    return rests?.map(({ name, weight }) => ({ name, weight: Math.round(weight * perTime) }));
  }
  if (metric.name === "bytes" && allocated !== undefined) {
    return [
      { name: OUTSIDE_HEAP, weight: allocatedExternal },
      { name: PADDING, weight: padding },
      { name: NOT_SAMPLED, weight: allocated - padding - sampled("bytes") },
    ];
  }
  if (metric.name === "count" && allocations !== undefined) {
    return [{ name: NOT_SAMPLED, weight: allocations - sampled("count") }];
  }
  return undefined;
}

/** A thread that is sampled while it is blocked, or waits for a core, is busy without CPU time. */
function restsOfTime(totals: Totals, busy: number): Rest[] | undefined {
  const { cpu, otherPrograms = 0, otherThreads = 0, runtimeThreads = 0 } = totals;
  if (cpu === undefined) return undefined;
  const sampledThreads = cpu - otherPrograms - otherThreads - runtimeThreads;
  return [
    { name: OTHER_PROGRAMS, weight: otherPrograms },
    { name: OTHER_THREADS, weight: otherThreads },
    { name: NOT_SAMPLED, weight: Math.max(0, sampledThreads - busy) },
  ];
}
