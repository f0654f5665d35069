import type { Head } from "@profpipe/core";
import { hasCommaWeight, isComment, splitWeight } from "./line.js";

/** Two frames. In prose, logs and code, a space follows a semicolon. */
export const CALL: RegExp = /[^\s;];[^\s;]/;
/** What only a terminal or a binary file has. */
const CONTROL = /[^\P{Cc}\t]/u;
/** What a CI log has before every line, and would pass for part of the outermost frame. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z /;
/** Luau's profile.out has its weight first, and frames that end in a comma and a line. */
const LUAU_START = /^\d+\s/;
const LUAU_END = /,[^,]*,-?\d*$/;

/** How much console text a single stack may stand in, and how many in a row outweigh any. */
const FEW_LINES = 10;
const CONVINCING_RUN = 3;

/** Any line that ends in a number could be a stack, so this weighs such lines against the rest. */
export function detectFolded({ text, complete }: Head): boolean | "maybe" {
  const lines = text.split(/[\r\n]/).map((line) => line.trim());
  if (!complete) lines.pop();
  const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  if (has(LUAU_START) && has(LUAU_END)) return false;

  let [calls, words, phrases, others, run, longestRun] = [0, 0, 0, 0, 0, 0];
  for (const line of lines) {
    if (isComment(line)) continue;
    // The reader says what is wrong with commas in a weight.
    const weighted = hasCommaWeight(line) ? line.replace(/\s\S+$/, " 0") : line;
    const stack =
      CONTROL.test(line) || TIMESTAMP.test(line) ? undefined : splitWeight(weighted)?.text;
    if (stack === undefined) {
      others++;
      run = 0;
    } else if (CALL.test(stack)) {
      calls++;
      longestRun = Math.max(longestRun, ++run);
    } else if (isPhrase(splitWeight(stack)?.text ?? stack)) {
      phrases++;
    } else {
      words++;
    }
  }

  if (calls === 0) return others === 0 && words > 0 && words >= phrases && "maybe";
  if (calls >= phrases && calls + words + phrases >= others * 4) return true;
  const noise = others + phrases;
  return (noise <= calls + words + FEW_LINES || longestRun >= CONVINCING_RUN) && "maybe";
}

/** Whether a single frame reads like a log or a sentence, rather than like `f (a.py:3)`. */
function isPhrase(name: string): boolean {
  return /^\d|^\[[^\]]*\] /.test(name) || (/\s/.test(name) && !/[(<{[]/.test(name));
}
