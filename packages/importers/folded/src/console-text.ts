import stripAnsi from "strip-ansi";

/** What shells, `time` and loggers print, and no profiler gives to a frame as its name. */
const CONSOLE = [
  /\bexit(?:ed)? (?:with|(?:with )?(?:status|code))$/i,
  // Maximum resident set size (kbytes):
  /^[a-z]+ [\w ()/%,.'"-]+[:=]$/i,
  // A prompt: $ sleep, me@box:~$ sleep, PS C:\> sleep
  /^(?:[$%>]|\S+@\S+[$#%]|PS .+>) /,
  // A time or a level in front.
  /^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d:\d\d:\d\d\b)/,
  /^(?:\[(?:debug|info|warn|warning|error)\]|(?:debug|info|warn|warning|error):) [a-z]+ /i,
];

/** Plain words, such as `Loading level`. Threads have such names too, and usually say so. */
const PHRASE = /^(?!.*\bthread\b)[a-z]+ [\w ,.'-]+$/i;

const LONGEST_LINE = 300;

/** True for a line with escape codes and no call. A semicolon within a colour's code is none. */
export function isColouredText(line: string): boolean {
  return line.includes("\x1b") && !stripAnsi(line).includes(";");
}

/** Judges the text before a weight by its looks alone. */
export function looksLikeConsole(name: string): boolean | "maybe" {
  if (name.length > LONGEST_LINE || !name.includes(" ")) return false;
  if (CONSOLE.some((pattern) => pattern.test(name))) return true;
  return PHRASE.test(name) && "maybe";
}
