import {
  implyStacks,
  mapStacks,
  perFrame,
  perStack,
  type ProfileEvent,
  rewriteStacks,
  type Runtime,
  runtimeOf,
  type Stack,
  withFields,
} from "@profpipe/core";
import { map, type MonoTypeOperatorFunction, pipe } from "rxjs";
import type { FrameTest, Pattern } from "./pattern.js";
import { isUserCode } from "./user-code.js";
import { type OperatorOptions, warnUnlessFound, withPattern } from "./warn.js";

const NO_USER_CODE = "own finds no frame that looks like your code. Give it a pattern.";

/**
 * Charges each event to the innermost frame of the user's code, by cutting off what that frame
 * called: `main;sort;compare;concat` becomes `main;sort;compare` if `main` and `compare` are the
 * user's. An event without such a frame keeps its weight, on the empty stack.
 *
 * `pattern` says what is the user's. By default that is every frame with a source file outside
 * the runtime, its standard library and installed packages, as the importer knows them.
 */
export function own<E extends ProfileEvent>(
  pattern?: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  // A type has no file to judge it by, so only a pattern can pick among the frames it implies.
  if (pattern === undefined) return warnUnlessFound(options, () => NO_USER_CODE, byRuntime<E>);
  return withPattern("own", pattern, options, (matches) =>
    pipe(implyStacks<E>(), mapStacks(cut(matches))),
  );
}

function byRuntime<E extends ProfileEvent>(found: () => void): MonoTypeOperatorFunction<E> {
  const cuts = new Map<Runtime["isLibrary"], (stack: Stack) => Stack>();
  return map((event) => {
    const { isLibrary } = runtimeOf(event.origin);
    let cutOf = cuts.get(isLibrary);
    if (!cutOf)
      cuts.set(isLibrary, (cutOf = perStack(cut((frame) => isUserCode(frame, isLibrary)))));
    const stack = cutOf(event.stack);
    if (stack !== null) found();
    return stack === event.stack ? event : withFields(event, stack);
  });
}

function cut(matches: FrameTest): (stack: Stack) => Stack {
  const isOwn = perFrame(matches);
  return rewriteStacks((kept, frame, _, id) => (isOwn(frame) ? id : kept));
}
