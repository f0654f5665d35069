import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { type ProfileEvent, withFields } from "../events/event.js";
import { perFrame, perStack } from "./memo.js";
import { rewriteStacks } from "./prefixes.js";
import type { Frame, Stack } from "./stack.js";

/**
 * Replaces each event's stack. `rewrite` runs once per distinct stack; build its result with
 * `frame.table`.
 */
export function mapStacks<E extends ProfileEvent>(
  rewrite: (stack: Stack) => Stack,
): MonoTypeOperatorFunction<E> {
  return applyToStacks(() => perStack(rewrite));
}

/**
 * Replaces or, with `null`, removes frames. `rewrite` runs once per distinct frame.
 *
 * @example Turns `main;log;write` into `main;write`.
 * ```ts
 * events.pipe(mapFrames((frame) => (frame.func.name === "log" ? null : frame)));
 * ```
 */
export function mapFrames<E extends ProfileEvent>(
  rewrite: (frame: Frame) => Frame | null,
): MonoTypeOperatorFunction<E> {
  return applyToStacks(() => rewriteFrames(rewrite));
}

/** What {@link mapFrames} does to a stack, for an operator that changes more of an event. */
export function rewriteFrames(rewrite: (frame: Frame) => Frame | null): (stack: Stack) => Stack {
  const rewritten = perFrame(rewrite);
  return perStack(
    rewriteStacks((kept, frame, prefixes, id) => {
      const replaced = rewritten(frame);
      if (replaced === null) return kept;
      return replaced === frame && kept === prefixes.parentOf(id)
        ? id
        : prefixes.push(kept, replaced);
    }),
  );
}

function applyToStacks<E extends ProfileEvent>(
  start: () => (stack: Stack) => Stack,
): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const rewrite = start();
      return source.pipe(
        map((event) => {
          const stack = rewrite(event.stack);
          return stack === event.stack ? event : withFields(event, stack);
        }),
      );
    });
}
