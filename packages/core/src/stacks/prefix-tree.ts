import { Column } from "../util/column.js";
import { hashPair } from "../util/pair-index.js";

/** The id of the empty stack. */
export const EMPTY_STACK = -1;

/** A slot of the hash table: a parent, a key, and the child's id plus one. */
const SLOT = 3;

/**
 * A tree of numbers, in which each node is a parent and a key. A large profile has about ten times
 * as many prefixes as sampled stacks, and here a prefix costs eight bytes.
 */
export class PrefixTree {
  readonly parents: Column<Int32Array>;
  readonly keys: Column<Int32Array>;
  // Most nodes are added right after their parent and are found there. The others are hashed.
  #branches = new Int32Array(256 * SLOT);
  #mask = 255;
  #branchCount = 0;

  constructor(capacity?: number) {
    this.parents = new Column(Int32Array, capacity);
    this.keys = new Column(Int32Array, capacity);
  }

  /** The child of `parent` that has `key`. A new one gets the next id. */
  child(parent: number, key: number): number {
    const size = this.keys.length;
    const next = parent + 1;
    if (next < size) {
      if (this.keys.data[next] === key && this.parents.data[next] === parent) return next;
      const at = this.#slotOf(parent, key);
      if (this.#branches[at + 2] !== 0) return this.#branches[at + 2] - 1;
      this.#fill(at, parent, key, size + 1);
      if (++this.#branchCount * 2 > this.#mask) this.#grow();
    }
    this.parents.push(parent);
    this.keys.push(key);
    return size;
  }

  #slotOf(parent: number, key: number): number {
    const branches = this.#branches;
    for (let slot = hashPair(parent, key); ; slot++) {
      const at = (slot & this.#mask) * SLOT;
      if (branches[at + 2] === 0 || (branches[at] === parent && branches[at + 1] === key))
        return at;
    }
  }

  #fill(at: number, parent: number, key: number, child: number): void {
    this.#branches[at] = parent;
    this.#branches[at + 1] = key;
    this.#branches[at + 2] = child;
  }

  #grow(): void {
    const old = this.#branches;
    this.#branches = new Int32Array(old.length * 2);
    this.#mask = this.#mask * 2 + 1;
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at + 2] === 0) continue;
      this.#fill(this.#slotOf(old[at], old[at + 1]), old[at], old[at + 1], old[at + 2]);
    }
  }
}
