import { Column, type Input } from "@profpipe/core";
import { Fields } from "./fields.js";
import { readSample, type SampleRecord } from "./records.js";

const PAGE_BYTES = 1 << 20;

interface Page {
  readonly bytes: Uint8Array;
  /** Where each sample ends in `bytes`, and where it begins in the input. */
  readonly ends: Column<Uint32Array>;
  readonly offsets: Column<Float64Array>;
  used: number;
}

/**
 * Samples as the file encodes them. They mean nothing without the tables, which may come after
 * them, and as objects they would take ten times the room.
 */
export class PackedSamples {
  readonly #pages: Page[] = [];

  add(record: Uint8Array, offset: number): void {
    let page = this.#pages.at(-1);
    if (!page || page.used + record.length > page.bytes.length) {
      const bytes = new Uint8Array(Math.max(PAGE_BYTES, record.length));
      page = { bytes, ends: new Column(Uint32Array), offsets: new Column(Float64Array), used: 0 };
      this.#pages.push(page);
    }
    page.bytes.set(record, page.used);
    page.ends.push((page.used += record.length));
    page.offsets.push(offset);
  }

  /** Decodes the samples in order, and lets go of them. */
  async drain(input: Input, visit: (sample: SampleRecord, offset: number) => void): Promise<void> {
    for (let page; (page = this.#pages.shift());) {
      let start = 0;
      let offset = 0;
      const fields = new Fields(page.bytes, (reason, at) =>
        input.fail(`in a sample, ${reason}`, { position: { offset: offset + at - start } }),
      );
      for (let i = 0; i < page.ends.length; start = page.ends.data[i++]) {
        offset = page.offsets.data[i];
        fields.seek(start, page.ends.data[i]);
        visit(readSample(fields), offset);
      }
      // Gives timers and signals a turn.
      if (this.#pages.length > 0) await new Promise((resolve) => setTimeout(resolve));
    }
  }
}
