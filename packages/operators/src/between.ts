import { durationOf, formatValue, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { defer, filter, map, type MonoTypeOperatorFunction, pipe } from "rxjs";
import { type OperatorOptions, warnUnlessFound } from "./warn.js";

/** Nanoseconds from the start of a capture. */
export interface TimeRange {
  readonly from?: number;
  /** The first moment that is left out. */
  readonly until?: number;
}

/**
 * Keeps the samples of a stretch of time. A tick counts where it was taken, and a span that crosses
 * an end is cut there, so adjoining stretches add up. An event without a time is an error.
 *
 * @example
 * ```ts
 * samples.pipe(between({ from: 1.2e9, until: 1.6e9 }));
 * ```
 */
export function between<E extends ProfileEvent>(
  { from = -Infinity, until = Infinity }: TimeRange,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  const time = (offset: number): string => formatValue(offset, "nanoseconds");
  if (!(Math.max(from, 0) < until)) {
    throw new ProfpipeError("usage", `a stretch of time cannot end at ${time(until)}`, {
      hint: "Its end must come after its start; both count from the start of the capture.",
    });
  }
  return (source) =>
    defer(() => {
      let last = 0;
      function cut(event: E): E | undefined {
        if (event.kind !== "sample" || event.timestamp === undefined) throw noTimes(event);
        const start = event.timestamp;
        const duration = durationOf(event);
        last = Math.max(last, start + duration);
        if (start >= from && start < until && start + duration <= until) return event;
        const timestamp = Math.max(start, from);
        const kept = Math.min(start + duration, until) - timestamp;
        if (kept <= 0) return undefined;
        return {
          ...event,
          timestamp,
          values: event.values.map((value) => (value / duration) * kept),
        };
      }
      const message = (): string =>
        `no sample is in that stretch of time; the last is at ${time(last)}.`;
      const keep = (found: () => void): MonoTypeOperatorFunction<E> =>
        pipe(
          map(cut),
          filter((event): event is E => event !== undefined && (found(), true)),
        );
      return source.pipe(warnUnlessFound(options, message, keep));
    });
}

function noTimes({ origin }: ProfileEvent): ProfpipeError {
  return new ProfpipeError(
    "usage",
    `this ${origin.format} capture has no times, so no stretch can be picked`,
    {
      source: origin.source,
      hint: "CPU profiles of V8 and HashLink have times, as do speedscope's timelines.",
    },
  );
}
