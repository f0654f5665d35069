import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";

/** The columns of a call tree that lead from a node to its callers. */
export interface Callers {
  readonly parents: Int32Array;
  readonly rows: Int32Array;
  readonly depths: Int32Array;
}

/** So many frames are compared one by one. Few stacks agree on more without recursion. */
const PLAIN_STEPS = 64;

/**
 * Finds how far the callers of two nodes agree. Under deep recursion that is thousands of frames
 * for each stack, so blocks of 2, 4, 8... frames get names that are compared in one step, as in
 * Karp, Miller and Rosenberg's doubling.
 */
export class CallerMatcher {
  readonly #calls: Callers;
  /** Numbers the blocks by their innermost node and level. A block has 2^level frames. */
  readonly #blocks = new PairIndex();
  readonly #names = new Column(Int32Array);
  /** The node above each block. */
  readonly #tops = new Column(Int32Array);
  readonly #halves = new PairIndex();

  constructor(calls: Callers) {
    this.#calls = calls;
  }

  /** How many frames agree from these nodes up, to at `most`, and the nodes above those. */
  match(first: number, second: number, most: number): Record<"count" | "first" | "second", number> {
    const limit = Math.min(most, this.#calls.depths[first]);
    let count = 0;
    for (let level = 0; level >= 0;) {
      const fits = count + (1 << level) <= limit;
      if (fits && this.#nameOf(first, level) === this.#nameOf(second, level)) {
        first = this.#topOf(first, level);
        second = this.#topOf(second, level);
        count += 1 << level;
        if (count >= PLAIN_STEPS) level++;
      } else level--;
    }
    return { count, first, second };
  }

  #nameOf(node: number, level: number): number {
    if (level === 0) return this.#calls.rows[node];
    const block = this.#block(node, level);
    return this.#names.data[block];
  }

  #topOf(node: number, level: number): number {
    if (level === 0) return this.#calls.parents[node];
    const block = this.#block(node, level);
    return this.#tops.data[block];
  }

  // It recurses by level, so 20 deep for a million frames.
  #block(node: number, level: number): number {
    const known = this.#blocks.find(node, level);
    if (known >= 0) return known;
    const middle = this.#topOf(node, level - 1);
    const name = this.#halves.intern(
      this.#nameOf(node, level - 1),
      this.#nameOf(middle, level - 1),
    );
    this.#tops.push(this.#topOf(middle, level - 1));
    this.#names.push(name);
    return this.#blocks.intern(node, level);
  }
}
