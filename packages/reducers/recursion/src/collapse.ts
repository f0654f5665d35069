import {
  createRowIndex,
  type Frame,
  framesOf,
  perPrefix,
  type Stack,
  type StackNode,
} from "@profpipe/core";

type Fold = (stack: Stack) => Stack;

/** Up to this depth, going over a whole stack costs less than keeping a result for each prefix. */
const SHALLOW = 64;

// In both folds the innermost of the repeated frames survives. It has the line that made the next
// call or did the work, so no self weight moves, not even to another line.

/** `A B B C` becomes `A B C`. */
export function createDirectFold(): Fold {
  const byPrefix = perPrefix<Stack>(null, (folded, { frame }) =>
    frame.table.push(folded?.frame.func === frame.func ? folded.parent : folded, frame),
  );
  return withShortcut(byPrefix, (kept, { func }) =>
    kept.at(-1)?.func === func ? kept.length - 1 : -1,
  );
}

/** `A B C B D` becomes `A B D`. */
export function createCollapseFold(): Fold {
  const path = new IndexedPath();
  const byPrefix = perPrefix<Stack>(null, (folded, node) => {
    path.moveTo(folded);
    const earlier = path.find(node);
    return node.frame.table.push(earlier ? earlier.parent : folded, node.frame);
  });
  return withShortcut(byPrefix, (kept, { func }) => kept.findIndex((frame) => frame.func === func));
}

/** Folds a shallow stack in one go. `repeated` says which frame a new one returns to, or -1. */
function withShortcut(
  byPrefix: Fold,
  repeated: (kept: readonly Frame[], frame: Frame) => number,
): Fold {
  return (stack) => {
    if (stack === null || stack.depth > SHALLOW) return byPrefix(stack);
    const kept: Frame[] = [];
    for (const frame of framesOf(stack)) {
      const earlier = repeated(kept, frame);
      if (earlier >= 0) kept.length = earlier;
      kept.push(frame);
    }
    return kept.length === stack.depth ? stack : stack.frame.table.stack(kept);
  };
}

/**
 * One stack without repeats, in which a function is found at once. Moving it to another stack
 * costs only the frames that differ, where a search up the parents would be quadratic in the depth.
 */
class IndexedPath {
  readonly #functionOf = createRowIndex("function");
  readonly #nodes: StackNode[] = [];
  /** By function: where in `#nodes` it was last put. It may have gone since. */
  readonly #indexes = new Map<number, number>();

  moveTo(stack: Stack): void {
    const nodes = this.#nodes;
    nodes.length = stack?.depth ?? 0;
    for (let node = stack; node !== null && nodes[node.depth - 1] !== node; node = node.parent) {
      nodes[node.depth - 1] = node;
      this.#indexes.set(this.#functionOf(node.frame), node.depth - 1);
    }
  }

  /** The node on the path that is in the same function as `other`. */
  find({ frame }: StackNode): StackNode | undefined {
    const index = this.#indexes.get(this.#functionOf(frame));
    const node = index === undefined ? undefined : this.#nodes.at(index);
    return node?.frame.func === frame.func ? node : undefined;
  }
}
