import type { Metric } from "./origin.js";

/** The metrics of a capture that has followed its tasks while they were suspended. */
export const waitMetrics: Readonly<Record<"wait" | "count" | "background" | "blocked", Metric>> = {
  wait: { name: "wait", unit: "nanoseconds" },
  count: { name: "wait_count", unit: "count" },
  /** What holds nothing up, such as an interval or a server's listening. */
  background: { name: "background_wait", unit: "nanoseconds" },
  /** The time of callbacks that kept an event loop from turning. */
  blocked: { name: "blocked", unit: "nanoseconds" },
};

/** The counter of the nanoseconds whose stacks were not taken, and that went to like waits. */
export const ESTIMATED_WAIT = "wait_estimated_ns";

/** The values of the label `order`. */
export const IN_SERIES = "in series";
export const SIDE_BY_SIDE = "side by side";
/** The values of the label `held_up_by`. */
export const POOL_QUEUE = "thread pool queue";
export const CONNECTION_QUEUE = "connection queue";
export const BLOCKED_LOOP = "blocked event loop";

export function isWaitMetric(metric: unknown): boolean {
  return Object.values(waitMetrics).some(({ name }) => name === metric);
}
