import { decodeUtf8 } from "@profpipe/core/internal";

/** No report shows more of one string than this, and a heap can hold gigabytes of them. */
const KEPT_BYTES = 1024;
const PAGE_BYTES = 1 << 18;

/** Strings as undecoded bytes, each behind its length. A page and an offset name one. */
export class Texts {
  readonly #pages: Uint8Array[] = [];
  #used = PAGE_BYTES;

  /** The page of the text that was added last. */
  get page(): number {
    return this.#pages.length - 1;
  }

  /** Returns the text's offset in {@link page}. */
  add(bytes: Uint8Array, start: number, end: number): number {
    // One byte more than is kept marks the text as cut.
    const length = Math.min(end - start, KEPT_BYTES + 1);
    if (this.#used + 2 + length > PAGE_BYTES) {
      this.#pages.push(new Uint8Array(PAGE_BYTES));
      this.#used = 0;
    }
    const page = this.#pages[this.page];
    const offset = this.#used;
    page[offset] = length;
    page[offset + 1] = length >>> 8;
    for (let i = 0; i < length; i++) page[offset + 2 + i] = bytes[start + i];
    this.#used += 2 + length;
    return offset;
  }

  get(page: number, offset: number): string {
    const length = this.#length(page, offset);
    const start = offset + 2;
    const text = decodeUtf8(this.#pages[page], start, start + Math.min(length, KEPT_BYTES));
    return length > KEPT_BYTES ? `${text}…` : text;
  }

  /** Compares with ASCII text, without decoding. */
  equals(page: number, offset: number, ascii: string): boolean {
    if (this.#length(page, offset) !== ascii.length) return false;
    const bytes = this.#pages[page];
    for (let i = 0; i < ascii.length; i++) {
      if (bytes[offset + 2 + i] !== ascii.charCodeAt(i)) return false;
    }
    return true;
  }

  #length(page: number, offset: number): number {
    return this.#pages[page][offset] | (this.#pages[page][offset + 1] << 8);
  }
}
