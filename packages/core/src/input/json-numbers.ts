import { CLOSE_ARRAY, COMMA, isSpace, LF } from "./json-scanner.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

const JSON_NUMBER = /^-?\d+(\.\d+)?([eE][+-]?\d+)?$/;
/** Digits that can be added up one by one without rounding. */
const EXACT_DIGITS = 15;
/** Digits that fit 32-bit arithmetic. */
const SMALL_DIGITS = 9;
/** Far beyond any number that a program prints. */
const LONGEST_NUMBER = 1024;

/** Why {@link NumberParser.fill} stopped. */
export type NumbersStop = "full" | "starved" | "closed" | "invalid";

/** Parses the inside of a JSON array of numbers straight from bytes. */
export class NumberParser {
  readonly batch: Float64Array = new Float64Array(1 << 14);
  count = 0;
  #afterNumber = false;

  /** Refills `batch` from the window, and leaves the window at the byte that stopped it. */
  fill(window: ByteWindow): NumbersStop {
    const { bytes, end } = window;
    const { batch } = this;
    let at = window.start;
    let count = 0;
    let afterNumber = this.#afterNumber;
    let stop: NumbersStop = "starved";

    while (at < end) {
      if (!afterNumber) {
        this.count = count;
        at = this.#takeSmall(bytes, at, end);
        count = this.count;
      }
      const byte = bytes[at];
      if (byte === COMMA && afterNumber) {
        afterNumber = false;
        at++;
      } else if (byte <= 0x20 && isSpace(byte)) {
        at++;
      } else if (afterNumber) {
        stop = byte === CLOSE_ARRAY ? "closed" : "invalid";
        break;
      } else if (count === batch.length) {
        stop = "full";
        break;
      } else {
        let next = at;
        let value = 0;
        for (let digit; next < end && (digit = bytes[next] - 0x30) >= 0 && digit <= 9; next++) {
          value = value * 10 + digit;
        }
        if (next === end) break;
        if (bytes[next] !== COMMA || next === at || next - at > EXACT_DIGITS) {
          const digitsEnd = next;
          next = tokenEnd(bytes, next, Math.min(end, at + LONGEST_NUMBER));
          if (next === end) break;
          const isPlain = next === digitsEnd && next > at && next - at <= EXACT_DIGITS;
          if (!isPlain) value = parseNumber(decodeUtf8(bytes, at, next));
          if (Number.isNaN(value)) {
            stop = "invalid";
            break;
          }
        }
        batch[count++] = value;
        afterNumber = true;
        at = next;
      }
    }
    window.start = at;
    this.count = count;
    this.#afterNumber = afterNumber;
    return stop;
  }

  /**
   * Takes small whole numbers, each with its comma, which are nearly all of a large array. It
   * returns the index of the first thing that is none, or that may be cut off.
   */
  #takeSmall(bytes: Uint8Array, start: number, end: number): number {
    const { batch } = this;
    let { count } = this;
    // A number takes two bytes or more, so the batch cannot overflow.
    const last = Math.min(end - SMALL_DIGITS - 2, start + (batch.length - count) * 2 - 1);
    let at = start;
    while (at < last) {
      let value = bytes[at] - 0x30;
      if (value < 0 || value > 9) break;
      let next = (at + 1) | 0;
      let byte = bytes[next];
      for (; byte >= 0x30 && byte <= 0x39; byte = bytes[(next = (next + 1) | 0)]) {
        value = (Math.imul(value, 10) + byte - 0x30) | 0;
      }
      if (next - at > SMALL_DIGITS) break;
      if (byte !== COMMA && (byte !== LF || bytes[++next] !== COMMA)) break;
      batch[count++] = value;
      at = (next + 1) | 0;
    }
    this.count = count;
    return at;
  }
}

function tokenEnd(bytes: Uint8Array, from: number, to: number): number {
  let at = from;
  while (at < to && bytes[at] !== COMMA && bytes[at] !== CLOSE_ARRAY && !isSpace(bytes[at])) at++;
  return at;
}

function parseNumber(text: string): number {
  const value = JSON_NUMBER.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : NaN;
}
