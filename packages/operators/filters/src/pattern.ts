import type { Frame } from "@profpipe/core";
import { nameTest, toRegExp } from "@profpipe/core/internal";

/**
 * Picks frames. A `RegExp`, or a string that holds one, is tried on the function's name and on its
 * file, and may match anywhere in either. A function decides for itself.
 */
export type Pattern = RegExp | string | ((frame: Frame) => boolean);

export type FrameTest = (frame: Frame) => boolean;

/** Checks a pattern at once, so that a bad one fails before any input is read. */
export function compile(operator: string, pattern: Pattern): FrameTest {
  if (typeof pattern === "function") return (frame) => Boolean(pattern(frame));
  const regExp = toRegExp(operator, pattern);
  const isNamed = nameTest(regExp);
  // An unknown file is no text to match, or `^$` would pick more than anonymous functions.
  const matchesPath = (path = ""): boolean => path !== "" && regExp.test(path);
  return ({ func, displayPath }) =>
    isNamed(func) || matchesPath(func.file) || matchesPath(displayPath);
}

/** `hide "^runtime"`, for messages. */
export function describe(operator: string, pattern: Pattern): string {
  if (typeof pattern === "function") return operator;
  return `${operator} ${typeof pattern === "string" ? `"${pattern}"` : String(pattern)}`;
}
