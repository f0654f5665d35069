import { cached, type Origin, type ProfileEvent, valueOf } from "@profpipe/core";

/** Samples that stand for less of their span than this have paused, or miss the waiting. */
const LEAST_COVERED = 0.9;

/** Measures elapsed time by the samples, for a CPU profile that does not state it. */
export class Spans {
  readonly #spans = new Map<Origin, { start: number; end: number; covered: number }>();

  add(event: ProfileEvent): void {
    // A profiler that says what a thread was doing also samples one that waits.
    if (event.kind !== "sample" || event.timestamp === undefined || !event.labels.state) return;
    const { origin, timestamp } = event;
    const span = cached(this.#spans, origin, () => ({ start: Infinity, end: 0, covered: 0 }));
    const time = valueOf(event, "time") * (origin.per?.count ?? 1);
    span.start = Math.min(span.start, timestamp);
    span.end = Math.max(span.end, timestamp + time);
    span.covered += time;
  }

  /** In nanoseconds, or undefined where the samples cannot tell. */
  of(origin: Origin): number | undefined {
    const { start = 0, end = 0, covered = 0 } = this.#spans.get(origin) ?? {};
    return covered > 0 && covered >= LEAST_COVERED * (end - start) ? end - start : undefined;
  }
}
