import {
  implyStacks,
  mapStacks,
  perFrame,
  perPrefix,
  type ProfileEvent,
  type Stack,
} from "@profpipe/core";
import { type MonoTypeOperatorFunction, pipe } from "rxjs";
import type { FrameTest, Pattern } from "./pattern.js";
import { isUserCode } from "./user-code.js";
import { type OperatorOptions, withPattern } from "./warn.js";

const NO_USER_CODE = "own finds no frame that looks like your code. Give it a pattern.";

/**
 * Charges each event to the innermost frame of the user's code, by cutting off what that frame
 * called: `main;sort;compare;concat` becomes `main;sort;compare` if `main` and `compare` are the
 * user's. An event without such a frame keeps its weight, on the empty stack.
 *
 * `pattern` says what is the user's. By default that is every frame with a source file outside
 * the runtime, its standard library and installed packages.
 */
export function own<E extends ProfileEvent>(
  pattern?: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  // A type has no file to judge it by, so only a pattern can pick among the frames it implies.
  if (pattern === undefined) return withPattern("own", isUserCode, options, cut<E>, NO_USER_CODE);
  return withPattern("own", pattern, options, (matches) => pipe(implyStacks<E>(), cut(matches)));
}

function cut<E extends ProfileEvent>(matches: FrameTest): MonoTypeOperatorFunction<E> {
  const isOwn = perFrame(matches);
  return mapStacks(perPrefix<Stack>(null, (outer, node) => (isOwn(node.frame) ? node : outer)));
}
