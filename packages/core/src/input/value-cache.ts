import type { JsonScanner } from "./json-scanner.js";

interface Known<T> {
  readonly value: T;
  readonly text: DataView;
  readonly length: number;
  readonly hash: number;
}

/** Texts are compared eight bytes at a time. */
const WORD = 8;
/** It bounds a file in which no text ever repeats. */
const [MOST_BYTES, BYTES_EACH] = [1 << 26, 256];
const GUESS_MASK = 0xffff;

/** Knows JSON values by their text, since a profile spells out the same few thousand millions of times. */
export class ValueCache<T> {
  /** A rolling hash of the last four values. */
  #context = 0;
  readonly #decode: (parsed: unknown) => T;
  readonly #byHash = new Map<number, Known<T>>();
  #guesses: (Known<T> | undefined)[] | undefined;
  #bytes = 0;

  constructor(decode: (parsed: unknown) => T) {
    this.#decode = decode;
  }

  /** Call it where a sequence of values begins. */
  restart(): void {
    this.#context = 0;
  }

  /** Reads the next object. They mostly come in the same order, so it only has to check a guess against the bytes. */
  next(scanner: JsonScanner): T {
    scanner.peek();
    const { view, at, end } = scanner;
    const guesses = (this.#guesses ??= new Array<undefined>(GUESS_MASK + 1).fill(undefined));
    let known = guesses[this.#context];
    if (known === undefined || at + known.length > end || !isAt(known, view, at)) {
      scanner.skipValue();
      known = guesses[this.#context] = this.find(scanner, at, scanner.at);
    }
    scanner.at = at + known.length;
    this.#context = ((this.#context << 4) ^ known.hash) & GUESS_MASK;
    return known.value;
  }

  /** The value whose text is from `start` to `end`. */
  find(scanner: JsonScanner, start: number, end: number): Known<T> {
    const { view, bytes } = scanner;
    const length = end - start;
    const hash = hashOf(view, start, end);
    const met = this.#byHash.get(hash);
    if (met?.length === length && isAt(met, view, start)) return met;
    const value = this.#decode(scanner.parse(scanner.decode(start, end), start));
    const known = { value, text: new DataView(bytes.slice(start, end).buffer), length, hash };
    if ((this.#bytes += length + BYTES_EACH) > MOST_BYTES) {
      this.#byHash.clear();
      this.#guesses?.fill(undefined);
      this.#bytes = 0;
    }
    this.#byHash.set(hash, known);
    return known;
  }
}

// Doubles are the widest words that compare without allocating. Equal ones have equal bytes, but
// for zeros, which JSON does not contain; a NaN, which UTF-8 cannot spell, is merely a miss.
function isAt({ text, length }: Known<unknown>, view: DataView, start: number): boolean {
  const last = length - WORD;
  let at = 0;
  if (last < 0) {
    while (at < length && text.getUint8(at) === view.getUint8(start + at)) at++;
    return at === length;
  }
  for (; at < last; at += WORD) {
    if (text.getFloat64(at, true) !== view.getFloat64(start + at, true)) return false;
  }
  return text.getFloat64(last, true) === view.getFloat64(start + last, true);
}

/** 30 bits, which V8 stores without a box. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end;) {
    const isWhole = at + 4 <= end;
    hash = Math.imul(hash ^ (isWhole ? view.getInt32(at, true) : view.getUint8(at)), 0x9e3779b1);
    hash ^= hash >>> 15;
    at += isWhole ? 4 : 1;
  }
  return hash >>> 2;
}
