import type { Input } from "@profpipe/core";
import { decodeUtf8 } from "./texts.js";

/** Room behind the last byte, for reads of several bytes at once. */
const SLACK = 32;

/** Thrown when a step needs bytes that have not come yet. The step is then taken again. */
export class Starved {
  readonly expected: string;

  constructor(expected: string) {
    this.expected = expected;
  }
}

/**
 * The unread bytes of an input, for a parser that works in small steps and marks the end of each.
 * A zero follows the last byte and fits no token, so loops need no test for the end.
 */
export class ByteBuffer {
  bytes: Uint8Array = new Uint8Array(SLACK);
  view: DataView = new DataView(this.bytes.buffer);
  /** The next byte to read. */
  at = 0;
  end = 0;
  /** Where the step in hand began. */
  mark = 0;
  readonly input: Input;
  /** The input offset of `bytes[0]`. */
  #base = 0;

  constructor(input: Input) {
    this.input = input;
  }

  get offset(): number {
    return this.#base + this.at;
  }

  /** The bytes of the step in hand and beyond. */
  get unread(): number {
    return this.end - this.mark;
  }

  /** Adds a chunk, and goes back to the mark. */
  append(chunk: Uint8Array): void {
    const { unread } = this;
    const needed = unread + chunk.length + SLACK;
    if (needed > this.bytes.length) {
      const grown = new Uint8Array(needed * 2);
      grown.set(this.bytes.subarray(this.mark, this.end));
      this.bytes = grown;
      this.view = new DataView(grown.buffer);
    } else if (this.mark > 0) {
      this.bytes.copyWithin(0, this.mark, this.end);
    }
    this.bytes.set(chunk, unread);
    this.#base += this.mark;
    this.at = this.mark = 0;
    this.end = unread + chunk.length;
    this.bytes[this.end] = 0;
  }

  decode(start: number, end: number): string {
    return decodeUtf8(this.bytes, start, end);
  }

  /** Throws for the byte at `at`, or for the lack of one. */
  unexpected(expected: string, at: number = this.at): never {
    this.at = Math.min(at, this.end);
    // eslint-disable-next-line @typescript-eslint/only-throw-error -- once a chunk, so no stack trace
    if (at >= this.end) throw new Starved(expected);
    this.fail(`expected ${expected}, but found ${JSON.stringify(this.decode(at, at + 1))}`);
  }

  fail(reason: string, hint?: string): never {
    this.input.fail(reason, { position: { offset: this.offset }, hint });
  }
}
