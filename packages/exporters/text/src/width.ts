import { eastAsianWidth } from "get-east-asian-width";

/** Below the combining marks, and among the box-drawing signs, each character is one column. */
const ALL_NARROW = /^[\0-\u02ff…│├└]*$/;

function widthOfCharacter(character: string): number {
  if (/[\p{Mn}\p{Me}\p{Cf}]/u.test(character)) return 0;
  return eastAsianWidth(character.codePointAt(0) ?? 0);
}

/** The columns that printable text takes in a terminal. */
export function widthOf(text: string): number {
  if (ALL_NARROW.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += widthOfCharacter(character);
  return width;
}

/** At most `width` columns of `text`, with `…` in place of its start or end. */
export function cut(text: string, width: number, lose: "start" | "end"): string {
  if (widthOf(text) <= width) return text;
  const characters = lose === "end" ? [...text] : [...text].reverse();
  let count = 0;
  for (let used = 1; (used += widthOfCharacter(characters[count])) <= width;) count++;
  const kept = characters.slice(0, count);
  return lose === "end" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}
