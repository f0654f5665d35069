import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { type ProfileEvent, withFields } from "../events/event.js";
import { perFrame, perPrefix, perStack } from "./memo.js";
import { type Frame, framesOf, type Stack } from "./stack.js";

/** Up to this depth, going over a whole stack costs less than keeping a result for each prefix. */
const SHALLOW = 64;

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
  return applyToStacks(() => {
    const rewritten = perFrame(rewrite);
    const byPrefix = perPrefix<Stack>(null, (parent, node) => {
      const frame = rewritten(node.frame);
      if (frame === null) return parent;
      if (frame === node.frame && parent === node.parent) return node;
      return node.frame.table.push(parent, frame);
    });
    return perStack((stack) => {
      if (stack === null || stack.depth > SHALLOW) return byPrefix(stack);
      const frames = framesOf(stack);
      if (frames.every((frame) => rewritten(frame) === frame)) return stack;
      return stack.frame.table.stack(frames.map(rewritten).filter((frame) => frame !== null));
    });
  });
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
