// V8 keeps only the innermost frames of a deep stack, and does not say when it has dropped others.
import type { Stack } from "@profpipe/core";
import { findCutV8Stacks } from "@profpipe/core/internal";
import type { Interner } from "./call-tree.js";
import type { Site } from "./hot-lines.js";

export const CUT = "cut stacks";

/** The allocation sampler takes 128 frames, and may add `(deopt)`. */
export function isCutAllocation(stack: Stack): boolean {
  return stack?.depth === 128 || (stack?.depth === 129 && stack.frame.func.name === "(deopt)");
}

/** Labels the sites of a CPU profile whose stacks V8 has cut. */
export function markCutSites(shares: [Site, number][][], interner: Interner): [Site, number][][] {
  const cut = findCutV8Stacks(shares.map(([[{ stack }]]) => stack));
  return shares.map((sites) => {
    const [[{ stack, labels: own }]] = sites;
    if (!cut.has(stack)) return sites;
    const labels = interner.labels({ ...own, unplaced: CUT });
    return sites.map(([site, share]) => [{ stack: site.stack, labels }, share]);
  });
}
