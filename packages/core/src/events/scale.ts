import { map, type MonoTypeOperatorFunction } from "rxjs";
import { cached } from "../util/cached.js";
import type { ProfileEvent } from "./event.js";
import type { Origin } from "./origin.js";

export interface Division {
  /** Says that the values were divided. */
  readonly origin: Origin;
  readonly divisor: number;
}

/** Divides the values of events as `plan` says, which it asks once per origin. */
export function divide<E extends ProfileEvent>(
  plan: (origin: Origin) => Division,
): MonoTypeOperatorFunction<E> {
  const plans = new WeakMap<Origin, Division>();
  return map((event) => {
    const division = cached(plans, event.origin, plan);
    return division.origin === event.origin ? event : (divided(event, division) as E);
  });
}

/** The plan that scales a sample up by its rate. */
export function bySampleRate(origin: Origin): Division {
  const { sampleRate, ...rest } = origin;
  if (!sampleRate || sampleRate >= 1) return { origin, divisor: 1 };
  const period = { value: 1 / sampleRate, unit: "count" };
  return { origin: { ...rest, period, estimated: true }, divisor: sampleRate };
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
