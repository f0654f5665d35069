import type { Head } from "@profpipe/core";

/** How much of each value is kept: enough to see what it begins with. */
const GLIMPSE = 2048;

/** What V8's formats are known by. An object without any is a line of some log. */
const KEYS = /^(?:nodes|edges|snapshot|head|samples|startTime|endTime|timeDeltas)$/;

/**
 * V8's keys in the first JSON object that has any, as far as the head goes, each with the
 * start of its value, without blanks. A Chrome trace has a whole CPU profile nested inside it, so
 * it is not enough that a key occurs somewhere.
 */
export function outline({ text }: Head): Map<string, string> {
  const members = new Map<string, string>();
  const opening = /^[ \t]*\{(?=\s*")/gm;
  while (members.size === 0 && opening.test(text)) {
    opening.lastIndex = outlineObject(text, opening.lastIndex, members);
  }
  return members;
}

/** Reads on from behind an object's opening brace, and returns where it stopped. */
function outlineObject(text: string, from: number, members: Map<string, string>): number {
  let at = from;
  let lastString = "";
  // None of V8's formats has many keys.
  for (let depth = 1, keys = 0; depth > 0 && keys < 32 && at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      const start = at + 1;
      for (at = start; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
      if (depth === 1) lastString = text.slice(start, at);
    } else if (char === "{" || char === "[") {
      depth++;
    } else if (char === "}" || char === "]") {
      depth--;
    } else if (char === ":" && depth === 1) {
      keys++;
      if (!KEYS.test(lastString)) continue;
      members.set(lastString, text.slice(at + 1, at + GLIMPSE).replace(/\s+/g, ""));
    }
  }
  return at;
}
