import type { JsonScanner } from "@profpipe/core";
import { LETTER_N, Phrase, QUOTE, ZERO } from "@profpipe/core/internal";
import { NULL, Spelling } from "./addresses.js";

const LETTER_X = 0x78;
const LOW_DIGITS = 8;
/** Added to the value of digits that include a capital. Any other byte makes the value negative. */
const UPPER_CASE = 0x10000;

/**
 * Reads quoted addresses, which are half of a dump's bytes. Nearly all differ from the one before
 * in their last eight digits only, so the rest is compared rather than parsed.
 */
export class AddressReader {
  /** The last address. */
  high = 0;
  low = 0;
  spelling = 0;
  readonly #scanner: JsonScanner;
  readonly #digits = digitTable();
  readonly #pairs = pairTable(this.#digits);
  /** From the opening quote up to the low digits, with what that stood for. */
  readonly #stem = new Phrase('"0x0');
  #stemHigh = 0;
  #stemSpelling = Spelling.prefix | (1 + LOW_DIGITS);

  constructor(scanner: JsonScanner) {
    this.#scanner = scanner;
  }

  /** Reads the scanner's next token: an address or, if `mayBeNull`, `null`. */
  read(mayBeNull: boolean): void {
    const scanner = this.#scanner;
    if (scanner.peek() !== QUOTE) return this.#readNull(mayBeNull);
    const { view, at: quote } = scanner;
    const at = quote + this.#stem.length;
    if (this.#stem.isAt(view, quote) && view.getUint8(at + LOW_DIGITS) === QUOTE) {
      const upper = fourDigits(view.getInt32(at, true), this.#pairs);
      const lower = fourDigits(view.getInt32(at + 4, true), this.#pairs);
      if ((upper | lower) >= 0) {
        this.high = this.#stemHigh;
        this.low = (upper << 16) | (lower & 0xffff);
        this.spelling =
          this.#stemSpelling | ((upper | lower) >= UPPER_CASE ? Spelling.upperCase : 0);
        scanner.at = at + LOW_DIGITS + 1;
        return;
      }
    }
    this.#readSlowly(quote);
  }

  #readNull(isAllowed: boolean): void {
    if (!isAllowed || this.#scanner.peek() !== LETTER_N) this.#scanner.unexpected("an address");
    this.#scanner.literal("null");
    this.high = this.low = NULL;
  }

  #readSlowly(quote: number): void {
    const scanner = this.#scanner;
    const { bytes } = scanner;
    const hasPrefix = bytes[quote + 1] === ZERO && bytes[quote + 2] === LETTER_X;
    const start = quote + (hasPrefix ? 3 : 1);
    let at = start;
    let high = 0;
    let low = 0;
    // One bit for each digit, set for a capital.
    let capitals = 0;
    for (let digit = this.#digits[bytes[at]]; digit >= 0; digit = this.#digits[bytes[++at]]) {
      high = (high << 4) | (low >>> 28);
      low = (low << 4) | (digit & 0xf);
      capitals = (capitals << 1) | (digit >> 16);
    }
    if (bytes[at] !== QUOTE || at === start) scanner.unexpected("a hexadecimal address", at);
    if (at - start > 16) scanner.fail("an address has more than 64 bits");

    const spelling = (at - start) | (hasPrefix ? Spelling.prefix : 0);
    this.high = high;
    this.low = low;
    this.spelling = spelling | (capitals ? Spelling.upperCase : 0);
    const stemLength = at - LOW_DIGITS - quote;
    if (stemLength >= Phrase.shortest) {
      this.#stem.set(scanner.view, quote, stemLength);
      this.#stemHigh = high;
      this.#stemSpelling = spelling | (capitals >> LOW_DIGITS ? Spelling.upperCase : 0);
    }
    scanner.at = at + 1;
  }
}

/** The value of four digits, read as one little-endian number. */
function fourDigits(text: number, pairs: Int32Array): number {
  return (pairs[text & 0xffff] << 8) | pairs[text >>> 16];
}

function digitTable(): Int32Array {
  const table = new Int32Array(256).fill(-1);
  for (let value = 0; value < 16; value++) {
    const digit = value.toString(16);
    table[digit.toUpperCase().charCodeAt(0)] = value | UPPER_CASE;
    table[digit.charCodeAt(0)] = value;
  }
  return table;
}

/** The same for two digits, read as one little-endian number. */
function pairTable(digits: Int32Array): Int32Array {
  const table = new Int32Array(256 * 256).fill(-1);
  const valid = [...digits.keys()].filter((byte) => digits[byte] >= 0);
  for (const first of valid) {
    for (const second of valid) {
      const flags = (digits[first] | digits[second]) & UPPER_CASE;
      table[first | (second << 8)] = ((digits[first] & 0xf) << 4) | digits[second] | flags;
    }
  }
  return table;
}
