import { eastAsianWidth } from "get-east-asian-width";

// Julia measures code point by code point, not by grapheme, and so must we to cut where it cuts.
const ASCII = /^[ -~]*$/;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Mc}\p{Cf}]/u;

/** The columns that `text` takes. */
export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += characterWidth(character);
  return width;
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

/** `abcdef` in 4 columns is `abc…`. */
export function cutEnd(text: string, width: number): string {
  return widthOf(text) <= width ? text : `${take(text, width - 1).join("")}…`;
}

/** `abcdef` in 4 columns is `…def`. */
export function cutStart(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  return `…${take([...text].reverse(), width - 1)
    .reverse()
    .join("")}`;
}

function take(characters: Iterable<string>, width: number): string[] {
  const taken: string[] = [];
  for (const character of characters) {
    width -= characterWidth(character);
    if (width < 0) break;
    taken.push(character);
  }
  return taken;
}

function characterWidth(character: string): number {
  return ZERO_WIDTH.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0);
}
