import {
  formatValue,
  perStack,
  type ProfileEvent,
  ProfpipeError,
  type Runtime,
  runtimeOf,
  type Stack,
  withFields,
} from "@profpipe/core";
import { cached, durationOf } from "@profpipe/core/internal";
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
 * A line that V8 may have counted at another time becomes unknown; put this before other operators.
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
    throw new ProfpipeError(
      "usage",
      `a stretch of time cannot go from ${time(Math.max(from, 0))} until ${time(until)}`,
      {
        hint: "Its end must come after its start; both count from the start of the capture.",
      },
    );
  }
  return (source) =>
    defer(() => {
      let last = 0;
      function cut(event: E): E | undefined {
        if (event.kind === "heap-object" || event.timestamp === undefined) throw noTimes(event);
        const start = event.timestamp;
        const duration = event.kind === "sample" ? durationOf(event) : 0;
        last = Math.max(last, start + duration);
        if (start >= from && start < until && start + duration <= until) return event;
        const timestamp = Math.max(start, from);
        const kept = Math.min(start + duration, until) - timestamp;
        if (kept <= 0 || event.kind !== "sample") return undefined;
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
          withoutGuessedLines(from, until),
        );
      return source.pipe(warnUnlessFound(options, message, keep));
    });
}

type KnowsLine = NonNullable<Runtime["knowsLine"]>;

function withoutGuessedLines<E extends ProfileEvent>(
  from: number,
  until: number,
): MonoTypeOperatorFunction<E> {
  const rewrites = new Map<KnowsLine, (stack: Stack) => Stack>();
  const createRewrite = (knowsLine: KnowsLine): ((stack: Stack) => Stack) =>
    perStack((stack) => {
      if (stack === null || stack.frame.line < 1 || knowsLine(stack, from, until)) return stack;
      const { frame, parent } = stack;
      return frame.table.push(parent, frame.table.frame({ ...frame, line: 0 }));
    });
  return map((event) => {
    const { knowsLine } = runtimeOf(event.origin);
    const stack = knowsLine ? cached(rewrites, knowsLine, createRewrite)(event.stack) : event.stack;
    return stack === event.stack ? event : withFields(event, stack);
  });
}

function noTimes({ origin }: ProfileEvent): ProfpipeError {
  return new ProfpipeError(
    "usage",
    `this ${origin.format} capture has no times, so no stretch can be picked`,
    {
      source: origin.source,
      hint: origin.labels
        ? "A store keeps sums, without their times. Select captures with since= and until= in its address."
        : "CPU profiles of V8 and HashLink have times, as do speedscope's timelines.",
    },
  );
}
