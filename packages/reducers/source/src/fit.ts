// Captures carry no checksums, so whether a file is the one that ran is judged by what is on its
// lines. The rules hold for any language, and pass what they cannot judge.
import type { Func } from "@profpipe/core";
import type { WeighedFunction } from "./functions.js";

const NO_CODE = /^\s*($|\/\/|--(\s|$)|#\s)/;
/** What the first line of a function has, if not its name. */
const DEFINES = /\b(function|constructor|class|static|async)\b|=>|^\s*\(|\(\s*$/;

/** Says what is wrong, if these lines cannot be the file that the functions ran in. */
export function findMisfit(
  lines: readonly string[],
  functions: readonly WeighedFunction[],
): string | undefined {
  const firstLines = new Map<string, number>();
  lines.forEach((text, i) => {
    for (const [word] of text.matchAll(/\w+/g))
      if (!firstLines.has(word)) firstLines.set(word, i + 1);
  });

  for (const { frame, lines: weighed } of functions) {
    const { line: defined, column } = frame.func;
    const numbers = [...weighed.keys(), ...(defined > 0 ? [defined] : [])].sort((a, b) => a - b);
    const last = numbers.at(-1) as number;
    // A script's top level begins at line 1 and may end behind the last.
    if (last > lines.length + 1) return `it has ${lines.length} lines, but line ${last} ran`;
    const empty = numbers.find((line) => line > 1 && NO_CODE.test(lines[line - 1] ?? "end"));
    if (empty) return `line ${empty} ran, but has no code`;

    // A source map puts what a compiler added here, such as the getter of an export.
    if (defined === 1 && column === 1) continue;
    const word = wordOf(frame.func);
    // Only a column shows that the line is truly that of the definition.
    const head = column > 0 ? lines.at(defined - 1) : undefined;
    const isMisplaced =
      head === undefined
        ? (firstLines.get(word ?? "") ?? 0) > last
        : column > head.length + 1 || !(head.includes(word ?? "(") || DEFINES.test(head));
    if (isMisplaced) return `${frame.func.name || "a function"} is not at line ${numbers[0]}`;
  }
  // Inlined code without a definition goes by the name of the function that it is in.
  const named = functions.filter(({ frame }) => !frame.inlined || frame.func.line > 0);
  const words = named.flatMap(({ frame }) => wordOf(frame.func) ?? []);
  const hasNone = words.length > 0 && !words.some((word) => firstLines.has(word));
  return hasNone ? `it has no ${words[0]}` : undefined;
}

/** The end of a name, as the source has it: `step` of `game.World.step`. A made-up name has none. */
export function wordOf({ name }: Func): string | undefined {
  const word = /^(?:[gs]et )?(?:[\w$/()*]+[.:]+)*([a-z]\w*)!?$/i.exec(name)?.[1];
  // Go's closures, Zig's instances, and the names that bundlers and runtimes give.
  return word && !/\d$|_default$|^(init|anonymous|main|default)$/.test(word) ? word : undefined;
}

/**
 * Moves the weight of lines beyond a function's end to its definition. V8 may give a function the
 * line of a callee that it inlined, even one of another file.
 */
export function confine(each: WeighedFunction, lines: readonly string[]): void {
  const { line: defined, column } = each.frame.func;
  if (column < 1 || defined > lines.length) return;
  const end = defined === 1 && column === 1 ? Infinity : closingLine(lines, defined);
  const stray = [...each.lines]
    .filter(([line]) => line > end)
    .sort(([, a], [, b]) => b.self - a.self);
  for (const [line, { self }] of stray) {
    const own = each.lines.get(defined) ?? { self: 0, total: 0 };
    each.lines.set(defined, {
      self: own.self + self,
      total: Math.min(each.total, own.total + self),
    });
    each.lines.delete(line);
    each.unplaced += self;
    each.strayLine ??= line;
  }
}

/** The brace that closes a block which begins at a line, going by indentation. Infinity if that is unclear. */
function closingLine(lines: readonly string[], first: number): number {
  if (!lines[first - 1].trimEnd().endsWith("{")) return Infinity;
  const indent = lines[first - 1].search(/\S|$/);
  const closes = (text: string): boolean =>
    /^\s*\}[\s);,]*$/.test(text) && text.indexOf("}") <= indent;
  for (let line = first + 1; line <= lines.length; line++) if (closes(lines[line - 1])) return line;
  return Infinity;
}
