import type { ProfileEvent } from "../events/event.js";
import { valueOf } from "../events/metrics.js";
import type { Metric, Origin } from "../events/origin.js";
import { isWaitMetric } from "../events/waits.js";
import { runtimeOf } from "../plugins/runtime.js";

/** The normal distribution has 95% within this many standard deviations. */
const Z_95 = 1.959964;

/** Half the 95% interval of a weight, or of a difference, given the sum of its entries' `variance`. */
export function samplingErrorOf(variance: number): number {
  return Z_95 * Math.sqrt(variance);
}

/**
 * What each event adds to the variance of a sum, were the same run sampled again: Horvitz and
 * Thompson's estimate for independent samples. It is undefined where the origin states no sampling.
 *
 * @param trustsName - Takes any whole weight that is called `samples` for what it says.
 */
export function varianceOf(
  origin: Origin,
  metric: Metric,
  trustsName: boolean,
): ((event: ProfileEvent) => number) | undefined {
  const known = runtimeOf(origin).varianceIn?.(metric.name);
  if (known) return known;
  const stated = samplingOf(origin, metric);
  if (!stated && !(trustsName && metric.name === "samples")) return undefined;
  const { counted, step = 1, missed = 1 } = stated ?? { counted: "samples" };
  const undivided = origin.per?.count ?? 1;
  return (event) => {
    const samples = (Math.abs(valueOf(event, counted)) * undivided) / step;
    const counts = samples > 0 && (stated || Math.abs(samples - Math.round(samples)) < 1e-6);
    return counts ? (missed * valueOf(event, metric.name) ** 2) / samples : 0;
  };
}

interface Sampling {
  /** The metric of which each sample is worth `step`. */
  readonly counted: string;
  readonly step?: number;
  /** The share of all that happened which was not recorded. */
  readonly missed?: number;
}

function samplingOf(
  { sampleRate = 1, period, metrics }: Origin,
  shown: Metric,
): Sampling | undefined {
  // Waits are timed, and not counted in ticks.
  if (isWaitMetric(shown.name)) return undefined;
  if (sampleRate < 1) return { counted: "count", missed: 1 - sampleRate };
  const has = (wanted: string): boolean => metrics.some(({ name }) => name === wanted);
  // Any weight may be called samples, as that of folded stacks is. Beside a time, they are real ones.
  if (has("samples") && (period || has("time"))) return { counted: "samples" };
  if (!period || period.value <= 1) return undefined;
  const counted = shown.unit === period.unit ? shown.name : period.unit;
  return has(counted) ? { counted, step: period.value, missed: 1 - 1 / period.value } : undefined;
}
