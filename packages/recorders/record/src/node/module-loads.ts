// Says whose module Node.js's loader was at, by a hidden frame above the loader's own.
import { framesOf, type Output, perStack, type Stack } from "@profpipe/core";
import { loadingFrameName, npmPackageOf } from "@profpipe/core/internal";
import type { Load } from "../preload/protocol.js";
import type { ThreadSamples } from "./samples.js";

/** An ES module that a thread has compiled. */
export interface EsModule {
  readonly url: string;
  readonly length: number;
}

/** To `find` a module is all that comes before Node.js makes its object, which notes the time. */
type Phase = "none" | "find" | "load" | "detect" | "compileEs" | "findEs";

const PHASES: readonly (readonly [RegExp, Phase])[] = [
  [/^(loadBuiltinModule|builtinStrategy|compileFor\w+Loader) /m, "none"],
  [/^(compileSourceTextModule|moduleStrategy) /m, "compileEs"],
  // Where a package does not state its type, each file is parsed to find out.
  [/^detectModuleFormat /m, "detect"],
  [/^(Module\.)?_resolveFilename |^resolveForCJS/m, "find"],
  [/ node:internal\/(modules\/cjs|deps\/cjs-module-lexer)\/|^cjsPreparse/m, "load"],
  [/^commonjsStrategy /m, "find"],
  [/ node:internal\/modules\/esm\//, "findEs"],
];
/** A reader tells from its depth that V8 has cut a stack. */
const DEEP = 119;

/** How many frames are the program's, or lie above one that is. */
const callersOf = perStack(
  (stack) =>
    framesOf(stack).findLastIndex(({ func }) => /^(?!node:|profpipe:|wasm:)./.test(func.file)) + 1,
);

const phaseOf = perStack((stack): Phase => {
  const inner = framesOf(stack).slice(callersOf(stack));
  const text = inner.map(({ func }) => `${func.name} ${func.file}`).join("\n");
  return PHASES.find(([pattern]) => pattern.test(text))?.[1] ?? "none";
});

/** The ticks in which the loader was at CommonJS modules, or at ES modules. */
export function ticksLoading({ stacks, weights }: ThreadSamples, isEs: boolean): number {
  const phases: Phase[] = isEs ? ["detect", "compileEs", "findEs"] : ["detect", "find", "load"];
  return stacks.reduce(
    (sum, stack, i) => sum + (phases.includes(phaseOf(stack)) ? weights[i] : 0),
    0,
  );
}

/**
 * CommonJS modules have their times. Nothing tells when each ES module was compiled, so those share
 * that time by their length, and the time to find them evenly.
 */
export function chargeLoads(
  thread: ThreadSamples,
  loads: readonly Load[],
  modules: readonly EsModule[],
  out: Output,
): void {
  if (thread.stacks.every((stack) => phaseOf(stack) === "none")) return;
  const phases = Array.from(thread.ticks.view(), (index) => phaseOf(thread.stacks[index]));
  const paths = commonJsPaths(thread, phases, loads);
  for (const [wanted, sizeOf] of SHARES) {
    const ticks = phases.flatMap((phase, i) => (wanted.includes(phase) && !paths.has(i) ? i : []));
    const next = dealer(modules, sizeOf, ticks.length);
    for (const tick of ticks) paths.set(tick, next());
  }
  thread.rewriteTicks((stack: Stack, tick) => {
    const path = paths.get(tick);
    if (path === undefined || (stack?.depth ?? 0) >= DEEP) return stack;
    const frame = out.frame({ func: { name: loadingFrameName(npmPackageOf(path)) } });
    return out.stack(framesOf(stack).toSpliced(callersOf(stack), 0, frame));
  });
}

const SHARES: readonly (readonly [readonly Phase[], (module: EsModule) => number])[] = [
  [["detect", "compileEs"], ({ length }) => length],
  [["findEs"], () => 1],
];

/** By tick: the module that was last noted or, for what leads up to a note, the next. */
function commonJsPaths(
  { stacks, ticks, times }: ThreadSamples,
  phases: readonly Phase[],
  loads: readonly Load[],
): Map<number, string | undefined> {
  const paths = new Map<number, string | undefined>();
  let last = loads.length - 1;
  let next: string | undefined;
  for (let tick = phases.length - 1; tick >= 0; tick--) {
    while (last >= 0 && loads[last][0] * 1000 > times.data[tick]) next = loads[last--][1];
    const phase = phases[tick];
    if (phase === "load") paths.set(tick, loads[last]?.[1]);
    if (phase === "find" || phase === "detect") {
      if (next !== undefined) paths.set(tick, next);
    } else if (phase === "none" ? callersOf(stacks[ticks.data[tick]]) > 0 : phase !== "findEs")
      next = undefined;
  }
  return paths;
}

/** Deals so many ticks to the modules in their order, each its share. */
function dealer(
  modules: readonly EsModule[],
  sizeOf: (module: EsModule) => number,
  ticks: number,
): () => string | undefined {
  const step = modules.reduce((sum, module) => sum + sizeOf(module), 0) / ticks;
  let [at, left] = [-1, step / 2];
  return () => {
    while (left > 0 && at + 1 < modules.length) left -= sizeOf(modules[++at]);
    left += step;
    return modules[at]?.url;
  };
}
