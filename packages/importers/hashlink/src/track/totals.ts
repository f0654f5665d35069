import type { Input } from "@profpipe/core";
import type { Header, Row, Tally } from "./lines.js";

const NOUNS: Record<Tally, string> = {
  alloc: "allocations",
  cast: "casts",
  dynamic: "dynamic accesses and calls",
};

/** Checks the rows against the header lines. HashLink adds in 32 bits, so this does too. */
export class Totals {
  readonly #headers = new Map<Tally, Header>();
  readonly #counts: Record<Tally, number> = { alloc: 0, cast: 0, dynamic: 0 };
  #bytes = 0;

  get hasHeader(): boolean {
    return this.#headers.size > 0;
  }

  /** False if there is such a header already. */
  addHeader(header: Header): boolean {
    if (this.#headers.has(header.tally)) return false;
    this.#headers.set(header.tally, header);
    return true;
  }

  addRow({ kind, count, bytes }: Row): void {
    const tally = kind === "alloc" || kind === "cast" ? kind : "dynamic";
    this.#counts[tally] = (this.#counts[tally] + count) >>> 0;
    this.#bytes = (this.#bytes + bytes) >>> 0;
  }

  check(input: Input): void {
    for (const { tally, count, bytes } of this.#headers.values()) {
      compare(input, this.#counts[tally], count >>> 0, NOUNS[tally]);
      if (tally === "alloc") compare(input, this.#bytes, bytes >>> 0, "bytes (modulo 2^32)");
    }
  }
}

function compare(input: Input, found: number, stated: number, noun: string): void {
  if (found === stated) return;
  input.truncated(`the rows add up to ${found} ${noun}, but the header says ${stated}`, {
    hint: (spell) =>
      `The dump was cut short or edited; to report on what is there, ask for a partial result (${spell("partial")}).`,
  });
}
