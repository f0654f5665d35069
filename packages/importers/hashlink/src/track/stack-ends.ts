import { framesOf, type Output, type Stack, type StackNode } from "@profpipe/core";
import { UNKNOWN } from "../frames.js";

const DEFAULT_DEPTH = 10;
/** A greater depth overruns a buffer in the VM. */
const MAX_DEPTH = 256;

/**
 * Looks for stacks that lack their outermost frames. A dump does not say so, but its other stacks
 * tell where the program's threads begin.
 */
export class StackEnds {
  readonly #rows = new Map<Stack, number>();
  #last: Stack | undefined;

  add(stack: Stack): void {
    this.#rows.set(stack, (this.#rows.get(stack) ?? 0) + 1);
    this.#last = stack;
  }

  /** Warns of them, and gives those that were cut at the depth limit. */
  findCut(out: Output, limit: number = DEFAULT_DEPTH): Set<Stack> {
    const stacks = [...this.#rows.keys()].filter((stack) => stack !== null);
    const depth = stacks.reduce((deepest, stack) => Math.max(deepest, stack.depth), 0);
    const beginnings = new Set<string>();
    const called = new Set<string>();
    for (const stack of stacks) {
      const [outermost, ...inner] = framesOf(stack).map(({ func }) => func.name);
      if (stack.depth < depth && stack !== this.#last) beginnings.add(outermost);
      for (const name of inner) if (name !== outermost) called.add(name);
    }
    beginnings.delete(UNKNOWN);

    const hasEntry = stacks.some(reachesEntry);
    const looksCut = (stack: StackNode): boolean => {
      const outermost = framesOf(stack)[0].func.name;
      if (reachesEntry(stack) || beginnings.has(outermost)) return false;
      return stack.depth === limit || hasEntry || called.has(outermost);
    };
    const cut = stacks.filter((stack) => stack.depth === depth && looksCut(stack));
    const cutRows = cut.reduce((rows, stack) => rows + (this.#rows.get(stack) ?? 0), 0);
    if (cutRows > 0) {
      out.warn(
        "depth-limit",
        `${cutRows} stack(s) look cut at the depth limit of ${depth}, so totals miss their outermost ` +
          `callers. ${adviceOn(depth)}`,
      );
    }

    // The header's sums cannot show a cut that falls between the frames of the last row.
    const last = this.#last;
    const isLone = last !== undefined && this.#rows.size > 1 && this.#rows.get(last) === 1;
    if (isLone && (last === null || (last.depth < depth && looksCut(last)))) {
      out.warn("maybe-truncated", "the last stack lacks its callers; the dump may be cut short", {
        incomplete: true,
      });
    }
    return new Set(cut);
  }
}

function adviceOn(depth: number): string {
  if (depth >= MAX_DEPTH) return "HashLink cannot keep more.";
  const deeper = Math.min(MAX_DEPTH, Math.max(64, depth * 2));
  return `Start tracking with Profpipe.track(${deeper}); see \`profpipe formats hashlink\`.`;
}

/** The entry point is `.init(?:1)`, and before 1.10 `fun$N(?:1)` with an unknown frame below it. */
function reachesEntry(stack: StackNode): boolean {
  return framesOf(stack)
    .slice(0, 2)
    .some(({ func }) => func.file === "?" || func.name.includes("HaxeThread"));
}
