// Counts in Julia, by Julia function.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { CALLERS, hoistCollections } from "./collections.js";
import { type Counted, shortName, triggerOf } from "./counted.js";
import { readJitDump } from "./jit-dump.js";

const END_OF_STARTUP = "true_main";
/** The compiler is itself Julia code, so only the time at which a function ran tells whose it is. */
const COMPILERS = ["jl_type_infer", "jl_generate_fptr_impl", "jl_compile_codeinst_impl"];

export const JULIA_VALGRIND_FLAGS: readonly string[] = [
  `--dump-before=${END_OF_STARTUP}`,
  // Valgrind drops an option whose pattern another has too.
  ...COMPILERS.flatMap((name) => [`--dump-before=${name}`, `--dump-after=*${name.slice(1)}`]),
  `--separate-callers${CALLERS}=*jl_gc_collect`,
  // Precompiling a package is no part of the program, and would take hours.
  "--trace-children-skip-by-arg=--output-ji,--output-o",
];

export function juliaVariables(folder: string): NodeJS.ProcessEnv {
  return {
    ENABLE_JITPROFILING: "1",
    JITDUMPDIR: folder,
    // An idle thread would spin for a time, and not for a number of instructions.
    JULIA_THREAD_SLEEP_THRESHOLD: "0",
    OPENBLAS_NUM_THREADS: process.env.OPENBLAS_NUM_THREADS ?? "1",
    // Valgrind's processor may lack features of the real one, for which packages would be compiled.
    JULIA_CPU_TARGET: process.env.JULIA_CPU_TARGET ?? "generic",
  };
}

const METHOD = /^(?:julia|japi\d)_(.+)_\d+(?:\.\w+)*$/;
/** These only lead from one method to another. */
const WRAPPER = /^(j|jfptr|jlcapi|jlplt|jsysw)_|^tojlinvoke/;
/** These also run outside those: LLVM as it sets itself up, and the Lisp that lowers syntax. */
const COMPILES = /^(llvm::|(fl_applyn?|apply_cl)$)/;
/** In a precompiled image, `push!` is `pushNOT.`. */
const SIGNS: Readonly<Record<string, string>> = {
  ...{ NOT: "!", YY: "#", DOT: ".", AT: "@", COL: ":", LT: "<", EQ: "=", GT: ">" },
  ...{ SUM: "+", SUB: "-", MUL: "*", DIV: "/", POW: "^", REM: "%", AND: "&", OR: "|" },
};
const COLLECTOR = /^i?jl_gc_collect$/;
const ESCAPE = new RegExp(`(${Object.keys(SIGNS).join("|")})\\.`, "g");

/** Undefined for another program. */
export async function countedJulia(folder: string, pid: number): Promise<Counted | undefined> {
  const dumps = await readdir(join(folder, ".debug"), { recursive: true }).catch(() => []);
  const dump = dumps.find((path) => path.endsWith(`jit-${pid}.dump`));
  if (dump === undefined) return undefined;
  const code = readJitDump(await readFile(join(folder, ".debug", dump)));
  let isStarting = true;
  let compilers = 0;

  return {
    describe(part) {
      const phase = isStarting ? "startup" : compilers > 0 ? "compile" : "work";
      const [option, name] = triggerOf(part).split("=");
      isStarting &&= name !== END_OF_STARTUP;
      if (COMPILERS.includes(name)) compilers += option === "--dump-before" ? 1 : -1;
      return {
        phase,
        places: hoistCollections(part.places, COLLECTOR, /^(0x|julia_|japi\d_)/),
        symbolize(entry, address) {
          const { name, lines = [] } = code.at(entry).at(-1) ?? {};
          if (name === undefined) return [];
          const file = lines.at(0)?.file;
          const here = lines.findLast((each) => each.address <= address);
          return [{ func: { name, file }, line: here?.file === file ? here?.line : 0 }];
        },
      };
    },
    roleOf(frame) {
      const { func, line, table } = frame;
      const name = METHOD.exec(func.name)?.[1].replace(ESCAPE, (_, key: string) => SIGNS[key]);
      if (name) return table.frame({ func: { ...func, name }, line });
      if (COLLECTOR.test(func.name)) return "gc";
      if (COMPILES.test(func.name)) return "compile";
      return { builtin: WRAPPER.test(func.name) ? undefined : shortName(frame) };
    },
  };
}
