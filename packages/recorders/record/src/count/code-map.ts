import { cached } from "@profpipe/core/internal";

const PAGE_BYTES = 4096;

export interface CodeRange {
  readonly start: number;
  readonly size: number;
}

/** Compiled code by its addresses, which later code may have again. */
export class CodeMap<Code extends CodeRange> {
  readonly #pages = new Map<number, Code[]>();

  add(code: Code): void {
    const { start, size } = code;
    for (let page = Math.floor(start / PAGE_BYTES); page * PAGE_BYTES < start + size; page++)
      cached(this.#pages, page, () => []).push(code);
  }

  /** All that has been at an address, oldest first. */
  at(address: number): Code[] {
    const near = this.#pages.get(Math.floor(address / PAGE_BYTES)) ?? [];
    return near.filter(({ start, size }) => address >= start && address < start + size);
  }
}
