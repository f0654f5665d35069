import type { Head } from "@profpipe/core";

/** How much of each value is kept: enough to see what it begins with. */
const GLIMPSE = 2048;

/**
 * The keys of the JSON object that an input begins with, as far as its head goes, each with the
 * start of its value, without blanks. A Chrome trace has a whole CPU profile nested inside it, so
 * it is not enough that a key occurs somewhere.
 */
export function outline({ text }: Head): Map<string, string> {
  const members = new Map<string, string>();
  let at = text.search(/^[ \t]*\{/m);
  let lastString = "";
  for (let depth = 0; at >= 0 && at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      const start = at + 1;
      for (at = start; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
      if (depth === 1) lastString = text.slice(start, at);
    } else if (char === "{" || char === "[") {
      depth++;
    } else if (char === "}" || char === "]") {
      if (--depth === 0) break;
    } else if (char === ":" && depth === 1) {
      members.set(lastString, text.slice(at + 1, at + GLIMPSE).replace(/\s+/g, ""));
      // None of V8's formats has many keys.
      if (members.size > 32) break;
    }
  }
  return members;
}
