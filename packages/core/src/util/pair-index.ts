import { checkMemory } from "./check-memory.js";
import { Column } from "./column.js";

/**
 * Numbers pairs of 32-bit integers 0, 1, 2... in the order first seen: the two halves of an
 * address, or a parent and a child. Unlike a `Map` it costs under 24 bytes a pair and does not
 * end at 2^24 entries.
 */
export class PairIndex {
  readonly #pairs = new Column(Int32Array);
  // Open addressing with linear probing. A slot holds an index plus one, so 0 is free.
  #slots = new Int32Array(256);

  get size(): number {
    return this.#pairs.length >>> 1;
  }

  /** The pair's index, or -1. */
  find(first: number, second: number): number {
    return this.#slots[this.#slotOf(first | 0, second | 0)] - 1;
  }

  /** The pair's index. A new pair gets the old `size`. */
  intern(first: number, second: number): number {
    const slot = this.#slotOf(first | 0, second | 0);
    if (this.#slots[slot] !== 0) return this.#slots[slot] - 1;
    // Callers often keep an object for each new pair.
    checkMemory();
    this.#pairs.push(first);
    this.#pairs.push(second);
    const size = this.size;
    this.#slots[slot] = size;
    if (size * 2 > this.#slots.length) this.#grow();
    return size - 1;
  }

  /** The first number of the pair at `index`, unsigned. */
  first(index: number): number {
    return this.#pairs.data[index * 2] >>> 0;
  }

  /** The second number of the pair at `index`, unsigned. */
  second(index: number): number {
    return this.#pairs.data[index * 2 + 1] >>> 0;
  }

  #slotOf(first: number, second: number): number {
    const slots = this.#slots;
    const pairs = this.#pairs.data;
    const mask = slots.length - 1;
    for (let slot = hashPair(first, second) & mask; ; slot = (slot + 1) & mask) {
      const at = (slots[slot] - 1) * 2;
      if (at < 0 || (pairs[at] === first && pairs[at + 1] === second)) return slot;
    }
  }

  #grow(): void {
    const slots = new Int32Array(this.#slots.length * 2);
    const pairs = this.#pairs.data;
    const mask = slots.length - 1;
    for (let index = 0, size = this.size; index < size; index++) {
      let slot = hashPair(pairs[index * 2], pairs[index * 2 + 1]) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = index + 1;
    }
    this.#slots = slots;
  }
}

// Addresses are aligned and ids are dense, so the high bits have to be stirred into the low ones.
export function hashPair(first: number, second: number): number {
  let mixed = Math.imul(first, 0x9e3779b1) ^ second;
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}
