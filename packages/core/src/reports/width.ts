import { eastAsianWidth } from "get-east-asian-width";

/** Below the combining marks, and among the dots and lines that trees are drawn with, each character is one column. */
const ALL_NARROW = /^[ -~\xa0-\xac\xae-\u02ff\u2026\u2500-\u257f]*$/;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;

/** The columns that printable text takes in a terminal, code point by code point. */
export function textWidth(text: string): number {
  if (ALL_NARROW.test(text)) return text.length;
  let width = 0;
  for (const character of text) {
    if (!ZERO_WIDTH.test(character)) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

/** At most `width` columns of `text`, with `…` in place of its start or end. */
export function cutText(
  text: string,
  width: number,
  lose: "start" | "end",
  widthOf: (text: string) => number = textWidth,
): string {
  if (widthOf(text) <= width) return text;
  const kept: string[] = [];
  let used = 1;
  for (const character of lose === "end" ? text : [...text].reverse()) {
    if ((used += widthOf(character)) > width) break;
    kept.push(character);
  }
  return lose === "end" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}
