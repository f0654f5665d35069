import { Column } from "@profpipe/core";

const PAGE_BYTES = 1 << 16;
const CACHE_SLOTS = 1 << 13;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LETTER_U = 0x75;
const IS_ESCAPE = byteSet('"\\/bfnrt');
const IS_HEX = byteSet("0123456789abcdefABCDEF");

/**
 * A snapshot's strings, as its JSON spells them, outside the JavaScript heap. There can be one for
 * each object, and most are never looked at.
 */
export class StringTable {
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

  /** Appends the JSON string at `start`, and returns the index after it; -1 if there is no whole one. */
  parse(bytes: Uint8Array, start: number, end: number): number {
    const close = closingQuote(bytes, start, end);
    if (close < 0) return -1;
    const length = close - start - 1;
    if (this.#used + length >= this.#page.length) {
      this.#page = new Uint8Array(Math.max(PAGE_BYTES, length));
      this.#pages.push(this.#page);
      this.#used = 0;
    }
    this.#page.set(bytes.subarray(start + 1, close), this.#used);
    this.#pageOf.push(this.#pages.length - 1);
    this.#ends.push((this.#used += length));
    return close + 1;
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
    return (this.#cached[slot] = text.includes("\\") ? unescaped(text) : text);
  }
}

/** Where the valid JSON string at `start` closes, or -1. */
function closingQuote(bytes: Uint8Array, start: number, end: number): number {
  if (bytes[start] !== QUOTE) return -1;
  for (let at = start + 1; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at;
    if (byte < 0x20 || (byte === BACKSLASH && !isEscape(bytes, ++at))) break;
  }
  return -1;
}

function isEscape(bytes: Uint8Array, at: number): boolean {
  if (bytes[at] !== LETTER_U) return IS_ESCAPE[bytes[at]] === 1;
  for (let digit = 1; digit <= 4; digit++) if (IS_HEX[bytes[at + digit]] !== 1) return false;
  return true;
}

function byteSet(members: string): Uint8Array {
  return new Uint8Array(256).map((_, byte) => Number(members.includes(String.fromCharCode(byte))));
}

/** Half a surrogate pair becomes U+FFFD, as a bad byte does. */
function unescaped(text: string): string {
  return (JSON.parse(`"${text}"`) as string).replace(/\p{Surrogate}/gu, "\ufffd");
}
