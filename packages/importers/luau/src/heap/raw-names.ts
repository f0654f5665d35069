import type { JsonScanner } from "@profpipe/core";
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isBlank,
  LETTER_N,
  LF,
  QUOTE,
  SPACE,
} from "@profpipe/core/internal";

/**
 * Reads the names that Luau writes without escaping them: `"name":"Get"Service""`, and for a class
 * `"name":Archer`. Such a name ends at the first quote behind which the dump goes on as it should.
 */
export class NameReader {
  /** True for a dump that has Luau's own layout, so that no JSON tool has escaped its names. */
  isOriginal = false;
  readonly #scanner: JsonScanner;

  constructor(scanner: JsonScanner) {
    this.#scanner = scanner;
  }

  /** Reads a name as the scanner's last text. `closer` is that of the list or object around it. */
  read(closer: number): void {
    const scanner = this.#scanner;
    if (scanner.peek() !== QUOTE) return this.#readBare();
    const { bytes } = scanner;
    const start = scanner.at + 1;
    let hasBackslash = false;
    let at = start;
    for (; bytes[at] !== QUOTE || !this.#goesOn(at + 1, closer); at++) {
      // A quote that begins a line is the next object's: this name has lost its end.
      if (bytes[at] === 0 || (bytes[at] === LF && bytes[at + 1] === QUOTE)) {
        scanner.unexpected("the end of a name", at);
      }
      if (bytes[at] !== BACKSLASH) continue;
      hasBackslash = true;
      if (!this.isOriginal && bytes[at + 1] >= SPACE) at++;
    }
    scanner.at = at + 1;
    scanner.setText(start, at);
    if (hasBackslash && !this.#isPath()) scanner.unescapeText();
  }

  // `tools\new` is valid JSON too, but from Luau's own hand it has no line break in it.
  #isPath(): boolean {
    if (!this.isOriginal) return false;
    return /\\[bfnrt]/.test(this.#scanner.text().replaceAll("\\\\", ""));
  }

  #readBare(): void {
    const scanner = this.#scanner;
    const { bytes, at: start } = scanner;
    let at = start;
    while (bytes[at] > QUOTE && bytes[at] !== COMMA && bytes[at] !== CLOSE_OBJECT) at++;
    if (at === start || at === scanner.end) scanner.unexpected("a name", at);
    scanner.at = at;
    scanner.setText(start, at);
  }

  /** Whether the next member or item, or the end of their container, begins at `from`. */
  #goesOn(from: number, closer: number): boolean {
    const { bytes } = this.#scanner;
    const first = this.#skipBlanks(from);
    if (bytes[first] !== closer && bytes[first] !== COMMA) return false;
    let at = this.#skipBlanks(first + 1);
    if (bytes[first] === closer) return bytes[at] === COMMA || bytes[at] === CLOSE_OBJECT;
    if (closer === CLOSE_ARRAY) return bytes[at] === QUOTE || bytes[at] === LETTER_N;
    if (bytes[at++] !== QUOTE) return false;
    while (bytes[at] > QUOTE) at++;
    return bytes[this.#skipBlanks(at)] === QUOTE && bytes[this.#skipBlanks(at + 1)] === COLON;
  }

  #skipBlanks(from: number): number {
    const scanner = this.#scanner;
    let at = from;
    while (isBlank(scanner.bytes[at])) at++;
    if (at >= scanner.end) scanner.unexpected("what follows a name", at);
    return at;
  }
}
