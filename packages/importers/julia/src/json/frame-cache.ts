import type { Frame } from "@profpipe/core";

/** The JSON text of a frame, and the frame that it stands for. */
export interface FrameText {
  readonly frame: Frame;
  readonly text: DataView;
  readonly length: number;
  readonly hash: number;
}

/** Texts are compared eight bytes at a time. No frame that has its three members is shorter. */
const WORD = 8;
/** Far above the frames of any program. It bounds a file in which no text ever repeats. */
const MOST_BYTES = 1 << 25;
const GUESS_MASK = 0xffff;

/**
 * Knows frames by their text. A profile spells out the same few thousand frames millions of times,
 * mostly in the same order. So the cache guesses each frame from the last few, and only has to
 * check the guess against the bytes.
 */
export class FrameCache {
  readonly #byHash = new Map<number, FrameText>();
  readonly #guesses = new Array<FrameText | undefined>(GUESS_MASK + 1).fill(undefined);
  /** A rolling hash of the last four frames. */
  #context = 0;
  #bytes = 0;

  /** Call before the first frame of each stack. */
  restart(): void {
    this.#context = 0;
  }

  /** The frame that usually comes next, if its text is indeed at `start`. */
  guess(view: DataView, start: number, end: number): FrameText | undefined {
    const guess = this.#guesses[this.#context];
    if (guess === undefined || start + guess.length > end) return undefined;
    return isAt(guess, view, start) ? this.#follow(guess) : undefined;
  }

  /** The frame whose text is from `start` to `end`. `decode` is called for a new one. */
  find(view: DataView, start: number, end: number, decode: () => Frame): FrameText {
    const length = end - start;
    const hash = hashOf(view, start, end);
    let known = this.#byHash.get(hash);
    if (known?.length !== length || !isAt(known, view, start)) {
      const from = view.byteOffset + start;
      const text = new DataView(view.buffer.slice(from, from + length));
      known = { frame: decode(), text, length, hash };
      this.#remember(known);
    }
    this.#guesses[this.#context] = known;
    return this.#follow(known);
  }

  #follow(known: FrameText): FrameText {
    this.#context = ((this.#context << 4) ^ known.hash) & GUESS_MASK;
    return known;
  }

  #remember(known: FrameText): void {
    this.#bytes += known.length;
    if (this.#bytes > MOST_BYTES) {
      this.#byHash.clear();
      this.#guesses.fill(undefined);
      this.#bytes = known.length;
    }
    this.#byHash.set(known.hash, known);
  }
}

// Doubles are the widest words that compare without allocating. Equal ones have equal bytes, but
// for zeros, which JSON does not contain; a NaN, which UTF-8 cannot spell, is merely a miss.
function isAt({ text, length }: FrameText, view: DataView, start: number): boolean {
  const last = length - WORD;
  for (let at = 0; at < last; at += WORD) {
    if (text.getFloat64(at, true) !== view.getFloat64(start + at, true)) return false;
  }
  return text.getFloat64(last, true) === view.getFloat64(start + last, true);
}

/** 30 bits, which V8 stores without a box. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at + 4 <= end; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash >>> 2;
}
