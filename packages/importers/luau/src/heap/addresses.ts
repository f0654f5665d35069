import { grow } from "./grow.js";

/** Both halves of the address that stands for `null`. */
export const NULL = -1;

/** How `%p` spelled an address: these flags, plus the number of digits. */
export const Spelling = { digits: 0x1f, upperCase: 0x20, prefix: 0x40 } as const;

/**
 * Each object's 64-bit address, and the way back from an address to its object.
 *
 * A dump lists objects page by page and most references stay near their holder. So, unlike core's
 * `PairIndex`, the hash keeps neighbours together, which spares a cache miss for most look-ups.
 */
export class Addresses {
  #high = new Int32Array(0);
  #low = new Int32Array(0);
  #spelling = new Uint8Array(0);
  // Chained buckets. Both hold an object plus one, so that 0 ends a chain.
  #heads = new Int32Array(1);
  #next = new Int32Array(0);

  set(object: number, high: number, low: number, spelling: number): void {
    this.#high[object] = high;
    this.#low[object] = low;
    this.#spelling[object] = spelling;
  }

  reserve(capacity: number): void {
    this.#high = grow(this.#high, capacity);
    this.#low = grow(this.#low, capacity);
    this.#spelling = grow(this.#spelling, capacity);
  }

  /** Readies {@link find}. Returns an object whose address was listed before, or -1. */
  index(count: number): number {
    const high = this.#high;
    const low = this.#low;
    this.#heads = new Int32Array(2 ** (32 - Math.clz32(count)));
    this.#next = new Int32Array(count);
    for (let object = 0; object < count; object++) {
      if (this.find(high[object], low[object]) >= 0) return object;
      const bucket = this.#bucketOf(high[object], low[object]);
      this.#next[object] = this.#heads[bucket];
      this.#heads[bucket] = object + 1;
    }
    return -1;
  }

  /** The object at an address, or -1. */
  find(high: number, low: number): number {
    const highs = this.#high;
    const lows = this.#low;
    let object = this.#heads[this.#bucketOf(high, low)] - 1;
    while (object >= 0 && (lows[object] !== low || highs[object] !== high)) {
      object = this.#next[object] - 1;
    }
    return object;
  }

  lowOf(object: number): number {
    return this.#low[object];
  }

  /** An object's address as the dump spells it. */
  spell(object: number): string {
    const spelling = this.#spelling[object];
    const alphabet = spelling & Spelling.upperCase ? "0123456789ABCDEF" : "0123456789abcdef";
    // From codes, because joined strings would keep their parts, for each of a million rows.
    const codes = spelling & Spelling.prefix ? [0x30, 0x78] : [];
    for (let digit = (spelling & Spelling.digits) - 1; digit >= 0; digit--) {
      const half = digit < 8 ? this.#low[object] : this.#high[object];
      codes.push(alphabet.charCodeAt((half >>> ((digit % 8) * 4)) & 0xf));
    }
    return String.fromCharCode(...codes);
  }

  // Scatters blocks of 4 KiB, and keeps the order within each.
  #bucketOf(high: number, low: number): number {
    const block = Math.imul((low >>> 12) ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1);
    return ((block ^ (block >>> 15)) + ((low & 0xfff) >>> 4)) & (this.#heads.length - 1);
  }
}
