// V8 keeps only the innermost frames of a deep stack, and does not say when it has dropped others.
import { framesOf, type Func, type Stack, type StackNode } from "@profpipe/core";
import type { Interner } from "./call-tree.js";
import type { Site } from "./hot-lines.js";

export const CUT = "cut stacks";

/** The allocation sampler takes 128 frames, and may add `(deopt)`. */
export function isCutAllocation(stack: Stack): boolean {
  return stack?.depth === 128 || (stack?.depth === 129 && stack.frame.func.name === "(deopt)");
}

/** The CPU sampler takes 255 frames, and then drops a few that it cannot name. */
const FULL = 253;
/** In a recursion through a built-in function, such as `forEach`, every second frame has no name. */
const HALF = 120;
/** Inlined functions add frames, but not this many. Such a stack is not V8's. */
const FOREIGN = 1024;

/** Labels the sites of a CPU profile whose stacks V8 has cut. */
export function markCutSites(shares: [Site, number][][], interner: Interner): [Site, number][][] {
  const stacks = shares.flatMap(([[{ stack }]]) => (stack && stack.depth < FOREIGN ? [stack] : []));
  if (stacks.every(({ depth }) => depth < HALF)) return shares;
  const cut = findCutStacks(stacks);
  return shares.map((sites) => {
    const [[{ stack, labels: own }]] = sites;
    if (!cut.has(stack)) return sites;
    const labels = interner.labels({ ...own, unplaced: CUT });
    return sites.map(([site, share]) => [{ stack: site.stack, labels }, share]);
  });
}

/** A cut stack is deep, and begins with a function that elsewhere has a caller. */
function findCutStacks(stacks: readonly StackNode[]): Set<Stack> {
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
  return new Set(stacks.filter((stack) => stack.depth >= HALF && isCut(stack)));
}
