import type { AddressReader } from "./address-reader.js";
import { NULL } from "./addresses.js";
import { type Dump, MAX_CATEGORY } from "./dump.js";
import { Field, isList, isReference, Type } from "./fields.js";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  CR,
  LF,
  OPEN_LIST,
  QUOTE,
  type Scanner,
  SPACE,
  ZERO,
} from "./scanner.js";
import { Vocabulary } from "./vocabulary.js";

const LETTER_A = 0x61;
const LETTER_Z = 0x7a;

// Four or eight bytes of ASCII are compared as one number.
const viewOf = (ascii: string): DataView => new DataView(new TextEncoder().encode(ascii).buffer);
const BEFORE_TYPE = viewOf('{"type":').getFloat64(0, true);
const BEFORE_CATEGORY = viewOf('","cat":').getFloat64(0, true);
const BEFORE_SIZE = viewOf(',"size":').getFloat64(0, true);
const NULL_TEXT = viewOf("null").getInt32(0, true);

/**
 * The fast way through `objects`, for those that are spelled as Luau spells them: with the fields
 * in order and no blanks or escapes. It reports no faults. An object that is odd, damaged or not
 * yet whole is left unread, for the general parser.
 *
 * Each private method takes a position, and returns the one behind what it read, or -1.
 */
export class CompactReader {
  readonly #scanner: Scanner;
  readonly #address: AddressReader;
  readonly #dump: Dump;
  readonly #fields = new Vocabulary(Field);
  readonly #types = new Vocabulary(Type);
  /** The last integer. */
  #integer = 0;

  constructor(scanner: Scanner, address: AddressReader, dump: Dump) {
    this.#scanner = scanner;
    this.#address = address;
    this.#dump = dump;
  }

  /** Reads as many objects as it can, each with the comma behind it. */
  run(): void {
    const scanner = this.#scanner;
    for (let at = scanner.at; at >= 0; at = this.#readObject(scanner.view, at)) {
      scanner.mark = scanner.at = at;
    }
    this.#dump.dropUnfinished();
  }

  #readObject(view: DataView, at: number): number {
    if (view.getUint8(at) === CR) at++;
    if (view.getUint8(at) === LF) at++;
    at = this.#address.readAt(view, at, false);
    const { high, low, spelling } = this.#address;
    // An address of one digit may be the filler "0".
    if (at < 0 || spelling === 1 || view.getUint8(at++) !== COLON) return -1;
    if (view.getFloat64(at, true) !== BEFORE_TYPE) return -1;
    const type = this.#types.find(view, at + 8);
    if (type === undefined) return -1;
    // Back to the type's closing quote.
    at += 8 + type.phrase.length - 1;
    if (view.getFloat64(at, true) !== BEFORE_CATEGORY) return -1;
    at = this.#readInteger(view, at + 8);
    const category = this.#integer;
    if (at < 0 || category > MAX_CATEGORY || view.getFloat64(at, true) !== BEFORE_SIZE) return -1;
    at = this.#readInteger(view, at + 8);
    const size = this.#integer;
    if (at >= 0) at = this.#readFields(view, at);
    if (at < 0 || view.getUint8(at) !== COMMA) return -1;
    this.#dump.add(high, low, spelling, type.number, category, size);
    return at + 1;
  }

  #readFields(view: DataView, at: number): number {
    let field: number = Field.size;
    while (view.getUint8(at) === COMMA) {
      const word = this.#fields.find(view, ++at);
      if (word === undefined || word.number <= field) return -1;
      field = word.number;
      at += word.phrase.length;
      if (view.getUint8(at++) !== COLON) return -1;
      at = isList(field) ? this.#readList(view, at, field) : this.#readValue(view, at, field);
      if (at < 0) return -1;
    }
    return view.getUint8(at) === CLOSE_OBJECT ? at + 1 : -1;
  }

  #readList(view: DataView, at: number, field: number): number {
    if (view.getUint8(at) !== OPEN_LIST) return -1;
    if (view.getUint8(at + 1) === CLOSE_LIST) return at + 2;
    const { entries } = this.#dump;
    const address = this.#address;
    const start = entries.length;
    do {
      if (view.getInt32(++at, true) === NULL_TEXT) {
        entries.push(field, NULL, NULL);
        at += 4;
      } else if (field === Field.stacknames) {
        at = this.#readText(at, field);
      } else {
        at = address.readAt(view, at, false);
        entries.push(field, address.high, address.low);
      }
      if (at < 0) return -1;
    } while (view.getUint8(at) === COMMA);
    const lacksValue = field === Field.pairs && ((entries.length - start) & 1) !== 0;
    return view.getUint8(at) !== CLOSE_LIST || lacksValue ? -1 : at + 1;
  }

  #readValue(view: DataView, at: number, field: number): number {
    const { entries } = this.#dump;
    if (field === Field.open) return this.#skipLetters(view, at);
    if (field === Field.tag || field === Field.line) {
      at = this.#readInteger(view, at);
      if (field === Field.line) entries.push(field, 0, this.#integer);
      return at;
    }
    if (!isReference(field)) return this.#readText(at, field);
    at = this.#address.readAt(view, at, false);
    entries.push(field, this.#address.high, this.#address.low);
    return at;
  }

  #readText(quote: number, field: number): number {
    const { bytes } = this.#scanner;
    if (bytes[quote] !== QUOTE) return -1;
    let at = quote + 1;
    for (let byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) {
      if (byte < SPACE || byte === BACKSLASH) return -1;
    }
    this.#dump.addText(field, bytes, quote + 1, at);
    return at + 1;
  }

  /** Up to nine digits, which always fit in 31 bits. */
  #readInteger(view: DataView, start: number): number {
    let at = start;
    let value = 0;
    for (
      let byte = view.getUint8(at);
      byte >= ZERO && byte <= ZERO + 9;
      byte = view.getUint8(++at)
    ) {
      value = (value * 10 + byte - ZERO) | 0;
    }
    this.#integer = value;
    return at > start && at - start <= 9 ? at : -1;
  }

  /** Passes over `true` or `false`, which nothing needs. */
  #skipLetters(view: DataView, at: number): number {
    while (view.getUint8(at) >= LETTER_A && view.getUint8(at) <= LETTER_Z) at++;
    return at;
  }
}
