import { ProfpipeError } from "../errors.js";
import type { ProfileEvent } from "./event.js";
import type { Metric, Origin } from "./origin.js";

/** The common metrics, for importers to declare. */
export const metrics: Readonly<
  Record<"time" | "samples" | "bytes" | "count" | "liveBytes" | "liveCount", Metric>
> = {
  time: { name: "time", unit: "nanoseconds" },
  samples: { name: "samples", unit: "count" },
  bytes: { name: "bytes", unit: "bytes" },
  count: { name: "count", unit: "count" },
  liveBytes: { name: "live_bytes", unit: "bytes" },
  liveCount: { name: "live_count", unit: "count" },
};

/**
 * Any event's value for a metric, or 0 if it has none. A free is worth 0 in `bytes` and `count`,
 * and is negative in `live_bytes` and `live_count`.
 */
export function valueOf(event: ProfileEvent, metric: string): number {
  if (event.kind === "sample") {
    const declared = event.origin.metrics;
    for (let i = 0; i < declared.length; i++) {
      if (declared[i].name === metric) return event.values[i];
    }
    return 0;
  }
  const freed = event.kind === "allocation" && event.action === "free";
  switch (metric) {
    case "bytes":
      return freed ? 0 : event.bytes;
    case "count":
      return freed ? 0 : event.count;
    case "live_bytes":
      return freed ? -event.bytes : event.bytes;
    case "live_count":
      return freed ? -event.count : event.count;
    default:
      return 0;
  }
}

/** True for time, and for the samples of a CPU profiler. */
export function isTime({ name, unit }: Metric): boolean {
  return unit === "nanoseconds" || name === "samples";
}

/** The metric of that name, or the origin's default. Throws an error that lists the choices. */
export function metricOf(origin: Origin, name: string = origin.defaultMetric): Metric {
  const metric = origin.metrics.find((candidate) => candidate.name === name);
  if (metric) return metric;
  throw new ProfpipeError("usage", `there is no metric "${name}"`, {
    source: origin.source,
    hint: `Choose from: ${origin.metrics.map((known) => known.name).join(", ")}.`,
  });
}
