import { implyStacks, mapStacks, perFrame, type ProfileEvent, rewriteStacks } from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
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
    const fromRoot = rewriteStacks((kept, frame, prefixes) =>
      kept !== EMPTY_STACK || isRoot(frame) ? prefixes.push(kept, frame) : kept,
    );
    return pipe(
      implyStacks<E>(),
      mapStacks(fromRoot),
      filter((event) => event.stack !== null),
    );
  });
}
