import type { Sample } from "./event.js";

/**
 * How long a span lasts, in nanoseconds, or 0 for a tick. A span is a sample that measures nothing
 * but time, such as a call in a trace. It may be cut at any moment, and a tick may not.
 */
export function durationOf({ origin, values }: Sample): number {
  let duration = 0;
  for (let i = 0; i < values.length; i++) {
    if (origin.metrics[i].unit !== "nanoseconds") return 0;
    duration = Math.max(duration, values[i]);
  }
  return duration * (origin.per?.count ?? 1);
}
