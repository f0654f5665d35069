import { Column } from "@profpipe/core";

const PAGE_BYTES = 1 << 20;
const CACHE_SLOTS = 1 << 14;

/**
 * A snapshot's strings, as UTF-8 outside the JavaScript heap. There can be one for each object,
 * and most are never looked at.
 */
export class StringTable {
  readonly #encoder = new TextEncoder();
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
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

  /** Appends a string and returns its id. */
  add(text: string): number {
    const mostBytes = text.length * 3;
    if (this.#used + mostBytes >= this.#page.length) {
      this.#page = new Uint8Array(Math.max(PAGE_BYTES, mostBytes));
      this.#pages.push(this.#page);
      this.#used = 0;
    }
    this.#used += this.#encoder.encodeInto(text, this.#page.subarray(this.#used)).written;
    this.#pageOf.push(this.#pages.length - 1);
    this.#ends.push(this.#used);
    return this.count - 1;
  }

  /** Empty for an id that a truncated snapshot never got to. */
  get(id: number): string {
    if (id >= this.count) return "";
    const slot = id % CACHE_SLOTS;
    if (this.#cachedIds[slot] === id) return this.#cached[slot];
    const page = this.#pageOf.data[id];
    const start = id > 0 && this.#pageOf.data[id - 1] === page ? this.#ends.data[id - 1] : 0;
    const text = this.#decoder.decode(this.#pages[page].subarray(start, this.#ends.data[id]));
    this.#cachedIds[slot] = id;
    return (this.#cached[slot] = text);
  }
}
