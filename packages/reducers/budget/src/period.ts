// A count of samples means something only beside the distance between them.
import { formatValue, ProfpipeError, type Unit } from "@profpipe/core";
import type { Run } from "./run.js";

/** The distance from one sample to the next. */
export interface Period {
  readonly value: number;
  readonly unit: Unit;
  /** Set where the capture states none, and this is its time over its samples. */
  readonly measured?: true;
}

const STATED_TOLERANCE = 1.05;
/** A timer falls behind on a busy machine. */
const MEASURED_TOLERANCE = 1.5;

export function areAlike(a: Period, b: Period): boolean {
  const tolerance = a.measured || b.measured ? MEASURED_TOLERANCE : STATED_TOLERANCE;
  return a.unit === b.unit && Math.max(a.value / b.value, b.value / a.value) <= tolerance;
}

/** Undefined unless the metric counts samples. Captures whose periods differ are an error. */
export function periodOf({ metric, origins, withIdle }: Run): Period | undefined {
  const [time, samples, weight] = ["time", "samples", metric.name].map((wanted) => {
    const [{ metrics, entries }] = withIdle;
    const column = metrics.findIndex(({ name }) => name === wanted);
    return entries.reduce((sum, { values }) => sum + (values[column] ?? 0), 0);
  });
  // Without their periods, perf's samples are counted under the name of their event.
  if (metric.unit !== "count" || samples === 0 || weight !== samples) return undefined;
  const stated = origins.flatMap(({ source, period }) => (period ? [{ source, period }] : []));
  const other = stated.find(({ period }) => !areAlike(period, stated[0].period));
  if (other) {
    const [a, b] = [stated[0], other].map(
      ({ source, period }) => `${source} every ${formatValue(period.value, period.unit)}`,
    );
    throw new ProfpipeError("incompatible", `the rates of sampling differ: ${a}, ${b}`, {
      hint: "Record them at one rate, or compare a metric of time.",
    });
  }
  if (stated.length > 0) return stated[0].period;
  const value = Math.round(time / samples);
  return value > 0 ? { value, unit: "nanoseconds", measured: true } : undefined;
}
