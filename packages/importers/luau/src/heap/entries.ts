const PAGE_BITS = 16;
const PAGE_SIZE = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SIZE - 1;

/**
 * Every reference, name and line of a dump: a field and two 32-bit numbers each. They outnumber
 * the objects several times, so they are kept in pages, which grow without a copy.
 */
export class Entries {
  length = 0;
  readonly #fields: Uint8Array[] = [];
  readonly #values: Int32Array[] = [];
  #lastFields = new Uint8Array(0);
  #lastValues = new Int32Array(0);

  push(field: number, high: number, low: number): void {
    const at = this.length++ & PAGE_MASK;
    if (at === 0) {
      this.#fields.push((this.#lastFields = new Uint8Array(PAGE_SIZE)));
      this.#values.push((this.#lastValues = new Int32Array(PAGE_SIZE * 2)));
    }
    this.#lastFields[at] = field;
    this.#lastValues[at * 2] = high;
    this.#lastValues[at * 2 + 1] = low;
  }

  field(entry: number): number {
    return this.#fields[entry >>> PAGE_BITS][entry & PAGE_MASK];
  }

  high(entry: number): number {
    return this.#values[entry >>> PAGE_BITS][(entry & PAGE_MASK) * 2];
  }

  low(entry: number): number {
    return this.#values[entry >>> PAGE_BITS][(entry & PAGE_MASK) * 2 + 1];
  }

  /** Sorts the entries from `start` on by field, keeping the order within each field. */
  sortFrom(start: number): void {
    const sorted: { field: number; values: number[] }[] = [];
    for (let entry = start; entry < this.length; entry++) {
      const field = this.field(entry);
      if (sorted.at(-1)?.field !== field) sorted.push({ field, values: [] });
      sorted[sorted.length - 1].values.push(this.high(entry), this.low(entry));
    }
    let entry = start;
    for (const { field, values } of sorted.sort((a, b) => a.field - b.field)) {
      for (let i = 0; i < values.length; i += 2, entry++) {
        const page = entry >>> PAGE_BITS;
        const at = entry & PAGE_MASK;
        this.#fields[page][at] = field;
        this.#values[page][at * 2] = values[i];
        this.#values[page][at * 2 + 1] = values[i + 1];
      }
    }
  }
}
