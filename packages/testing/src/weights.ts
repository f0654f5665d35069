import { framesOf, type ProfileEvent, type Stack, valueOf } from "@profpipe/core";
import { lastValueFrom, type Observable, reduce } from "rxjs";

/** A stack's function names joined by `;`, outermost first; `-` for the empty stack. */
export function stackText(stack: Stack): string {
  if (stack === null) return "-";
  return framesOf(stack)
    .map(({ func }) => func.name)
    .join(";");
}

/**
 * The weight of each stack, to compare with a literal such as `{ "main;parse": 3 }`. The metric
 * defaults to that of each event's origin.
 */
export async function weightsOf(
  events: Observable<ProfileEvent>,
  metric?: string,
): Promise<Record<string, number>> {
  const add = (weights: Map<string, number>, event: ProfileEvent): Map<string, number> => {
    const stack = stackText(event.stack);
    const value = valueOf(event, metric ?? event.origin.defaultMetric);
    return weights.set(stack, (weights.get(stack) ?? 0) + value);
  };
  return Object.fromEntries(
    await lastValueFrom(events.pipe(reduce(add, new Map<string, number>()))),
  );
}
