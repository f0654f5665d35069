import { implyStacks, mapFrames, type ProfileEvent } from "@profpipe/core";
import { type MonoTypeOperatorFunction, pipe } from "rxjs";
import type { FrameTest, Pattern } from "./pattern.js";
import { type OperatorOptions, withPattern } from "./warn.js";

/**
 * Removes matching frames, so that their self weight goes to their callers. No event is dropped.
 * `hide("log")` turns `main;log;write` into `main;write`.
 */
export function hide<E extends ProfileEvent>(
  pattern: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return withPattern("hide", pattern, options, (matches) => keepFrames((frame) => !matches(frame)));
}

/**
 * Removes every frame that does not match. No event is dropped. `show("main|write")` turns
 * `main;log;write` into `main;write`.
 */
export function show<E extends ProfileEvent>(
  pattern: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return withPattern("show", pattern, options, keepFrames<E>);
}

/** Removes the frames that the importer marked as the runtime's own machinery. */
export function hideInternal<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return mapFrames((frame) => (frame.internal ? null : frame));
}

function keepFrames<E extends ProfileEvent>(keeps: FrameTest): MonoTypeOperatorFunction<E> {
  return pipe(
    implyStacks<E>(),
    mapFrames((frame) => (keeps(frame) ? frame : null)),
  );
}
