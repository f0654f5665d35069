import { Column } from "../util/column.js";
import { hashPair } from "../util/pair-index.js";

/** The id of the empty stack. */
export const EMPTY = -1;

const PAGE_BITS = 16;
const PAGE_MASK = (1 << PAGE_BITS) - 1;

/**
 * The stacks of one table as numbers, each a parent and a frame. A large profile has about ten
 * times as many prefixes as sampled stacks, and here a prefix costs eight bytes.
 */
export class PrefixTree {
  /** A parent and a frame for each id, side by side. In pages, so that growing copies little. */
  readonly #pages = [new Column(Int32Array)];
  #size = 0;
  // Most stacks are added right after their parent and are found there. This hash table has the
  // others, each as its id plus one.
  #branches = new Int32Array(256);
  #branchCount = 0;

  parentOf(id: number): number {
    return this.#pages[id >>> PAGE_BITS].data[(id & PAGE_MASK) * 2];
  }

  frameOf(id: number): number {
    return this.#pages[id >>> PAGE_BITS].data[(id & PAGE_MASK) * 2 + 1];
  }

  /** The id of `parent` with `frame` called from it. A new stack gets the next id. */
  child(parent: number, frame: number): number {
    const size = this.#size;
    const next = parent + 1;
    if (next < size) {
      if (this.#is(next, parent, frame)) return next;
      const slot = this.#slotOf(parent, frame);
      if (this.#branches[slot] !== 0) return this.#branches[slot] - 1;
      this.#branches[slot] = size + 1;
      this.#branchCount++;
    }
    const page = (this.#pages[size >>> PAGE_BITS] ??= new Column(Int32Array, 2 << PAGE_BITS));
    page.push(parent);
    page.push(frame);
    this.#size++;
    if (this.#branchCount * 2 > this.#branches.length) this.#grow();
    return size;
  }

  #is(id: number, parent: number, frame: number): boolean {
    return this.parentOf(id) === parent && this.frameOf(id) === frame;
  }

  #slotOf(parent: number, frame: number): number {
    const branches = this.#branches;
    const mask = branches.length - 1;
    let slot = hashPair(parent, frame) & mask;
    while (branches[slot] !== 0 && !this.#is(branches[slot] - 1, parent, frame)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  #grow(): void {
    const branches = new Int32Array(this.#branches.length * 2);
    const mask = branches.length - 1;
    for (let id = 0; id < this.#size; id++) {
      if (this.parentOf(id) === id - 1) continue;
      let slot = hashPair(this.parentOf(id), this.frameOf(id)) & mask;
      while (branches[slot] !== 0) slot = (slot + 1) & mask;
      branches[slot] = id + 1;
    }
    this.#branches = branches;
  }
}
