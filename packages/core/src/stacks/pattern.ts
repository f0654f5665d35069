import { ProfpipeError } from "../errors.js";
import { formatName } from "../reports/format.js";
import type { Func } from "./stack.js";

/** Checks a user's pattern. `owner` is the filter or report that messages name. */
export function toRegExp(owner: string, pattern: RegExp | string): RegExp {
  // With `g` or `y`, each test would begin where the last one ended.
  if (typeof pattern !== "string") return new RegExp(pattern, pattern.flags.replace(/[gy]/g, ""));
  if (pattern === "") throw new ProfpipeError("usage", `the pattern for ${owner} is empty`);
  // Go's way to ignore case, which people bring along from pprof.
  const ignoresCase = pattern.startsWith("(?i)");
  try {
    return ignoresCase ? new RegExp(pattern.slice(4), "i") : new RegExp(pattern);
  } catch (cause) {
    const reason = String(cause).split(": ").at(-1)?.toLowerCase();
    throw new ProfpipeError(
      "usage",
      `${owner} "${pattern}" is not a regular expression (${reason})`,
      {
        hint: "Put a backslash before ( ) [ ] { } * + or ? to match the sign itself.",
        cause,
      },
    );
  }
}

/** The pattern that matches a text as it stands. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** How a pattern begins and ends that tells namesakes apart, such as `^run at .*app\.js:12$`. */
const WITH_PLACE = /\^.* at .*:.+\$/s;

/**
 * Tries a pattern on a function's name. One of the form `^NAME at FILE:LINE$` is tried on that text
 * too, in which `:COLUMN` may follow, and a function without a name is `(anonymous)`.
 */
export function nameTest(regExp: RegExp): (func: Func) => boolean {
  if (!WITH_PLACE.test(regExp.source)) return ({ name }) => regExp.test(name);
  return (func) => {
    const place = `${formatName(func)} at ${func.file}:${Math.max(func.line, 0)}`;
    return [func.name, place, `${place}:${Math.max(func.column, 0)}`].some((text) =>
      regExp.test(text),
    );
  };
}

/**
 * Picks the functions that a report is about: those whose name matches or, if there are none, those
 * whose file does. A name or a `file:line` may also be copied from a report, as in `$Main.run` or
 * `app.js:12`. The result throws if functions are given and none matches.
 */
export function functionPicker(
  owner: string,
  pattern: RegExp | string,
): (funcs: readonly Func[]) => boolean[] {
  const regExp = toRegExp(owner, pattern);
  const isNamed = nameTest(regExp);
  const tests: ((func: Func) => boolean)[] = [
    (func) =>
      func.name === pattern || isNamed(func) || (func.name === "" && pattern === "(anonymous)"),
    ({ file }) => file !== "" && regExp.test(file),
    ({ file, line, column }) =>
      [`${file}:${line}`, `${file}:${line}:${column}`].some((place) =>
        place.endsWith(String(pattern)),
      ),
  ];
  return (funcs) => {
    const test = tests.find((each) => funcs.some(each));
    if (test || funcs.length === 0) return test ? funcs.map(test) : [];
    throw new ProfpipeError("usage", `no function matches "${String(pattern)}"`, {
      hint: "A function with no samples is not in the capture; `profpipe top` lists those that are.",
    });
  };
}
