import type { Output } from "@profpipe/core";
import type { RE2JS } from "re2js";
import type { Profile } from "./profile.js";
import { Field } from "./records.js";

/** Matching takes time in proportion to the pattern. Those of real profilers have a few thousand bytes. */
const LONGEST_PATTERN = 1 << 16;

/** True for a function that is to be left out, along with all that it calls. */
export type DropRule = (name: string) => boolean;

/** The rule of the profile's `drop_frames` and `keep_frames`, which are in Go's syntax, RE2. */
export async function dropRuleOf(profile: Profile, out: Output): Promise<DropRule> {
  const patterns = [Field.dropFrames, Field.keepFrames].map((field) => profile.textOfField(field));
  if (patterns[0] === "") return () => false;
  const [drop, keep] = await Promise.all(patterns.map(compile));
  if (!drop || !keep) {
    const message = `the profile's pattern of frames to ${drop ? "keep" : "drop"} is invalid or too long, so all frames are shown`;
    out.warn("drop-frames", message);
    return () => false;
  }
  return (name) => {
    const bare = withoutParameters(name);
    return name !== "" && drop.matches(bare) && !(patterns[1] !== "" && keep.matches(bare));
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

async function compile(pattern: string): Promise<RE2JS | undefined> {
  // Few profiles have a pattern, and the engine takes longer to load than a small one to read.
  const { RE2JS } = await import("re2js");
  try {
    return pattern.length > LONGEST_PATTERN ? undefined : RE2JS.compile(pattern);
  } catch {
    return undefined;
  }
}
