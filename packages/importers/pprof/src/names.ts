import { type Demangler, isMangled, type Output } from "@profpipe/core";
import { type DropRule, dropRuleOf } from "./drop-frames.js";
import type { Profile } from "./profile.js";
import { Field } from "./records.js";

/** What becomes of a function's name in the file. */
export interface Names {
  readonly shown: (name: string) => string;
  readonly isDropped: DropRule;
}

const asItIs = (name: string): string => name;

/** pprof demangles before it drops frames, so the pattern sees demangled names even where they are not shown. */
export async function namesOf(
  profile: Profile,
  demangler: Demangler | undefined,
  showsDemangled: boolean,
  out: Output,
): Promise<Names> {
  const isDropped = await dropRuleOf(profile, out);
  let mangled = 0;
  for (const { name, systemName } of profile.functions.values()) {
    if (isMangled(profile.text(name) || profile.text(systemName))) mangled++;
  }
  if (mangled > 0 && showsDemangled && !demangler) {
    out.warn(
      "mangled",
      `${mangled} name(s) are mangled; the demangler of @profpipe/demangle shows them as in the source`,
    );
  }
  const isNeeded = mangled > 0 && (showsDemangled || profile.textOfField(Field.dropFrames) !== "");
  if (!demangler || !isNeeded) return { shown: asItIs, isDropped };
  const demangle = await demangler();
  if (showsDemangled) return { shown: demangle, isDropped };
  return { shown: asItIs, isDropped: (name) => isDropped(demangle(name)) };
}
