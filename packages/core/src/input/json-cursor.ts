import type { Input } from "./input.js";
import { COMMA, isSpace, LF, OPEN_OBJECT } from "./json-scanner.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

export const END = -1;

/** Moves over what lies between JSON values: blanks, punctuation, and the text around a document. */
export class JsonCursor {
  readonly #window: ByteWindow;
  readonly #input: Input;
  readonly #warn: (code: string, message: string) => void;
  #passedLineEnd = false;

  constructor(window: ByteWindow, input: Input, warn: (code: string, message: string) => void) {
    this.#window = window;
    this.#input = input;
    this.#warn = warn;
  }

  /** The next byte that is not blank, which stays unread; or {@link END}. */
  async peek(): Promise<number> {
    const window = this.#window;
    do {
      const { bytes, end } = window;
      let at = window.start;
      for (; at < end && isSpace(bytes[at]); at++) if (bytes[at] === LF) this.#passedLineEnd = true;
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
    const found = JSON.stringify(decodeUtf8(bytes, start, start + 1));
    this.#input.fail(`expected ${expected}, but found ${found}`, { position: { offset } });
  }

  endsEarly(expected: string): never {
    const position = { offset: this.#window.base + this.#window.end };
    this.#input.truncated(`the JSON ends early, where ${expected} was expected`, { position });
  }

  /** Moves to the first line that begins with `{`. */
  async skipToDocument(): Promise<void> {
    let lines = 0;
    for (let next = await this.peek(); next !== OPEN_OBJECT; next = await this.peek()) {
      if (next === END) {
        if (lines === 0) this.endsEarly("an object");
        this.#input.fail("expected a JSON object", { position: { offset: 0 } });
      }
      await this.#skipLine();
      lines++;
    }
    if (lines > 0) this.#warn("skipped-text", `skipped ${lines} line(s) of text before the JSON`);
  }

  /** Reads to the end. Lines of other text may follow a document; more JSON would be lost data. */
  async finishDocument(): Promise<void> {
    let lines = 0;
    this.#passedLineEnd = false;
    for (let next = await this.peek(); next !== END; next = await this.peek()) {
      if (!this.#passedLineEnd || '{}],"'.includes(String.fromCharCode(next))) {
        this.#input.fail("there is more data after the end of the JSON document", {
          position: { offset: this.#window.offset },
          hint: "If several captures were written to one file, split it.",
        });
      }
      await this.#skipLine();
      lines++;
    }
    if (lines > 0) this.#warn("skipped-text", `skipped ${lines} line(s) of text after the JSON`);
  }

  async #skipLine(): Promise<void> {
    const window = this.#window;
    do {
      const length = window.bytes.subarray(window.start, window.end).indexOf(LF);
      window.start = length < 0 ? window.end : window.start + length;
      if (length >= 0) return;
    } while (await window.extend());
  }
}
