import { printable } from "../reports/format.js";

/** For a POSIX shell. */
export function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", `'\\''`)}'`;
  const bytes = (text: string): string =>
    [...new TextEncoder().encode(text)]
      .map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`)
      .join("");
  return `$'${[...word].map((each) => (printable(each) === each ? each.replace(/['\\]/, "\\$&") : bytes(each))).join("")}'`;
}
