export type NumberArray = Uint8Array | Int32Array | Uint32Array | Float64Array;

/**
 * A typed array that grows as numbers are appended: the way to keep a figure per heap object or
 * edge without a JavaScript object for each.
 */
export class Column<T extends NumberArray> {
  /** The storage, valid up to `length`. It is replaced when the column grows. */
  data: T;
  length = 0;
  readonly #type: new (length: number) => T;

  constructor(type: new (length: number) => T, capacity = 256) {
    this.#type = type;
    this.data = new type(capacity);
  }

  push(value: number): void {
    if (this.length === this.data.length) this.reserve(this.length + 1);
    this.data[this.length++] = value;
  }

  /** Makes room for `capacity` numbers in all. */
  reserve(capacity: number): void {
    if (capacity <= this.data.length) return;
    const grown = new this.#type(Math.max(capacity, this.data.length * 2));
    grown.set(this.data.subarray(0, this.length));
    this.data = grown;
  }

  /** Appends zeros until there are `length` numbers. */
  extend(length: number): void {
    if (length <= this.length) return;
    this.reserve(length);
    this.length = length;
  }

  /** The numbers so far, without a copy. */
  view(): T {
    return this.data.subarray(0, this.length) as T;
  }
}
