import type { Func } from "@profpipe/core";
import { MINIFIED_COLUMN, partitionPoint } from "@profpipe/core/internal";

/** Both count from 1. */
type Place = Pick<Func, "line" | "column">;

/** A script's or a source's text, by line as JavaScript counts them. */
export class Script {
  readonly text: string;
  #starts: number[] | undefined;

  constructor(text: string) {
    this.text = text;
  }

  /** Where a place is in the text, or -1 if there is no such place. */
  offsetOf(line: number, column: number): number {
    const starts = (this.#starts ??= lineStarts(this.text));
    const offset = starts[line - 1] + column - 1;
    return offset < (starts[line] ?? this.text.length + 1) ? offset : -1;
  }

  placeOf(offset: number): Place {
    const starts = (this.#starts ??= lineStarts(this.text));
    const line = partitionPoint(starts.length, (i) => starts[i] <= offset);
    return { line, column: offset - starts[line - 1] + 1 };
  }

  /** The text from `from` to `to` characters after a place. */
  around({ line, column }: Place, from: number, to: number): string {
    const offset = this.offsetOf(line, column);
    return offset < 0 ? "" : this.text.slice(Math.max(0, offset + from), offset + to);
  }

  between(start: Place, end: Place): string {
    return this.around(
      start,
      0,
      this.offsetOf(end.line, end.column) - this.offsetOf(start.line, start.column),
    );
  }

  indentOf(line: number): number {
    return this.around({ line, column: 1 }, 0, REACH).search(/[^ \t]|$/);
  }

  /** True if this could be the script that V8 saw the function in. */
  has(func: Func): boolean {
    const { name, line, column } = func;
    if (line < 1 || isTopLevel(func)) return true;
    // The initializers of a class begin wherever this version of V8 has them begin.
    if (column < 1 || name.startsWith("<")) return this.offsetOf(line, Math.max(1, column)) >= 0;
    const after = this.around(func, 0, REACH);
    // Other profilers place a function at its name, or at the start of its line.
    const near = column === 1 ? after.split("\n", 1)[0] : after.slice(0, name.length + 1);
    if (
      name.length > 0 &&
      near.split(/[^\w$]+/).includes(name) &&
      !/[\w$]/.test(this.around(func, -1, 0))
    )
      return true;
    const before = this.around(func, -REACH, 0);
    // A class's initializer sometimes has no name, and sometimes that of the class.
    if (name === "" && CLASS_HEAD.test(before)) return true;
    if (
      FIELD.test(after) &&
      this.text.lastIndexOf(`class ${name} `, this.offsetOf(line, column)) >= 0
    )
      return true;
    const declared = DECLARED.exec(before)?.[1] ?? name;
    return declared === name && FUNCTION_START.test(after);
  }
}

/** How far from a function's position its name may be. */
export const REACH = 200;

/** V8 places a function at its parameters, and an implied constructor at its class. */
const FUNCTION_START = /^(\(|(async|class|function|static)\b|[\p{ID_Continue}$]+\s*(=>|\/\*))/u;
const CLASS_HEAD = /\bclass\b[^{};]*\{\s*$/;
const FIELD = /^(static\s+)?#?[\p{ID_Continue}$]+\s*[;=}]/u;
const DECLARED = /\bfunction[ *]+([\w$]+) ?$/;

export function isTopLevel({ name, line, column }: Func): boolean {
  return name === "" && line === 1 && column === 1;
}

export function looksMinified(funcs: readonly Func[]): boolean {
  return funcs.some(({ column }) => column > MINIFIED_COLUMN);
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (const end = /\r\n?|[\n\u2028\u2029]/g; end.test(text);) starts.push(end.lastIndex);
  return starts;
}
