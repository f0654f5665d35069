import { StringTable } from "@profpipe/core/internal";
import { Addresses, NULL } from "./addresses.js";
import { Entries } from "./entries.js";
import type { Extras } from "./extras.js";
import { Field, Type } from "./fields.js";
import { grow } from "./grow.js";

/** No report shows more of one string than this, and a heap can hold gigabytes of them. */
const KEPT_BYTES = 1024;

/** The category of an object that is written without one: a vector. */
export const NO_CATEGORY = -1;
export const MAX_CATEGORY = 255;

export interface Root {
  readonly name: string;
  readonly high: number;
  readonly low: number;
}

/** What `stats` says of a category. */
export interface Category {
  name?: string;
  size?: number;
}

/**
 * A heap dump as it was written, in columns, with references still as addresses. The high and low
 * number of an entry are the halves of an address, the page and offset of a text, or 0 and a line.
 */
export class Dump {
  readonly typeNames: string[] = Object.keys(Type);
  count = 0;
  // The columns are valid up to `count`. They grow together, so that an object costs one check.
  types: Uint8Array = new Uint8Array(0);
  categoryIds: Int16Array = new Int16Array(0);
  sizes: Uint32Array = new Uint32Array(0);
  readonly addresses: Addresses = new Addresses();
  /** Object `i` has the entries from `first[i]` up to `first[i + 1]`, sorted by field. */
  first: Uint32Array = new Uint32Array(1);
  readonly entries: Entries = new Entries();
  readonly #texts = new StringTable();

  roots: readonly Root[] | undefined;
  readonly categories: Map<number, Category> = new Map();
  extras: Extras | undefined;
  /** `stats.size`, as printed. */
  allocatorBytes: number | undefined;

  /** Adds an object, whose entries are those pushed since the object before. */
  add(
    high: number,
    low: number,
    spelling: number,
    type: number,
    category: number,
    size: number,
  ): void {
    const object = this.count++;
    if (object === this.types.length) this.#grow(Math.max(object * 2, 256));
    this.addresses.set(object, high, low, spelling);
    this.types[object] = type;
    this.categoryIds[object] = category;
    this.sizes[object] = size;
    this.first[object + 1] = this.entries.length;
  }

  #grow(capacity: number): void {
    this.addresses.reserve(capacity);
    this.types = grow(this.types, capacity);
    this.categoryIds = grow(this.categoryIds, capacity);
    this.sizes = grow(this.sizes, capacity);
    this.first = grow(this.first, capacity + 1);
  }

  addText(field: number, bytes: Uint8Array, start: number, end: number): void {
    const id = this.#texts.add(bytes, start, Math.min(end, start + KEPT_BYTES));
    this.entries.push(field, Number(end - start > KEPT_BYTES), id);
  }

  /** An object's first entry in `field` or a later one. */
  lowerBound(object: number, field: number): number {
    let from = this.first[object];
    let to = this.first[object + 1];
    while (from < to) {
      const middle = from + ((to - from) >>> 1);
      if (this.entries.field(middle) < field) from = middle + 1;
      else to = middle;
    }
    return from;
  }

  /** An object's first entry in `field`, or -1 if it has none or that is `null`. */
  entryOf(object: number, field: Field): number {
    const entry = this.lowerBound(object, field);
    const exists = entry < this.first[object + 1] && this.entries.field(entry) === field;
    return exists && !this.isNull(entry) ? entry : -1;
  }

  /** The same as `entryOf(object, Field.metatable)`, without a search: that field sorts last. */
  metatableEntry(object: number): number {
    const entry = this.first[object + 1] - 1;
    const exists = entry >= this.first[object] && this.entries.field(entry) === Field.metatable;
    return exists && !this.isNull(entry) ? entry : -1;
  }

  isNull(entry: number): boolean {
    return this.entries.high(entry) === NULL && this.entries.low(entry) === NULL;
  }

  /** The object that an entry refers to, or -1. */
  target(entry: number): number {
    return entry < 0 ? -1 : this.addresses.find(this.entries.high(entry), this.entries.low(entry));
  }

  /** The entry with the contents of `object`, or -1 if that is no string. */
  contentsOf(object: number): number {
    const isString = object >= 0 && this.types[object] === Type.string;
    return isString ? this.entryOf(object, Field.data) : -1;
  }

  text(entry: number): string | undefined {
    if (entry < 0 || this.isNull(entry)) return undefined;
    const isCut = this.entries.high(entry) === 1;
    return this.#texts.get(this.entries.low(entry)) + (isCut ? "…" : "");
  }

  stringUnder(table: number, key: string): string | undefined {
    return this.text(this.contentsOf(this.valueUnder(table, key)));
  }

  /** The object that a table holds under a string key, as `rawget` would find it, or -1. */
  valueUnder(table: number, key: string): number {
    const end = this.lowerBound(table, Field.pairs + 1);
    for (let entry = this.lowerBound(table, Field.pairs); entry < end; entry += 2) {
      if (this.text(this.contentsOf(this.target(entry))) === key) return this.target(entry + 1);
    }
    return -1;
  }
}

/** The object at an address, or -1. */
export function objectAt({ addresses }: Dump, address: string): number {
  const number = BigInt(`0x${address.replace(/^0x/i, "")}`);
  return addresses.find(Number(number >> 32n) | 0, Number(number & 0xffff_ffffn) | 0);
}
