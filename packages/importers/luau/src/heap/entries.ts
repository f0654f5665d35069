const PAGE_BITS = 16;
const PAGE_SIZE = 1 << PAGE_BITS;
const PAGE_MASK = PAGE_SIZE - 1;
const ENTRY_BYTES = 9;

/**
 * Every reference, name and line of a dump: a field and two 32-bit numbers each. They outnumber
 * the objects several times, so they are kept in pages, which grow without a copy.
 */
export class Entries {
  length = 0;
  readonly #pages: DataView[] = [];
  /** The page of the next entry, unless that is the first of its page. */
  #last: DataView = new DataView(new ArrayBuffer(0));

  push(field: number, high: number, low: number): void {
    const at = (this.length & PAGE_MASK) * ENTRY_BYTES;
    if (at === 0) this.#turnPage();
    const page = this.#last;
    page.setUint8(at, field);
    page.setInt32(at + 1, high, true);
    page.setInt32(at + 5, low, true);
    this.length++;
  }

  /** Drops the entries from `length` on. */
  truncate(length: number): void {
    this.length = length;
    this.#turnPage();
  }

  #turnPage(): void {
    const page = this.length >>> PAGE_BITS;
    this.#last = this.#pages[page] ??= new DataView(new ArrayBuffer(PAGE_SIZE * ENTRY_BYTES));
  }

  field(entry: number): number {
    return this.#pages[entry >>> PAGE_BITS].getUint8((entry & PAGE_MASK) * ENTRY_BYTES);
  }

  high(entry: number): number {
    return this.#pages[entry >>> PAGE_BITS].getInt32((entry & PAGE_MASK) * ENTRY_BYTES + 1, true);
  }

  low(entry: number): number {
    return this.#pages[entry >>> PAGE_BITS].getInt32((entry & PAGE_MASK) * ENTRY_BYTES + 5, true);
  }

  /** Sorts the entries from `start` on by field, keeping the order within each field. */
  sortFrom(start: number): void {
    const sorted: { field: number; values: number[] }[] = [];
    for (let entry = start; entry < this.length; entry++) {
      const field = this.field(entry);
      if (sorted.at(-1)?.field !== field) sorted.push({ field, values: [] });
      sorted[sorted.length - 1].values.push(this.high(entry), this.low(entry));
    }
    this.truncate(start);
    for (const { field, values } of sorted.sort((a, b) => a.field - b.field)) {
      for (let i = 0; i < values.length; i += 2) this.push(field, values[i], values[i + 1]);
    }
  }
}
