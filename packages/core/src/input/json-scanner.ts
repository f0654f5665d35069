import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  CR,
  isBlank,
  isDigit,
  LF,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  POINT,
  QUOTE,
  SPACE,
  ZERO,
} from "./ascii.js";
import type { InputFaults } from "./faults.js";
import type { Phrase } from "./phrase.js";
import type { Vocabulary } from "./vocabulary.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

/** Digits that add up without rounding, and those that fit 32-bit arithmetic. */
const EXACT_DIGITS = 15;
const SMALL_DIGITS = 9;
const NUMBER = /^-?\d+(\.\d+)?([eE][+-]?\d+)?$/;
/** By the letter after a backslash, what the two stand for. */
const ESCAPED = Uint8Array.from({ length: 256 }, (_, letter) =>
  '"\\/\b\f\n\r\t'.charCodeAt('"\\/bfnrt'.indexOf(String.fromCharCode(letter))),
);
/** Ends a step that needs bytes which have not come yet. It is thrown for each chunk, so it is made once. */
const STARVED = new Error("a step needs more bytes");

/**
 * Reads JSON tokens from bytes, in steps. A step that runs out of bytes is taken again from its last
 * `mark`, so it must change nothing between two marks until it has read all that it needs. A zero
 * follows the last byte and fits no token, so loops need no test for the end.
 */
export class JsonScanner {
  bytes: Uint8Array;
  view: DataView;
  /** The next byte to read. */
  at = 0;
  end = 0;
  /** How many containers are open around the step. */
  depth = 0;
  /** The last text: UTF-8 in `textBytes`, which is `bytes` unless it had escapes. The next one overwrites it. */
  textBytes: Uint8Array;
  textStart = 0;
  textEnd = 0;
  readonly #window: ByteWindow;
  readonly #input: InputFaults;
  #isLastChunk = false;
  /** The brackets that `discardValue` had opened when it ran out of bytes. */
  #discarding = 0;
  #unescaped = new Uint8Array(0);

  constructor(window: ByteWindow, input: InputFaults) {
    this.#window = window;
    this.#input = input;
    this.bytes = this.textBytes = window.bytes;
    this.view = window.view;
  }

  get offset(): number {
    return this.#window.base + this.at;
  }

  /** Takes a step, which begins at a byte that is not blank. */
  async run<T>(step: (scanner: this) => T): Promise<T> {
    const window = this.#window;
    for (;;) {
      ({ bytes: this.bytes, view: this.view, start: this.at, end: this.end } = window);
      this.peek();
      this.mark();
      try {
        const result = step(this);
        this.mark();
        return result;
      } catch (error) {
        if (error !== STARVED) throw error;
      }
      const unread = window.end - window.start;
      this.#isLastChunk = !(await window.extend());
      // Waiting for twice the bytes keeps a long token from being scanned again and again.
      await window.fill(Math.min(unread * 2, this.#input.limits.tokenBytes));
    }
  }

  /** What has been read so far will not be read again. */
  mark(): void {
    this.#window.start = this.at;
  }

  /** The next byte that is not blank, which stays unread. */
  peek(): number {
    const byte = this.bytes[this.at];
    if (byte > SPACE) return byte;
    while (isBlank(this.bytes[this.at])) this.at++;
    return this.bytes[this.at];
  }

  /** True if nothing but blanks is left of the input. */
  hasEnded(): boolean {
    this.peek();
    this.need(1);
    return this.at === this.end;
  }

  /** Makes sure that so many bytes are at hand, or all that the input has. */
  need(count: number): void {
    if (this.at + count > this.end && !this.#isLastChunk) throw STARVED;
  }

  /** Reads the next byte if it is this one. */
  take(byte: number): boolean {
    if (this.hasEnded() || this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  /** Reads the next bytes if they are exactly these. Otherwise, they may be yet to come. */
  takePhrase(phrase: Phrase): boolean {
    if (!phrase.isAt(this.view, this.at)) return false;
    this.at += phrase.length;
    return true;
  }

  expect(byte: number, expected: string): void {
    if (this.peek() !== byte) this.unexpected(expected);
    this.at++;
  }

  /** Reads the opening of an object or an array. If it is empty, reads its end too and returns false. */
  open(bracket: number): boolean {
    this.expect(bracket, bracket === OPEN_ARRAY ? "an array" : "an object");
    // In ASCII, each closing bracket comes two after its opening one.
    return !this.take(bracket + 2);
  }

  /** Reads what follows an item: true for a comma, false for `closer`. */
  more(closer: number): boolean {
    const byte = this.peek();
    if (byte !== COMMA && byte !== closer)
      this.unexpected(`"," or "${String.fromCharCode(closer)}"`);
    this.at++;
    return byte === COMMA;
  }

  literal(word: string): void {
    for (let i = 0; i < word.length; i++, this.at++)
      if (this.bytes[this.at] !== word.charCodeAt(i)) this.unexpected(word);
  }

  number(): number {
    this.peek();
    const { bytes, at: start } = this;
    let at = start;
    let value = 0;
    for (let byte = bytes[at]; byte >= 0x30 && byte <= 0x39; byte = bytes[++at])
      value = (Math.imul(value, 10) + byte - 0x30) | 0;
    if (at === start || at - start > SMALL_DIGITS || !endsToken(bytes[at])) return this.#decimal();
    this.at = at;
    return value;
  }

  #decimal(): number {
    const { bytes, at: start } = this;
    const isNegative = bytes[start] === MINUS;
    const first = isNegative ? start + 1 : start;
    let at = first;
    let digits = 0;
    let scale = 1;
    for (; isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - ZERO);
    if (at === first) this.unexpected("a number", at);
    if (bytes[at] === POINT && isDigit(bytes[at + 1]))
      for (at++; isDigit(bytes[at]); at++, scale *= 10) digits = digits * 10 + (bytes[at] - ZERO);
    if (at - first > EXACT_DIGITS || !endsToken(bytes[at])) return this.#rareNumber();
    this.at = at;
    return (isNegative ? -digits : digits) / scale;
  }

  #rareNumber(): number {
    const start = this.at;
    this.skipValue();
    const text = this.decode(start, this.at);
    const value = NUMBER.test(text) ? Number(text) : NaN;
    return Number.isFinite(value) ? value : this.fail("this is not a valid number", start);
  }

  /**
   * Reads small whole numbers, each with its comma, which are nearly all of a large array. It puts
   * them `into` a list from `count` on, leaves room there for one more, and returns the new count.
   */
  smallNumbers(into: Float64Array, count: number): number {
    const { bytes } = this;
    let { at } = this;
    while (count < into.length - 1) {
      let next = at;
      let value = 0;
      let byte = bytes[next];
      for (; byte >= 0x30 && byte <= 0x39; byte = bytes[(next = (next + 1) | 0)])
        value = (Math.imul(value, 10) + byte - 0x30) | 0;
      if (next === at || next - at > SMALL_DIGITS) break;
      // V8 ends a row before the comma.
      if (byte !== COMMA && (byte !== LF || bytes[++next] !== COMMA)) break;
      into[count++] = value;
      at = (next + 1) | 0;
    }
    this.at = at;
    return count;
  }

  /** Reads a string and returns its number in `vocabulary`. For -1, the string is the last text. */
  word(vocabulary: Vocabulary): number {
    this.peek();
    const word = vocabulary.find(this.view, this.at);
    if (word === undefined) this.string();
    else this.at += word.phrase.length;
    return word?.number ?? -1;
  }

  /** Reads a member's key as a `word`, and its colon. */
  key(vocabulary: Vocabulary): number {
    const word = this.word(vocabulary);
    this.expect(COLON, '":"');
    return word;
  }

  /** Reads a string as the last text. */
  string(): void {
    if (this.peek() !== QUOTE) this.unexpected("a string");
    const { bytes } = this;
    const start = this.at + 1;
    let at = start;
    let hasEscapes = false;
    for (let byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) {
      if (byte < SPACE) this.#failInString(at);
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
    const { textBytes: bytes, textStart: start, textEnd: end } = this;
    if (this.#unescaped.length < end - start) this.#unescaped = new Uint8Array(2 * (end - start));
    const text = this.#unescaped;
    let length = 0;
    for (let at = start; at < end; at++) {
      let byte = bytes[at];
      if (byte < SPACE) return false;
      if (byte === BACKSLASH) byte = ++at < end ? ESCAPED[bytes[at]] : 0;
      if (byte === 0) return this.#unescapeRare();
      text[length++] = byte;
    }
    this.textBytes = text;
    this.textStart = 0;
    this.textEnd = length;
    return true;
  }

  #unescapeRare(): boolean {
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

  decode(start: number, end: number): string {
    if (end - start > this.#input.limits.tokenBytes)
      this.#input.checkLimit("tokenBytes", end - start);
    return decodeUtf8(this.bytes, start, end);
  }

  /** Reads a value whole. `JSON.parse` builds it several times as fast as JavaScript could. */
  value(): unknown {
    this.peek();
    const start = this.at;
    this.skipValue();
    return this.parse(this.decode(start, this.at), start);
  }

  /** Parses the text of the value that begins at `start`. */
  parse(text: string, start: number): unknown {
    try {
      return JSON.parse(text);
    } catch {
      // The engine's message quotes the text, which may be a private string of a heap.
      return this.fail("the value that begins here is not valid JSON", start);
    }
  }

  /** Passes over a value, of which only the brackets and quotes are checked. */
  skipValue(): void {
    this.#skip(0, false);
  }

  /** The same as a whole step, for a value that may be too large to hold. */
  discardValue(): void {
    this.#skip(this.#discarding, true);
    this.#discarding = 0;
  }

  #skip(open: number, mayForget: boolean): void {
    const first = this.peek();
    const { bytes, end, at: start } = this;
    let at = start;
    if (open === 0 && first !== QUOTE && first !== OPEN_ARRAY && first !== OPEN_OBJECT) {
      while (at < end && !endsToken(bytes[at])) at++;
      if (at === start || (at === end && (this.depth > 0 || !this.#isLastChunk)))
        this.unexpected("a value", at);
      this.at = at;
      return;
    }
    const deepest = this.#input.limits.nesting - this.depth;
    do {
      let byte = bytes[at];
      const token = at++;
      if (byte === QUOTE) {
        for (byte = bytes[at++]; byte !== QUOTE && at <= end; byte = bytes[at++]) {
          if (byte === BACKSLASH) at++;
          else if (byte === LF) this.#failInString(at - 1);
        }
      } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
        if (++open > deepest) this.#input.checkLimit("nesting", open + this.depth);
      } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) open--;
      if (at <= end) continue;
      if (mayForget) [this.#window.start, this.#discarding] = [token, open];
      this.unexpected("the rest of a value", end);
    } while (open > 0);
    this.at = at;
  }

  /** A file that was cut short may have been given a last line end since. */
  #failInString(at: number): never {
    this.at = at;
    if (this.bytes[at] === 0 || this.hasEnded()) this.unexpected("the rest of a string");
    const isLineEnd = this.bytes[at] === LF || this.bytes[at] === CR;
    const fault = isLineEnd ? "is still open at the end of its line" : "has a control character";
    return this.fail(`a string ${fault}`, at);
  }

  /** Throws for the byte at `at`, or for the lack of one. */
  unexpected(expected: string, at: number = this.at): never {
    if (at < this.end) {
      const byte = this.bytes[at];
      const found =
        byte < 0x80 ? JSON.stringify(String.fromCharCode(byte)) : "a character that is not ASCII";
      this.fail(`expected ${expected}, but found ${found}`, at);
    }
    if (!this.#isLastChunk) throw STARVED;
    const position = { offset: this.#window.base + this.end };
    this.#input.truncated(`the JSON ends early, where ${expected} was expected`, { position });
  }

  fail(reason: string, at: number = this.at): never {
    this.#input.fail(reason, { position: { offset: this.#window.base + at } });
  }
}

function endsToken(byte: number): boolean {
  return byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY || isBlank(byte);
}
