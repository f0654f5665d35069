import { NULL, Spelling } from "./addresses.js";
import { Phrase } from "./phrase.js";
import { LETTER_N, QUOTE, type Scanner } from "./scanner.js";

const ZERO = 0x30;
const LETTER_X = 0x78;
const LOW_DIGITS = 8;
// A table's entry is a value with these flags.
const UPPER_CASE = 0x100;
const NOT_HEX = 0x200;

/**
 * Reads quoted addresses, which are half of a dump's bytes. Nearly all differ from the one before
 * in their last eight digits only, so the rest is compared rather than parsed.
 */
export class AddressReader {
  /** The last address. */
  high = 0;
  low = 0;
  spelling = 0;
  readonly #scanner: Scanner;
  readonly #digits = digitTable();
  readonly #pairs = pairTable(this.#digits);
  readonly #null = new Phrase("null");
  /** From the opening quote up to the low digits, with what that stood for. */
  readonly #stem = new Phrase('"0x0');
  #stemHigh = 0;
  #stemSpelling = Spelling.prefix | (1 + LOW_DIGITS);

  constructor(scanner: Scanner) {
    this.#scanner = scanner;
  }

  /** Reads an address or, if `mayBeNull`, `null`. */
  read(mayBeNull: boolean): void {
    const scanner = this.#scanner;
    const { view } = scanner;
    const at = scanner.at + this.#stem.length;
    if (this.#stem.isAt(view, scanner.at) && view.getUint8(at + LOW_DIGITS) === QUOTE) {
      const pairs = this.#pairs;
      const a = pairs[view.getUint16(at, true)];
      const b = pairs[view.getUint16(at + 2, true)];
      const c = pairs[view.getUint16(at + 4, true)];
      const d = pairs[view.getUint16(at + 6, true)];
      const flags = a | b | c | d;
      if (flags < NOT_HEX) {
        this.high = this.#stemHigh;
        this.low = (a << 24) | ((b & 0xff) << 16) | ((c & 0xff) << 8) | (d & 0xff);
        this.spelling = this.#stemSpelling | (flags & UPPER_CASE ? Spelling.upperCase : 0);
        scanner.at = at + LOW_DIGITS + 1;
        return;
      }
    }
    if (mayBeNull && scanner.takes(this.#null)) this.high = this.low = NULL;
    else this.#readSlowly(mayBeNull);
  }

  #readSlowly(mayBeNull: boolean): void {
    const scanner = this.#scanner;
    if (scanner.peek() === LETTER_N && mayBeNull) {
      scanner.literal("null");
      this.high = this.low = NULL;
      return;
    }
    const { bytes, at: quote } = scanner;
    if (bytes[quote] !== QUOTE) scanner.unexpected("an address");
    const hasPrefix = bytes[quote + 1] === ZERO && bytes[quote + 2] === LETTER_X;
    const start = quote + (hasPrefix ? 3 : 1);
    let at = start;
    let high = 0;
    let low = 0;
    // One bit for each digit, set for a capital.
    let capitals = 0;
    for (let digit = this.#digits[bytes[at]]; digit < NOT_HEX; digit = this.#digits[bytes[++at]]) {
      high = (high << 4) | (low >>> 28);
      low = (low << 4) | (digit & 0xf);
      capitals = (capitals << 1) | (digit >> 8);
    }
    if (bytes[at] !== QUOTE || at === start) scanner.unexpected("a hexadecimal address", at);
    if (at - start > 16) scanner.fail("an address has more than 64 bits");
    scanner.at = at + 1;

    const spelling = (at - start) | (hasPrefix ? Spelling.prefix : 0);
    this.high = high;
    this.low = low;
    this.spelling = spelling | (capitals ? Spelling.upperCase : 0);
    const stemLength = at - LOW_DIGITS - quote;
    if (stemLength < Phrase.shortest) return;
    this.#stem.set(scanner.view, quote, stemLength);
    this.#stemHigh = high;
    this.#stemSpelling = spelling | (capitals >> LOW_DIGITS ? Spelling.upperCase : 0);
  }
}

function digitTable(): Uint16Array {
  const table = new Uint16Array(256).fill(NOT_HEX);
  for (let value = 0; value < 16; value++) {
    const digit = value.toString(16);
    table[digit.toUpperCase().charCodeAt(0)] = value | UPPER_CASE;
    table[digit.charCodeAt(0)] = value;
  }
  return table;
}

/** The same for two digits, read as one little-endian number. */
function pairTable(digits: Uint16Array): Uint16Array {
  const table = new Uint16Array(256 * 256).fill(NOT_HEX);
  const valid = [...digits.keys()].filter((byte) => digits[byte] < NOT_HEX);
  for (const first of valid) {
    for (const second of valid) {
      const flags = (digits[first] | digits[second]) & UPPER_CASE;
      table[first | (second << 8)] = ((digits[first] & 0xf) << 4) | (digits[second] & 0xf) | flags;
    }
  }
  return table;
}
