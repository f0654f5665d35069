import { isConsoleText } from "@profpipe/core/internal";
import stripAnsi from "strip-ansi";

/** Plain words, such as `Loading level`. Threads have such names too, and usually say so. */
const PHRASE = /^(?!.*\bthread\b)[a-z]+ [\w ,.'-]+$/i;

const LONGEST_LINE = 300;

/** True for a line with escape codes and no call. A semicolon within a colour's code is none. */
export function isColouredText(line: string): boolean {
  return line.includes("\x1b") && !stripAnsi(line).includes(";");
}

/** Judges the text before a weight by its looks alone. */
export function looksLikeConsole(name: string): boolean | "maybe" {
  return isConsoleText(name) || (name.length <= LONGEST_LINE && PHRASE.test(name) && "maybe");
}
