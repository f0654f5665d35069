// What V8's CPU profiles have in common, whether they come alone or inside a Chrome trace.
import type { SampleInit } from "../plugins/capture-writer.js";
import { framesOf, type Func, type Stack, type StackNode } from "./stack.js";

/** V8 shows no frame for a wait. Our recorders add one of this name. */
export const V8_WAIT = "Atomics.wait";

/** The stand-in frames for time that was not spent in a function. */
const STATES = new Map([
  ["(garbage collector)", "gc"],
  ["(idle)", "idle"],
  ["(program)", "program"],
  [V8_WAIT, "sleeping"],
]);

/** The label `state` of a tick. */
export function v8StateOf(stack: Stack): string {
  return (stack?.frame.func.file === "" && STATES.get(stack.frame.func.name)) || "running";
}

/** A tick as a sample of `time` and `samples`. Its ends are in microseconds from the capture's start. */
export function v8Tick(
  { stack, labels }: Pick<SampleInit, "stack" | "labels">,
  from: number,
  until: number,
): SampleInit {
  const timestamp = Math.max(0, Math.round(from * 1000));
  const time = Math.max(0, Math.round(until * 1000) - timestamp);
  return { stack, labels, timestamp, values: [time, 1] };
}

/** The CPU sampler takes the innermost 255 frames, and then drops a few that it cannot name. */
const FULL = 253;
/** In a recursion through a built-in function, such as `forEach`, every second frame has no name. */
const HALF = 120;
/** Inlined functions add frames, but not this many. Such a stack is not V8's. */
const FOREIGN = 1024;

/**
 * The stacks of a profile that have lost their outer frames, which V8 does not mark. Such a stack is
 * deep, and begins with a function that elsewhere has a caller.
 */
export function findCutV8Stacks(all: readonly Stack[]): Set<Stack> {
  const stacks = all.flatMap((stack) => (stack && stack.depth < FOREIGN ? [stack] : []));
  const deep = stacks.filter(({ depth }) => depth >= HALF);
  if (deep.length === 0) return new Set();
  const [callees, entries] = [new Set<Func>(), new Set<Func>()];
  for (const stack of stacks) {
    const [first, ...others] = framesOf(stack);
    if (stack.depth < HALF) entries.add(first.func);
    for (const { func } of others) callees.add(func);
  }
  function isCut(stack: StackNode): boolean {
    const [{ func: first }, ...others] = framesOf(stack);
    if (first.file.startsWith("node:internal/main/")) return false;
    if (stack.depth >= FULL || others.some(({ func }) => func === first)) return true;
    // An async function has a caller only until its first `await`.
    return callees.has(first) && !entries.has(first);
  }
  return new Set(deep.filter(isCut));
}

/** The npm package that a file is in: the innermost, as with nested folders, pnpm and Yarn's archives. */
export function npmPackageOf(path: string): string | undefined {
  return /.*(?:^|[/\\])node_modules[/\\]((?:@[^/\\]+[/\\])?[^./\\][^/\\]*)[/\\]/
    .exec(path)?.[1]
    .replace("\\", "/");
}

/** Our recorder puts a hidden frame above Node.js's loader, to say whose module it loads. */
export function loadingFrameName(npmPackage: string | undefined): string {
  return `(loading ${npmPackage ?? OWN_MODULES})`;
}

const OWN_MODULES = "own modules";

/** For such a frame its package, or null for the user's own modules. */
export function loadedBy({ name, file }: Pick<Func, "name" | "file">): string | null | undefined {
  const loaded = file === "" ? /^\(loading (.+)\)$/.exec(name)?.[1] : undefined;
  return loaded === OWN_MODULES ? null : loaded;
}
