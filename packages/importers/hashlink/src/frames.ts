import type { FrameInit } from "@profpipe/core";

/** What HashLink prints for an address that it cannot resolve. */
export const UNKNOWN = "<???>";
/** The label `unplaced` of a stack that has lost its outermost frames. */
export const CUT_STACKS = "cut stacks";

/**
 * Takes `pkg.Class.method(file:line)` apart, at the first `(` and the last `:`, since a path may
 * hold both. Any other text, such as a native frame, is the name as it stands.
 */
export function parseFrame(text: string): FrameInit {
  const open = text.indexOf("(");
  const colon = text.lastIndexOf(":");
  if (open < 0 || colon < open || !/^:-?\d{1,10}\)$/.test(text.slice(colon))) {
    return { func: { name: text } };
  }
  const name = text.slice(0, open);
  const file = text.slice(open + 1, colon);
  const line = Number(text.slice(colon + 1, -1));
  // The entry point runs the static initialisers of every file, and is one function all the same.
  if (name === ".init" && file !== "?")
    return { func: { name, file: "?" }, line, displayPath: file };
  return { func: { name, file }, line };
}
