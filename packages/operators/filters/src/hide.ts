import {
  implyStacks,
  mapFrames,
  mapStacks,
  prefixesOf,
  type ProfileEvent,
  rewriteStacks,
  type StackNode,
  type StackTable,
} from "@profpipe/core";
import { defer, type MonoTypeOperatorFunction, pipe } from "rxjs";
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
  return (source) =>
    defer(() => {
      const hasInternal = createInternalTest();
      const hidden = rewriteStacks((kept, frame, prefixes) =>
        frame.internal ? kept : prefixes.push(kept, frame),
      );
      return source.pipe(
        mapStacks((stack) => (stack && hasInternal(stack) ? hidden(stack) : stack)),
      );
    });
}

/** Whether a stack's table has an internal frame so far. Most formats have none, and need no walk. */
function createInternalTest(): (stack: StackNode) => boolean {
  const plainFrames = new WeakMap<StackTable, number>();
  return (stack) => {
    const { table } = stack.frame;
    const prefixes = prefixesOf(table);
    // The table of an older core shows only the frames of the stacks that it was asked about.
    prefixes.idOf(stack);
    const { frames } = prefixes;
    let plain = plainFrames.get(table) ?? 0;
    while (plain < frames.length && frames[plain]?.internal === false)
      plainFrames.set(table, ++plain);
    return plain < frames.length;
  };
}

function keepFrames<E extends ProfileEvent>(keeps: FrameTest): MonoTypeOperatorFunction<E> {
  return pipe(
    implyStacks<E>(),
    mapFrames((frame) => (keeps(frame) ? frame : null)),
  );
}
