import {
  implyStacks,
  mapStacks,
  perFrame,
  perPrefix,
  type ProfileEvent,
  type Stack,
} from "@profpipe/core";
import { filter, type MonoTypeOperatorFunction, pipe } from "rxjs";
import type { Pattern } from "./pattern.js";
import { type OperatorOptions, withPattern } from "./warn.js";

/**
 * Makes the outermost matching frame the root, and drops the events that have none, as pprof's
 * `show_from` does. `showFrom("tick")` turns `main;loop;tick;draw` into `tick;draw`.
 */
export function showFrom<E extends ProfileEvent>(
  pattern: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return withPattern("show-from", pattern, options, (matches) => {
    const isRoot = perFrame(matches);
    const fromRoot = perPrefix<Stack>(null, (kept, { frame }) =>
      kept !== null || isRoot(frame) ? frame.table.push(kept, frame) : null,
    );
    return pipe(
      implyStacks<E>(),
      mapStacks(fromRoot),
      filter((event) => event.stack !== null),
    );
  });
}
