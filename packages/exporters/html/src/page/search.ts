import type { FunctionText } from "../data.js";
import type { Frame } from "./frames.js";

/** Whether each function matches. */
export type Matches = readonly boolean[];

/**
 * Looks in names and locations, ignoring case. Names are full of brackets, dots and stars, so the
 * query is plain text unless it is written `/like this/`.
 */
export function search(query: string, functions: readonly FunctionText[]): Matches {
  const test = testFor(query);
  return functions.map(([name, location]) => test(name) || test(location));
}

function testFor(query: string): (text: string) => boolean {
  const pattern = parsePattern(query);
  const lower = query.toLowerCase();
  return (text) => text.toLowerCase().includes(lower) || (pattern?.test(text) ?? false);
}

function parsePattern(query: string): RegExp | undefined {
  if (!/^\/.+\/$/.test(query)) return undefined;
  try {
    return new RegExp(query.slice(1, -1), "i");
  } catch {
    return undefined;
  }
}

export function isMatch({ func }: Frame, matches: Matches): boolean {
  return func !== undefined && matches[func];
}

/** The matching frames in `root` that have no matching caller, so that none is counted twice. */
export function outermostMatches(root: Frame, matches: Matches): Frame[] {
  const found: Frame[] = [];
  const pending = [root];
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    if (isMatch(frame, matches)) found.push(frame);
    else for (const child of frame.children) pending.push(child);
  }
  return found;
}
