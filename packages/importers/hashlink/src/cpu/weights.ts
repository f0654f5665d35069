import type { Recording } from "./records.js";

/** A gap counts as a pause when it is longer than a second, and than this many usual gaps. */
const PAUSE_FACTOR = 100;
const SECOND = 1e9;

/** Nanoseconds, one entry for each sample. */
export interface Timing {
  readonly timestamps: Float64Array;
  readonly weights: Float64Array;
  /** The time in gaps that were taken for pauses, on the thread that has most of it. */
  readonly paused: number;
}

/**
 * Weighs each sample by the time since its thread's previous one, because the real rate is well
 * below the requested one. A thread's first sample, and the first after a pause, get one period.
 */
export function weigh({ seconds, threadIds }: Recording, period: number | undefined): Timing {
  const threads = threadIds.view();
  const start = seconds.view().reduce((a, b) => Math.min(a, b), Infinity);
  // Seconds since 1970 in a double have nothing but noise below the microsecond.
  const timestamps = seconds.view().map((time) => Math.round((time - start) * 1e6) * 1e3);

  const latest = new Map<number, number>();
  const gaps = timestamps.map((time, i) => {
    const previous = latest.get(threads[i]);
    // The wall clock can be set back. That is no time, and the next gap counts from there.
    latest.set(threads[i], time);
    return previous === undefined ? NaN : Math.max(0, time - previous);
  });

  const sorted = gaps.filter((gap) => gap >= 0).sort();
  const usual = sorted.at((sorted.length - 1) >> 1) ?? 0;
  const longest = Math.max(SECOND, usual * PAUSE_FACTOR);
  const pauses = new Map<number, number>();
  const weights = gaps.map((gap, i) => {
    if (gap <= longest) return gap;
    if (gap > longest) pauses.set(threads[i], (pauses.get(threads[i]) ?? 0) + gap);
    return period ?? usual;
  });
  return { timestamps, weights, paused: [...pauses.values()].reduce((a, b) => Math.max(a, b), 0) };
}
