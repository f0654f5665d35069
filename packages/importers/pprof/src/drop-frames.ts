import type { Output } from "@profpipe/core";
import type { Profile } from "./profile.js";
import { Field } from "./records.js";

/** Bounds for one alternative of a pattern, within which matching cannot take long. */
const MOST_REPEATS = 3;
const MOST_CHOICES = 10;

/** Whether the profile asks for a function to be left out, along with all that it calls. */
export function dropRuleOf(profile: Profile, out: Output): (name: string) => boolean {
  const patterns = [Field.dropFrames, Field.keepFrames].map((field) => profile.textOfField(field));
  if (patterns[0] === "") return () => false;
  const [drop, keep] = patterns.map(compile);
  if (!drop || !keep) {
    const message = `the profile's pattern of frames to ${drop ? "keep" : "drop"} is invalid or too intricate, so all frames are shown`;
    out.warn("drop-frames", message);
    return () => false;
  }
  return (name) => {
    const bare = withoutParameters(name);
    return name !== "" && drop.test(bare) && !(patterns[1] !== "" && keep.test(bare));
  };
}

/** As pprof does before it matches: `.f(int)` is `f`. */
function withoutParameters(name: string): string {
  const bare = name.startsWith(".") ? name.slice(1) : name;
  for (const match of bare.matchAll(/\(anonymous namespace\)|operator\(\)|\(/g)) {
    if (match[0] === "(") return bare.slice(0, match.index);
  }
  return bare;
}

function compile(pattern: string): RegExp | undefined {
  try {
    return isQuick(pattern) ? new RegExp(`^(?:${pattern})$`) : undefined;
  } catch {
    return undefined;
  }
}

/** pprof's engine never backtracks. Ours does, so a pattern such as `(a+)+b` could hang it. */
function isQuick(pattern: string): boolean {
  const syntax = pattern.replace(/\\./gs, "x");
  if (/\)[*+{]/.test(syntax)) return false;
  let [depth, repeats, choices] = [0, 0, 0];
  for (const character of syntax) {
    if (character === "(") depth++;
    else if (character === ")") depth--;
    else if (character === "|" && depth === 0) [repeats, choices] = [0, 0];
    else if ("*+{".includes(character)) repeats++;
    else if ("?|".includes(character)) choices++;
    if (repeats > MOST_REPEATS || choices > MOST_CHOICES) return false;
  }
  return true;
}
