import type { Input } from "@profpipe/core";
import { type ByteWindow, decodeUtf8 } from "@profpipe/core/internal";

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

  /** Starts over with a copy of the window's unread bytes. */
  load({ bytes, start, end, offset }: ByteWindow): void {
    this.end = end - start;
    if (this.end + SLACK > this.bytes.length) {
      this.bytes = new Uint8Array((this.end + SLACK) * 2);
      this.view = new DataView(this.bytes.buffer);
    }
    this.bytes.set(bytes.subarray(start, end));
    this.bytes[this.end] = 0;
    this.#base = offset;
    this.at = this.mark = 0;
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

  fail(reason: string): never {
    this.input.fail(reason, { position: { offset: this.offset } });
  }
}
