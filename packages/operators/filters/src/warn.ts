import type { Warning } from "@profpipe/core";
import { defer, type MonoTypeOperatorFunction, tap } from "rxjs";
import { compile, describe, type FrameTest, type Pattern } from "./pattern.js";

/** The last argument of every operator that can warn. */
export interface OperatorOptions {
  /** Called on completion, with the code `no-match`, if the operator found nothing to act on. */
  readonly onWarning?: (warning: Warning) => void;
}

/**
 * Runs `start` once per subscription. If events pass and its operator never calls `found`, warns
 * with `message`. An empty stream is not the operator's fault, so that gives no warning.
 */
export function warnUnlessFound<E>(
  { onWarning }: OperatorOptions,
  message: () => string,
  start: (found: () => void) => MonoTypeOperatorFunction<E>,
): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      let isEmpty = true;
      let isFound = false;
      const operator = start(() => void (isFound = true));
      if (!onWarning) return source.pipe(operator);
      const watch = tap<E>({
        next: () => void (isEmpty = false),
        complete() {
          if (!isEmpty && !isFound) onWarning({ code: "no-match", message: message() });
        },
      });
      return source.pipe(watch, operator);
    });
}

/** An operator that is built on a pattern, and warns if that never matches. */
export function withPattern<E>(
  name: string,
  pattern: Pattern,
  options: OperatorOptions,
  start: (matches: FrameTest) => MonoTypeOperatorFunction<E>,
  message: string = `${describe(name, pattern)} matches nothing.`,
): MonoTypeOperatorFunction<E> {
  const test = compile(name, pattern);
  return warnUnlessFound(
    options,
    () => message,
    (found) =>
      start((frame) => {
        const isMatch = test(frame);
        if (isMatch) found();
        return isMatch;
      }),
  );
}
