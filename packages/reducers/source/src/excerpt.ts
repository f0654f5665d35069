// Which lines to show of a function. Captures do not say where one ends, and many not where it begins.
import { wordOf } from "./fit.js";
import type { WeighedFunction } from "./functions.js";

/** The lines without weight that are shown on each side of one that has some. */
const CONTEXT = 3;
const LONGEST_BODY = 20;
/** How far above its first line with weight a function's name is looked for. */
const LONGEST_HEAD = 100;

/**
 * The numbers of a function's first line and of those that have weight, with their surroundings.
 *
 * @param taken - The lines on which any function has weight. Shown as another's, they would look idle.
 */
export function excerptOf(
  func: WeighedFunction,
  lines: readonly string[],
  taken: ReadonlySet<number>,
): number[] {
  const weighty = [...func.lines.keys()].sort((a, b) => a - b);
  const head = headOf(func, lines, weighty[0]);
  // Where the lines are unknown, any of them may be the costly one.
  const after = Math.abs(func.unplaced) > Math.abs(func.self) / 2 ? LONGEST_BODY : CONTEXT;
  const end = endOf(lines, head, weighty.at(-1) as number, after);
  const numbers = new Set([...weighty, ...(head && head <= lines.length ? [head] : [])]);
  for (const line of [...numbers]) {
    for (
      let near = Math.max(line - CONTEXT, head ?? 1);
      near <= Math.min(line + after, end);
      near++
    ) {
      if (!taken.has(near)) numbers.add(near);
    }
  }
  return [...numbers].sort((a, b) => a - b);
}

function headOf(
  { frame: { func } }: WeighedFunction,
  lines: readonly string[],
  first: number,
): number | undefined {
  if (func.line > 0) return func.line;
  const word = wordOf(func);
  for (let line = first; word && line > 0 && line > first - LONGEST_HEAD; line--) {
    // Only the definition is left of the body; a call to itself is not.
    const text = lines.at(line - 1) ?? "";
    if (
      text.split(/\W+/).includes(word) &&
      (indentOf(text) < indentOf(lines.at(first - 1)) || line === first)
    )
      return line;
  }
  return undefined;
}

/** The last line within reach that is indented below the head, or that closes it. */
function endOf(
  lines: readonly string[],
  head: number | undefined,
  last: number,
  after: number,
): number {
  const reach = Math.min(last + after, lines.length);
  // A script's top level has no indentation to go by.
  if (
    head === undefined ||
    (head < last && indentOf(lines[last - 1]) === 0 && !CLOSES.test(lines[last - 1]))
  )
    return reach;
  let end = Math.min(last, lines.length);
  for (let line = end + 1; line <= reach; line++) {
    const text = lines[line - 1];
    if (text.trim() === "") continue;
    if (indentOf(text) <= indentOf(lines[head - 1])) return CLOSES.test(text) ? line : end;
    end = line;
  }
  return end;
}

const CLOSES = /^\s*([})]|end\b)/;

function indentOf(text: string = ""): number {
  return text.search(/\S|$/);
}
