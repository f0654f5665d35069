import { cached, type Origin, type ProfileEvent } from "@profpipe/core";
import { map, type MonoTypeOperatorFunction } from "rxjs";

/** Scales up what is still a sample of the program, which would otherwise be within too many budgets. */
export function scaleUp(): MonoTypeOperatorFunction<ProfileEvent> {
  const origins = new WeakMap<Origin, Origin>();
  return map((event) => {
    const origin = cached(origins, event.origin, scaledUp);
    if (origin === event.origin) return event;
    const scale = (value: number): number => value / (event.origin.sampleRate ?? 1);
    return event.kind === "sample"
      ? { ...event, origin, values: event.values.map(scale) }
      : { ...event, origin, count: scale(event.count), bytes: scale(event.bytes) };
  });
}

export function scaledUp(origin: Origin): Origin {
  const { sampleRate: rate, ...facts } = origin;
  if (!rate || rate >= 1) return origin;
  return { ...facts, period: { value: 1 / rate, unit: "count" }, estimated: true };
}
