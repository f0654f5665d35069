// Finds a call in JavaScript or TypeScript by its callee's name. It does not parse, and gives up when in doubt.
import type { Func } from "@profpipe/core";
import { cached, partitionPoint } from "@profpipe/core/internal";

const TEMPLATE = /`(?:[^`\\]|\\[^])*`/;
/** Templates are matched so that no quote or slash in them begins one of the others. */
const NOT_CODE = anyOf(
  TEMPLATE,
  /\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/,
  /\/(?<=(?:[(,=:[!&|?{;]|=>|\breturn)\s{0,80}\/)(?:[^/[\\\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,500}\//,
);
const TOKEN = anyOf(TEMPLATE, /\n[ \t]*(?=[^\s{])|=>|[()[\]{},;]/);
const WORD = /[\p{ID_Continue}$]+/gu;
const CALLS = /\s*(?:\?\.)?[(<]/y;
/** After a closing brace, these show that it ended a return type. */
const GOES_ON = /\s*[{>|&]|\[/y;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "g");
}

/** Offsets in the text. */
type Range = readonly [start: number, end: number];

export class Script {
  /** The text, with spaces for its comments, strings and regular expressions. */
  readonly #code: string;
  readonly #lineStarts: number[] = [0];
  readonly #mentions = new Map<string, number[]>();
  readonly #funcs: readonly Func[];
  readonly #ranges = new Map<Func, Range>();

  /** @param funcs - Those of its functions that are known to have run. */
  constructor(lines: readonly string[], funcs: readonly Func[]) {
    this.#funcs = funcs.filter(({ line, column }) => line > 0 && column > 0);
    this.#code = lines
      .join("\n")
      .replace(NOT_CODE, (text) => (text.startsWith("`") ? text : text.replace(/[^\n]/g, " ")));
    for (const text of lines)
      this.#lineStarts.push((this.#lineStarts.at(-1) ?? 0) + text.length + 1);
    for (const { 0: word, index } of this.#code.matchAll(WORD)) {
      cached(this.#mentions, word, () => []).push(index);
    }
  }

  /** The line of `caller` that calls `callee`, if no other line of it has that name. */
  lineOfCall(caller: Func, callee: Func): number | undefined {
    const name = callee.name.split(/[.#]/).at(-1) ?? "";
    const [start, end] = this.#rangeOf(caller);
    const all = this.#mentions.get(name) ?? [];
    const from = (offset: number): number => partitionPoint(all.length, (i) => all[i] < offset);
    const mentions = all.slice(from(start), from(end));
    if (mentions.length === 0) return undefined;

    // What a function within it calls is not its call, and neither is the callee's definition.
    const others = this.#funcs
      .filter((func) => this.#offsetOf(func) > start && this.#offsetOf(func) < end)
      .map((func) => this.#rangeOf(func));
    const isDefinition = (at: number): boolean =>
      callee.file === caller.file &&
      this.#lineOf(at) === callee.line &&
      at <= this.#offsetOf(callee);
    const own = mentions.filter(
      (at) => !isDefinition(at) && !others.some(([first, last]) => first <= at && at < last),
    );
    const isOneLine = new Set(own.map((at) => this.#lineOf(at))).size === 1;
    // A name that is only handed on may be called anywhere.
    const isCalled = own.some((at) => this.#has(CALLS, at + name.length));
    return isOneLine && isCalled ? this.#lineOf(own[0]) : undefined;
  }

  #rangeOf(func: Func): Range {
    const isTopLevel = func.name === "" && func.line === 1 && func.column === 1;
    return cached(this.#ranges, func, () =>
      isTopLevel ? [0, this.#code.length] : [this.#offsetOf(func), this.#endOf(func)],
    );
  }

  /** A function ends with its body's brace or, if it is an expression, with that. */
  #endOf(func: Func): number {
    const lineStart = this.#lineStarts[func.line - 1] ?? 0;
    const indent = this.#code.slice(lineStart, this.#lineStarts[func.line]).search(/\S|$/);
    let [depth, isArrow] = [0, false];
    TOKEN.lastIndex = this.#offsetOf(func);
    for (let found; (found = TOKEN.exec(this.#code));) {
      const { 0: token, index } = found;
      if ("([{".includes(token)) depth++;
      else if (")]}".includes(token) && --depth < 0) return index;
      if (depth > 0) continue;
      isArrow ||= token === "=>";
      // Before the body, a comma is in a type.
      if (token === ";" || (token === "," && isArrow)) return index;
      if (token === "}" && !this.#has(GOES_ON, index + 1)) return index;
      if (token.startsWith("\n") && token.length - 1 <= indent) return index;
    }
    return this.#code.length;
  }

  #has(sticky: RegExp, at: number): boolean {
    sticky.lastIndex = at;
    return sticky.test(this.#code);
  }

  #offsetOf({ line, column }: Func): number {
    return (this.#lineStarts[line - 1] ?? this.#code.length) + column - 1;
  }

  #lineOf(offset: number): number {
    return partitionPoint(this.#lineStarts.length, (i) => this.#lineStarts[i] <= offset);
  }
}
