import type { Heap } from "@profpipe/core";
import { hash, LOW } from "./hash.js";

/** Finds objects by id. Case, leading zeros and a leading `@` or `0x` do not matter. */
export class IdIndex {
  readonly #heap: Heap;
  /** By object. Searching a million takes a millisecond, so they need no table. */
  readonly #hashes: Int32Array;

  constructor(heap: Heap) {
    this.#heap = heap;
    this.#hashes = new Int32Array(heap.count);
    for (let object = 0; object < heap.count; object++) {
      this.#hashes[object] = hash(plainId(heap.id(object)), 0, LOW);
    }
  }

  find(id: string): number[] {
    const wanted = plainId(id);
    const key = hash(wanted, 0, LOW);
    const found: number[] = [];
    for (let object = -1; (object = this.#hashes.indexOf(key, object + 1)) >= 0;) {
      if (plainId(this.#heap.id(object)) === wanted) found.push(object);
    }
    return found;
  }
}

function plainId(id: string): string {
  return id.toLowerCase().replace(/^@?(0x)?0*/, "");
}
