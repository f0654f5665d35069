import { type Origin, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { defer, map, type MonoTypeOperatorFunction, tap } from "rxjs";
import type { OperatorOptions } from "./warn.js";

/**
 * Divides every value by `count`, and marks the origin, so that reports say so:
 * `per(600, "frame")` gives the cost of one frame in a run of 600.
 */
export function per<E extends ProfileEvent>(
  count: number,
  name: string,
): MonoTypeOperatorFunction<E> {
  if (!(count > 0 && Number.isFinite(count))) {
    throw new ProfpipeError("usage", `per needs a count above 0, not ${count}`);
  }
  return divide((origin) => {
    const { per: earlier } = origin;
    const both = earlier && { count: earlier.count * count, name: `${earlier.name} per ${name}` };
    return { origin: { ...origin, per: both ?? { count, name } }, divisor: count };
  });
}

/**
 * Scales sampled values up by the origin's sample rate, and marks them as an estimate. It suits
 * counts of common things; a rare large object is either missed or counted many times over.
 */
export function estimate<E extends ProfileEvent>(
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const withoutRate = new Set<string>();
      const scaled = divide<E>((origin) => {
        const { sampleRate, ...rest } = origin;
        if (sampleRate === undefined && !origin.estimated) withoutRate.add(origin.source);
        if (!sampleRate || sampleRate >= 1) return { origin, divisor: 1 };
        const period = { value: 1 / sampleRate, unit: "count" };
        return { origin: { ...rest, period, estimated: true }, divisor: sampleRate };
      });
      const message = "the capture states no sample rate, so estimate leaves it as recorded.";
      const complete = (): void =>
        withoutRate.forEach((name) =>
          options.onWarning?.({ code: "no-match", message, source: name }),
        );
      return source.pipe(scaled, tap({ complete }));
    });
}

interface Division {
  readonly origin: Origin;
  readonly divisor: number;
}

/** Divides the values of events as `plan` says, which it asks once per origin. */
function divide<E extends ProfileEvent>(
  plan: (origin: Origin) => Division,
): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const plans = new WeakMap<Origin, Division>();
      return source.pipe(
        map((event) => {
          let division = plans.get(event.origin);
          if (!division) plans.set(event.origin, (division = plan(event.origin)));
          return division.origin === event.origin ? event : (divided(event, division) as E);
        }),
      );
    });
}

function divided(event: ProfileEvent, { origin, divisor }: Division): ProfileEvent {
  if (event.kind === "sample") {
    return { ...event, origin, values: event.values.map((value) => value / divisor) };
  }
  const count = event.count / divisor;
  const bytes = event.bytes / divisor;
  if (event.kind === "heap-object") return { ...event, origin, count, bytes };
  return { ...event, origin, count, bytes, calls: event.calls && event.calls / divisor };
}
