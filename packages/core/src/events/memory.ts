// What memory does over time, in the words that all reports use.
import type { Metric } from "./origin.js";

/** The metrics of gauges. Only `live_bytes` is one of events too. */
export const GAUGE_METRICS: readonly Metric[] = ["rss", "heap", "external", "live_bytes"].map(
  (name) => ({ name, unit: "bytes" }),
);

export const STEADY_LEAK = "steady leak";
export const PEAK = "peak";
export const CHURN = "churn";
export const OUTSIDE = "outside the heap";

export interface MemoryPattern {
  /** `steady leak`, `peak`, `churn` or `outside the heap`. */
  readonly kind: string;
  readonly text: string;
}

/** True if far more was allocated than was ever in use. */
export function isChurn(allocated: number, mostInUse: number): boolean {
  return allocated >= Math.max(10 * mostInUse, 2 ** 20);
}

export function describePatterns(patterns: readonly MemoryPattern[]): string[] {
  const texts = patterns.map(({ text }) => text);
  return texts.length > 0 ? [`Memory shows ${new Intl.ListFormat("en").format(texts)}.`] : [];
}
