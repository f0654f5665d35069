import type { InputFaults } from "./faults.js";

export type NextChunk = () => Promise<Uint8Array | undefined>;

/** Room behind the last byte, for reads of several bytes at once. */
const SLACK = 64;

/**
 * The unread bytes of an input as one array, so that a token cut by a chunk's end is made whole.
 * Zeros follow them.
 */
export class ByteWindow {
  bytes: Uint8Array = new Uint8Array(SLACK);
  view: DataView = new DataView(this.bytes.buffer);
  /** The first unread byte. */
  start = 0;
  /** Where the valid bytes end. */
  end = 0;
  /** The input offset of `bytes[0]`. */
  base = 0;
  readonly #next: NextChunk;
  readonly #input: InputFaults;
  #failure: { error: unknown } | undefined;

  constructor(next: NextChunk, input: InputFaults) {
    this.#next = next;
    this.#input = input;
  }

  get offset(): number {
    return this.base + this.start;
  }

  /** Like `extend`, but a failure waits for the next `extend`, so the bytes before it are not lost. */
  lookAhead(): Promise<boolean> {
    return this.extend().catch((error: unknown) => {
      this.#failure = { error };
      return false;
    });
  }

  /** Looks ahead until `count` bytes are unread, or there are no more. */
  async fill(count: number): Promise<void> {
    while (this.end - this.start < count && (await this.lookAhead()));
  }

  /** Appends a chunk; false at the end of the input. It may move the unread bytes and `start`. */
  async extend(): Promise<boolean> {
    if (this.#failure) throw this.#failure.error;
    const unread = this.end - this.start;
    this.#input.checkLimit("tokenBytes", unread);
    const chunk = await this.#next();
    if (chunk === undefined) return false;

    if (this.end + chunk.length + SLACK > this.bytes.length) {
      const needed = unread + chunk.length + SLACK;
      // Room to spare keeps the copying linear however long a token gets.
      if (needed + unread > this.bytes.length) {
        const grown = new Uint8Array(needed * 2);
        grown.set(this.bytes.subarray(this.start, this.end));
        this.bytes = grown;
        this.view = new DataView(grown.buffer);
      } else {
        this.bytes.copyWithin(0, this.start, this.end);
      }
      this.base += this.start;
      this.start = 0;
      this.end = unread;
    }
    this.bytes.set(chunk, this.end);
    this.end += chunk.length;
    this.bytes.fill(0, this.end, this.end + SLACK);
    return true;
  }
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A bad byte becomes U+FFFD. */
export function decodeUtf8(bytes: Uint8Array, start: number, end: number): string {
  return decoder.decode(bytes.subarray(start, end));
}
