import { type Frame, ProfpipeError } from "@profpipe/core";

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
  // An unknown file is no text to match, or `^$` would pick more than anonymous functions.
  const matchesPath = (path = ""): boolean => path !== "" && regExp.test(path);
  return ({ func, displayPath }) =>
    regExp.test(func.name) || matchesPath(func.file) || matchesPath(displayPath);
}

export function toRegExp(operator: string, pattern: RegExp | string): RegExp {
  // With `g` or `y`, each test would begin where the last one ended.
  if (typeof pattern !== "string") return new RegExp(pattern, pattern.flags.replace(/[gy]/g, ""));
  if (pattern === "") throw new ProfpipeError("usage", `the pattern for ${operator} is empty`);
  // Go's way to ignore case, which people bring along from pprof.
  const ignoresCase = pattern.startsWith("(?i)");
  try {
    return ignoresCase ? new RegExp(pattern.slice(4), "i") : new RegExp(pattern);
  } catch (cause) {
    const reason = String(cause).split(": ").at(-1)?.toLowerCase();
    throw new ProfpipeError(
      "usage",
      `${describe(operator, pattern)} is not a regular expression (${reason})`,
      { hint: "Put a backslash before ( ) [ ] { } * + or ? to match the sign itself.", cause },
    );
  }
}

/** `hide "^runtime"`, for messages. */
export function describe(operator: string, pattern: Pattern): string {
  if (typeof pattern === "function") return operator;
  return `${operator} ${typeof pattern === "string" ? `"${pattern}"` : String(pattern)}`;
}
