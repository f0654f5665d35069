import { decodeUtf8 } from "@profpipe/core/internal";
import { ByteBuffer } from "./byte-buffer.js";
import type { Vocabulary } from "./vocabulary.js";

export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_LIST = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_LIST = 0x5d;
export const LETTER_N = 0x6e;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const MINUS = 0x2d;
const POINT = 0x2e;
export const ZERO = 0x30;

export function isBlank(byte: number): boolean {
  return byte === SPACE || byte === LF || byte === CR || byte === 0x09;
}

/** Reads JSON tokens from bytes. What a token holds is left in fields, so that nothing is allocated. */
export class Scanner extends ByteBuffer {
  /** The last text: UTF-8 in `textBytes`, which is `bytes` unless it had escapes. */
  textBytes: Uint8Array = this.bytes;
  textStart = 0;
  textEnd = 0;

  /** The next byte that is not blank, which stays unread. */
  peek(): number {
    const byte = this.bytes[this.at];
    return byte > SPACE ? byte : this.#skipBlanks();
  }

  #skipBlanks(): number {
    const { bytes } = this;
    let { at } = this;
    while (isBlank(bytes[at])) at++;
    this.at = at;
    return bytes[at];
  }

  expect(byte: number, expected: string): void {
    if (this.peek() !== byte) this.unexpected(expected);
    this.at++;
  }

  /** Reads the opening of an object or a list. If it is empty, reads its end too and returns false. */
  open(bracket: number): boolean {
    this.expect(bracket, bracket === OPEN_LIST ? "a list" : "an object");
    // In ASCII, each closing bracket comes two after its opening one.
    if (this.peek() !== bracket + 2) return this.at < this.end || this.unexpected("a value");
    this.at++;
    return false;
  }

  /** Reads what follows an item: true for a comma, false for `closer`. */
  more(closer: number): boolean {
    const byte = this.peek();
    if (byte !== COMMA && byte !== closer) {
      this.unexpected(closer === CLOSE_LIST ? '"," or "]"' : '"," or "}"');
    }
    this.at++;
    return byte === COMMA;
  }

  literal(word: string): void {
    for (let i = 0; i < word.length; i++, this.at++) {
      if (this.bytes[this.at] !== word.charCodeAt(i)) this.unexpected(word);
    }
  }

  integer(): number {
    const negative = this.peek() === MINUS;
    const { bytes } = this;
    const start = negative ? this.at + 1 : this.at;
    let at = start;
    let value = 0;
    for (let digit = bytes[at] - ZERO; digit >= 0 && digit <= 9; digit = bytes[++at] - ZERO) {
      value = value * 10 + digit;
    }
    if (at === start || at === this.end) this.unexpected("a whole number", at);
    if (at - start > 15) this.fail("a number is too large");
    this.at = at;
    if (bytes[at] === POINT) this.#skipZeroFraction();
    return negative ? 0 - value : value;
  }

  // Some JSON tools write 16 as 16.0.
  #skipZeroFraction(): void {
    do this.at++;
    while (this.bytes[this.at] === ZERO);
    const next = this.bytes[this.at];
    if (this.at === this.end || (next > ZERO && next <= ZERO + 9))
      this.unexpected("a whole number");
  }

  /** Reads a string and returns its number in `vocabulary`. For -1, the string is the last text. */
  word(vocabulary: Vocabulary): number {
    this.peek();
    const word = vocabulary.find(this.view, this.at);
    if (word === undefined) this.string();
    else this.at += word.phrase.length;
    return word?.number ?? -1;
  }

  /** Reads a valid JSON string as the last text. */
  string(): void {
    if (this.peek() !== QUOTE) this.unexpected("a string");
    const { bytes } = this;
    const start = this.at + 1;
    let at = start;
    let hasEscapes = false;
    for (let byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) {
      if (byte < SPACE) this.unexpected("the end of a string", at);
      if (byte !== BACKSLASH) continue;
      hasEscapes = true;
      if (bytes[at + 1] >= SPACE) at++;
    }
    this.setText(start, at);
    if (hasEscapes && !this.unescapeText()) this.fail("a string has an invalid escape");
    this.at = at + 1;
  }

  setText(start: number, end: number): void {
    this.textBytes = this.bytes;
    this.textStart = start;
    this.textEnd = end;
  }

  /** Resolves the escapes of the last text. False, with the text unchanged, if it is not valid JSON. */
  unescapeText(): boolean {
    try {
      this.textBytes = new TextEncoder().encode(JSON.parse(`"${this.text()}"`) as string);
    } catch {
      return false;
    }
    this.textStart = 0;
    this.textEnd = this.textBytes.length;
    return true;
  }

  /** The last text, decoded. */
  text(): string {
    return decodeUtf8(this.textBytes, this.textStart, this.textEnd);
  }

  /** Reads a small object in one step. `visit` has to read each member's value. */
  members(visit: (key: string) => void): void {
    for (let more = this.open(OPEN_OBJECT); more; more = this.more(CLOSE_OBJECT)) {
      this.string();
      const key = this.text();
      this.expect(COLON, '":"');
      visit(key);
    }
  }

  /** Passes over any value, up to the comma or bracket behind it. */
  skipValue(): void {
    for (let depth = 0, byte = this.peek(); ; byte = this.peek()) {
      const closes = byte === CLOSE_LIST || byte === CLOSE_OBJECT;
      if (depth === 0 && (closes || byte === COMMA)) return;
      if (byte < SPACE) this.unexpected("a value");
      if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        this.input.checkLimit("nesting", ++depth, { offset: this.offset });
      }
      if (closes) depth--;
      if (byte === QUOTE) this.string();
      else this.at++;
    }
  }
}
