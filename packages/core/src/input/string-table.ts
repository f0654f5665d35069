import { Column } from "../util/column.js";
import { decodeUtf8 } from "./window.js";

const PAGE_BYTES = 1 << 16;
const CACHE_SLOTS = 1 << 13;

/**
 * A heap dump's strings, as UTF-8, outside the JavaScript heap. There can be one for
 * each object, and most are never looked at.
 */
export class StringTable {
  readonly #pages: Uint8Array[] = [];
  readonly #pageOf = new Column(Uint32Array);
  readonly #ends = new Column(Uint32Array);
  #page = new Uint8Array(0);
  #used = 0;
  // Field names are asked for again and again.
  readonly #cachedIds = new Float64Array(CACHE_SLOTS).fill(-1);
  readonly #cached = new Array<string>(CACHE_SLOTS).fill("");

  get count(): number {
    return this.#ends.length;
  }

  /** Gives its id. */
  add(bytes: Uint8Array, start: number, end: number): number {
    const length = end - start;
    if (this.#used + length >= this.#page.length) {
      this.#page = new Uint8Array(Math.max(PAGE_BYTES, length));
      this.#pages.push(this.#page);
      this.#used = 0;
    }
    // Most are too short to be worth a view.
    const page = this.#page;
    for (let from = start, to = this.#used; from < end;) page[to++] = bytes[from++];
    this.#pageOf.push(this.#pages.length - 1);
    this.#ends.push((this.#used += length));
    return this.count - 1;
  }

  /** Empty for an id that a truncated dump never got to. */
  get(id: number): string {
    if (id >= this.count) return "";
    const slot = id % CACHE_SLOTS;
    if (this.#cachedIds[slot] === id) return this.#cached[slot];
    const page = this.#pageOf.data[id];
    const start = id > 0 && this.#pageOf.data[id - 1] === page ? this.#ends.data[id - 1] : 0;
    const text = decodeUtf8(this.#pages[page], start, this.#ends.data[id]);
    this.#cachedIds[slot] = id;
    return (this.#cached[slot] = text);
  }
}
