import type { Input } from "./input.js";
import { COMMA, isSpace } from "./json-scanner.js";
import type { ByteWindow } from "./window.js";

export const END = -1;

/** Moves over what lies between JSON values: blanks and punctuation. */
export class JsonCursor {
  readonly #window: ByteWindow;
  readonly #input: Input;

  constructor(window: ByteWindow, input: Input) {
    this.#window = window;
    this.#input = input;
  }

  /** The next byte that is not blank, which stays unread; or {@link END}. */
  async peek(): Promise<number> {
    const window = this.#window;
    do {
      const { bytes, end } = window;
      let at = window.start;
      while (at < end && isSpace(bytes[at])) at++;
      window.start = at;
      if (at < end) return bytes[at];
    } while (await window.extend());
    return END;
  }

  /** Reads the next byte if it is `byte`. */
  async take(byte: number): Promise<boolean> {
    if ((await this.peek()) !== byte) return false;
    this.#window.start++;
    return true;
  }

  /** Without waiting: reads a comma and the blanks after it, if a further byte is at hand. */
  takeCommaAtHand(): boolean {
    const { bytes, start, end } = this.#window;
    let at = start + 1;
    while (at < end && isSpace(bytes[at])) at++;
    if (at >= end || bytes[start] !== COMMA) return false;
    this.#window.start = at;
    return true;
  }

  async expect(byte: number, expected: string): Promise<void> {
    if (!(await this.take(byte))) this.unexpected(expected);
  }

  /** Throws for the byte at the cursor, or for the lack of one. */
  unexpected(expected: string): never {
    const { bytes, start, end, offset } = this.#window;
    if (start === end) this.endsEarly(expected);
    const found = describeByte(bytes[start]);
    this.#input.fail(`expected ${expected}, but found ${found}`, { position: { offset } });
  }

  endsEarly(expected: string): never {
    const position = { offset: this.#window.base + this.#window.end };
    this.#input.truncated(`the JSON ends early, where ${expected} was expected`, { position });
  }
}

function describeByte(byte: number): string {
  if (byte >= 0x80) return "a character that is not ASCII";
  return JSON.stringify(String.fromCharCode(byte));
}
