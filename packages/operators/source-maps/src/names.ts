// A map does not say what a function was called. It leads to some place in the function's head,
// and which place depends on the tool. So the name is read from the head that lies around it.
import { REACH } from "./script.js";

const NAME = String.raw`#?[\p{ID_Start}$_][\p{ID_Continue}$]*`;
const MODIFIERS = String.raw`(?:(?:export|default|const|let|var|public|private|protected|static|override|readonly|abstract|async)\s+)*`;
/** From a name to the first parameter. */
const OPENING = String.raw`\s*(?:<[^()]*>\s*)?(?:\(\s*)?`;
/** A function as a value, up to its first parameter. */
const VALUE = String.raw`\s*(?:\((?=\(|async|function))?(?:async\b\s*)?(?:function\b\s*\*?(?=\s*[<(])|(?=[<(]|${NAME}\s*=>))${OPENING}`;
const TYPE = String.raw`(?:\s*:(?:[^=;\n]|=>)*)?`;

const pattern = (source: string): RegExp =>
  new RegExp(String.raw`(?<![\p{ID_Continue}$#.])${source}`, "gu");

const HEADS = [
  pattern(String.raw`export\s+(default)\b${VALUE}`),
  pattern(String.raw`${MODIFIERS}function\b\s*\*?\s*(${NAME})${OPENING}`),
  pattern(String.raw`${MODIFIERS}(${NAME}(?:\.${NAME})*)${TYPE}\s*=${VALUE}`),
  pattern(String.raw`(?<=[{,\n]\s*)(${NAME})\s*:${VALUE}`),
];
const METHOD = pattern(
  String.raw`${MODIFIERS}(?:\*\s*)?((?:[gs]et )?${NAME})(?=\s*[<(])${OPENING}`,
);
/** At the start of a line, so that a comment's "this class does" is not taken for one. */
const CLASS = new RegExp(
  String.raw`(?:^|[;{}])[ \t]*${MODIFIERS}(?:class\s+(?!extends\b)(${NAME})|(${NAME})\s*=\s*class\b)`,
  "gmu",
);

/**
 * The name of the function whose head is at `offset` of an original source.
 *
 * @param isMethod - A method's head looks like a call, so it counts only where one is expected.
 */
export function nameAt(text: string, offset: number, isMethod: boolean): string | undefined {
  const start = Math.max(0, offset - REACH);
  const near = text.slice(start, offset + REACH);
  // A default value's head lies within that of its function, and the innermost is meant.
  let found: { name: string; index: number } | undefined;
  for (const head of isMethod ? [...HEADS, METHOD] : HEADS) {
    for (const { 0: whole, 1: name, index } of near.matchAll(head)) {
      if (start + index > offset) break;
      if (start + index + whole.length < offset || /^(function|async)$/.test(name)) continue;
      if (!found || (index > found.index && head !== METHOD)) found = { name, index };
    }
  }
  if (found?.name === "constructor") return classAt(text, offset);
  // V8 leaves these out too.
  return found?.name.replace(/^this\.|\.prototype(?=\.)/, "");
}

/** The name of the `async` function whose head or first statement is at `offset`. */
export function asyncNameAt(text: string, offset: number): string | undefined {
  const at = text.lastIndexOf("async", offset + "export default ".length);
  return at < 0 || offset - at > REACH ? undefined : nameAt(text, at, true);
}

/** The name of the last class that begins at or before `offset`. */
export function classAt(text: string, offset: number): string | undefined {
  let name: string | undefined;
  for (const found of text.slice(0, offset + REACH).matchAll(CLASS)) {
    if (found.index <= offset) name = found.at(1) ?? found.at(2);
  }
  return name;
}

/** Where the last function of this name before `offset` is declared, or -1. */
export function declarationOf(name: string, text: string, offset: number): number {
  for (let at = offset; at > 0 && (at = text.lastIndexOf(name, at - 1)) >= 0;) {
    if (nameAt(text, at, false) === name) return at;
  }
  return -1;
}

const DECLARATION = pattern(
  String.raw`(?:function\b\s*\*?\s*(${NAME})|(?:const|let|var)\s+(${NAME})${TYPE}\s*=${VALUE})`,
);

/** The name and the offset of each function that a source declares. */
export function* declarationsIn(text: string): Iterable<[name: string, offset: number]> {
  for (const found of text.matchAll(DECLARATION)) yield [found.at(1) ?? found[2], found.index];
}
