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

const LONGEST_LINE = 300;

/** Judges the text before a number at a line's end by its looks alone. */
export function isConsoleText(text: string): boolean {
  if (text.length > LONGEST_LINE || !text.includes(" ")) return false;
  return CONSOLE.some((pattern) => pattern.test(text));
}
