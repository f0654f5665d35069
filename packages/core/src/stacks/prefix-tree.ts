import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";

/** The id of the empty stack. */
export const EMPTY = -1;

/**
 * The stacks of one table as numbers, each a parent and a frame. A large profile has about ten
 * times as many prefixes as sampled stacks, and here a prefix costs eight bytes.
 */
export class PrefixTree {
  readonly #parents = new Column(Int32Array);
  readonly #frames = new Column(Int32Array);
  // Most stacks are added right after their parent and are found there. These index the others.
  readonly #branches = new PairIndex();
  readonly #branchIds = new Column(Int32Array);

  parentOf(id: number): number {
    return this.#parents.data[id];
  }

  frameOf(id: number): number {
    return this.#frames.data[id];
  }

  /** The id of `parent` with `frame` called from it. A new stack gets the next id. */
  child(parent: number, frame: number): number {
    const size = this.#parents.length;
    const next = parent + 1;
    if (next < size) {
      if (this.parentOf(next) === parent && this.frameOf(next) === frame) return next;
      const branch = this.#branches.intern(parent, frame);
      if (branch < this.#branchIds.length) return this.#branchIds.data[branch];
      this.#branchIds.push(size);
    }
    this.#parents.push(parent);
    this.#frames.push(frame);
    return size;
  }
}
