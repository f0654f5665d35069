import { type BinaryReader, Column, type Input, PairIndex } from "@profpipe/core";
import { expectMagic, readCount } from "../binary.js";
import type { Machine } from "./layouts.js";
import { Kind } from "./types.js";

/** What the collector may assume of the blocks in a page. */
export const PageKind = { typed: 0, raw: 1, noPointers: 2, finalizer: 3 } as const;

export interface Page {
  readonly kind: number;
  /** The whole of a page that may hold pointers; of any other, each block's first word. */
  readonly words: Int32Array;
}

/** The low and the high half of each pointer. */
export type Pointers = Column<Int32Array>;

const PIECE_BYTES = 1 << 20;

/** An `hlmemory.dump`, in columns. If the input is cut short, it has the pages that were complete. */
export class Memory implements Machine {
  pointerBytes = 8;
  boolBytes = 1;
  /** The collector's own tables and mark stack. */
  collectorBytes = 0;
  pageBytes = 0;
  readonly pages: Page[] = [];

  /** Numbers the live blocks, by the low and high half of their address. */
  readonly blocks: PairIndex = new PairIndex();
  readonly sizes: Column<Uint32Array> = new Column(Uint32Array);
  readonly pageOf: Column<Uint32Array> = new Column(Uint32Array);
  /** Where each block begins in the words of its page. */
  readonly starts: Column<Uint32Array> = new Column(Uint32Array);

  /** `undefined` when the input ends before it. */
  rootTable: Pointers | undefined;
  readonly stacks: Pointers[] = [];
  readonly builtInKinds: number[] = [];
  readonly builtInTypes: Pointers = new Column(Int32Array);
  /** Each type of the bytecode, and each function type as a bound closure. A C build has neither. */
  types: Pointers | undefined;
  closureTypes: Pointers | undefined;

  readonly #input: Input;
  readonly #reader: BinaryReader;

  constructor(input: Input) {
    this.#input = input;
    this.#reader = input.binary();
  }

  get count(): number {
    return this.pageOf.length;
  }

  /** The live block at an address, or -1. Those of a page that was cut short do not count. */
  blockAt(low: number, high: number): number {
    const block = low === 0 && high === 0 ? -1 : this.blocks.find(low, high);
    return block < this.count ? block : -1;
  }

  async read(): Promise<void> {
    const input = this.#input;
    const reader = this.#reader;
    await expectMagic(input, reader, "HMD", "a HashLink memory dump");
    await reader.need(13, "the header");
    const version = String.fromCharCode(reader.u8());
    if (version !== "1") {
      input.fail(
        `the dump has the layout ${JSON.stringify(`HMD${version}`)}; only HMD1 can be read`,
      );
    }
    const flags = reader.i32();
    this.pointerBytes = flags & 1 ? 8 : 4;
    this.boolBytes = flags & 2 ? 4 : 1;
    this.collectorBytes = reader.u32() + reader.u32();

    for (let left = await readCount(input, reader, "pages"); left > 0; left--) await this.#page();
    this.rootTable = await this.#pointers("roots");
    for (let left = await readCount(input, reader, "threads"); left > 0; left--) {
      await reader.skip(this.pointerBytes, "a stack");
      this.stacks.push(await this.#pointers("stack words"));
    }
    await this.#builtIns();
    if (!(await reader.has(1))) return;
    this.types = await this.#pointers("types");
    this.closureTypes = await this.#pointers("closure types");
    if (await reader.has(1)) input.fail("there is more data after the end of the dump");
  }

  async #page(): Promise<void> {
    const reader = this.#reader;
    const { pointerBytes } = this;
    await reader.need(pointerBytes + 12, "a page");
    const base = reader.u32() + (this.#high() >>> 0) * 2 ** 32;
    const kind = reader.i32();
    const pageSize = reader.u32();
    reader.i32();
    if (kind < PageKind.typed || kind > PageKind.finalizer) {
      this.#input.fail(`a page has the unknown kind ${kind}`);
    }
    const isDumped = kind === PageKind.typed || kind === PageKind.raw;
    const firstWords: Pointers = new Column(Int32Array, 0);

    for (let free = 0; ;) {
      if (reader.available < pointerBytes) await reader.need(pointerBytes, "a block");
      const low = reader.u32();
      const high = this.#high();
      if (low === 0 && high === 0) break;
      if (reader.available < 4) await reader.need(4, "a block");
      const size = reader.u32();
      const offset = low + (high >>> 0) * 2 ** 32 - base;
      if (offset < free || offset % 4 !== 0 || offset + size > pageSize) {
        this.#input.fail("a block lies outside its page, or over another");
      }
      if (this.blocks.intern(low, high) < this.sizes.length) {
        this.#input.fail("a block is listed twice");
      }
      free = offset + size;
      this.sizes.push(size);
      this.starts.push(isDumped ? offset / 4 : firstWords.length);
      if (isDumped || size < pointerBytes) continue;
      if (reader.available < pointerBytes) await reader.need(pointerBytes, "a block");
      this.#pointer(firstWords);
    }

    const words = isDumped ? await this.#contents(pageSize) : firstWords.view().slice();
    while (this.pageOf.length < this.sizes.length) this.pageOf.push(this.pages.length);
    this.pages.push({ kind, words });
    this.pageBytes += pageSize;
  }

  // Piece by piece, so that a damaged size costs no more memory than the file has bytes.
  async #contents(size: number): Promise<Int32Array> {
    if (size % 4 !== 0) this.#input.fail(`a page has the impossible size ${size}`);
    const bytes = new Column(Uint8Array, Math.min(size, PIECE_BYTES));
    while (bytes.length < size) {
      const length = Math.min(size - bytes.length, PIECE_BYTES);
      await this.#reader.need(length, "a page");
      bytes.reserve(bytes.length + length);
      bytes.data.set(this.#reader.bytes(length), bytes.length);
      bytes.length += length;
    }
    return new Int32Array(bytes.data.buffer, 0, size / 4);
  }

  async #builtIns(): Promise<void> {
    for (;;) {
      await this.#reader.need(4, "the built-in types");
      const kind = this.#reader.i32();
      if (kind === -1) return;
      if (kind < 0 || kind > Kind.guid) this.#input.fail(`a type has the unknown kind ${kind}`);
      await this.#reader.need(this.pointerBytes, "the built-in types");
      this.builtInKinds.push(kind);
      this.#pointer(this.builtInTypes);
    }
  }

  async #pointers(what: string): Promise<Pointers> {
    const reader = this.#reader;
    const pointers: Pointers = new Column(Int32Array, 0);
    for (let left = await readCount(this.#input, reader, what); left > 0; left--) {
      if (reader.available < this.pointerBytes) await reader.need(this.pointerBytes, `the ${what}`);
      this.#pointer(pointers);
    }
    return pointers;
  }

  #pointer(into: Pointers): void {
    into.push(this.#reader.i32());
    into.push(this.#high());
  }

  #high(): number {
    return this.pointerBytes === 8 ? this.#reader.i32() : 0;
  }
}
