import { type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { bySampleRate, divide } from "@profpipe/core/internal";
import { defer, type MonoTypeOperatorFunction, tap } from "rxjs";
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
        if (origin.sampleRate === undefined && !origin.estimated) withoutRate.add(origin.source);
        return bySampleRate(origin);
      });
      const message = "the capture states no sample rate, so estimate leaves it as recorded.";
      const complete = (): void =>
        withoutRate.forEach((name) =>
          options.onWarning?.({ code: "no-match", message, source: name }),
        );
      return source.pipe(scaled, tap({ complete }));
    });
}
