import { type Head, type Input, isProfpipeError, type LinesSummary } from "@profpipe/core";
import stripAnsi from "strip-ansi";

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?/;

/**
 * A line as the program wrote it: without colours, a CI log's timestamp, a web page's no-break
 * spaces, or trailing space.
 */
function undecorated(line: string): string {
  const plain = stripAnsi(line);
  const untimed = plain[10] === "T" ? plain.replace(TIMESTAMP, "") : plain;
  return untimed.replaceAll("\u00a0", " ").trimEnd();
}

/** Whether a line of the head passes `test`. Only lines that contain `clue` are tried. */
export function hasLine({ text }: Head, clue: string, test: (line: string) => boolean): boolean {
  return (
    text.includes(clue) &&
    text.split(/[\r\n]/).some((line) => line.includes(clue) && test(undecorated(line)))
  );
}

/**
 * Visits the lines of captured console output. A fault in a last line that has no line end is
 * reported as a cut, which it nearly always is.
 */
export function readConsole(
  input: Input,
  visit: (line: string, terminated: boolean) => void,
): Promise<LinesSummary> {
  return input.lines((line, _number, terminated) => {
    try {
      visit(undecorated(line), terminated);
    } catch (error) {
      if (terminated || !isProfpipeError(error, "malformed")) throw error;
      input.truncated("the input ends in the middle of a line");
    }
  });
}
