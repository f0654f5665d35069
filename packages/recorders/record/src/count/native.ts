// Counts in any other program, by its symbols.
import { symbolizerOf } from "./addr2line.js";
import type { Counted } from "./counted.js";

const SAMPLE =
  "For the cause, compare sampled runs: profpipe record --runs 6 -- BEFORE --versus AFTER.";
const COMPILED = "(compiled code)";
const LUAU_COLLECTOR = "luaC_step";
/** Haxe that was compiled to C does not run it. */
const HASHLINK_JIT = "hl_module_init";

/** Each with a function whose running shows that it applies. */
const NOTES: readonly [string, string][] = [
  ["luau_execute", `All Luau functions count as the interpreter, luau_execute. ${SAMPLE}`],
  [
    LUAU_COLLECTOR,
    "Luau's collector goes by the clock and varies by some percent, so its phase is gc, not work. Only --runs can judge it.",
  ],
  [HASHLINK_JIT, `All Haxe functions count as ${COMPILED}. ${SAMPLE}`],
];

export function countedNative(): Counted {
  const notes = new Set<string>();
  return {
    describe: (part) => ({ phase: "work", symbolize: symbolizerOf(part) }),
    roleOf(frame) {
      const { func, table } = frame;
      if (/^_dl_(start|init)$/.test(func.name)) return "startup";
      // An address would differ from one build to the next.
      const name = func.name.replace(/^0x[\da-f]+$/, func.file ? "(unnamed)" : COMPILED);
      for (const [sign, note] of NOTES) if (name.includes(sign)) notes.add(note);
      if (name.includes(LUAU_COLLECTOR)) return "timed-gc";
      if (name === HASHLINK_JIT) return "startup";
      return name === func.name ? frame : table.frame({ func: { ...func, name } });
    },
    notes: () => [...notes],
  };
}
