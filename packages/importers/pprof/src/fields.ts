import { PbfReader } from "pbf";

export const Wire = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 } as const;

/** A 64-bit integer: a number where that is exact, so that equal ids are equal keys of a `Map`. */
export type Id = number | bigint;

/** Throws for a fault at `position` in the reader's bytes. */
export type Fail = (reason: string, position: number) => never;

/**
 * Reads the fields of protobuf messages. pbf trusts its input, so this checks wire types and
 * lengths; and pbf rounds beyond 2^53, where PProf.jl's ids, which are hashes, usually lie.
 */
export class Fields {
  readonly #pbf: PbfReader;
  readonly #fail: Fail;
  #end: number;
  #field = 0;
  #wire = 0;

  constructor(bytes: Uint8Array, fail: Fail) {
    this.#pbf = new PbfReader(bytes);
    this.#fail = fail;
    this.#end = bytes.length;
  }

  /** Goes to the message that lies between two positions. */
  seek(start: number, end: number): void {
    this.#pbf.pos = start;
    this.#end = end;
  }

  /** The next field's number, or 0 at the end. Its value must then be read or skipped. */
  next(): number {
    if (this.#pbf.pos === this.#end) return 0;
    const tag = this.#varint(false);
    if (tag < 8 || tag > 0xffffffff) this.#invalid(`${tag} is not the tag of a field`);
    this.#wire = tag & 7;
    return (this.#field = tag >>> 3);
  }

  skip(): void {
    if (this.#wire === Wire.varint) this.#varint(false);
    else if (this.#wire === Wire.fixed32) this.#pbf.pos = this.#endOf(4);
    else if (this.#wire === Wire.fixed64) this.#pbf.pos = this.#endOf(8);
    else this.#pbf.pos = this.#endOfValue();
  }

  /** A signed integer, rounded beyond 2^53. */
  int(): number {
    this.#expect(Wire.varint);
    return this.#varint(true);
  }

  /** An exact integer. */
  id(signed: boolean = false): Id {
    this.#expect(Wire.varint);
    return this.#exact(signed);
  }

  /** Appends the signed integers of a repeated field, packed or not. */
  ints(list: number[]): void {
    if (this.#wire === Wire.varint) list.push(this.#varint(true));
    else this.message(() => this.packedInts(list));
  }

  /** Appends all that is left, as signed integers without tags. */
  packedInts(list: number[]): void {
    while (this.#pbf.pos < this.#end) list.push(this.#varint(true));
  }

  /** Appends the ids of a repeated field, packed or not. */
  ids(list: Id[]): void {
    if (this.#wire === Wire.varint) list.push(this.#exact(false));
    else this.message(() => this.#packedIds(list));
  }

  /** Reads a field that is a message. `read` must call `next` until it gives 0. */
  message<T>(read: (fields: Fields) => T): T {
    const outer = this.#end;
    this.#end = this.#endOfValue();
    const result = read(this);
    this.#end = outer;
    return result;
  }

  #packedIds(list: Id[]): void {
    while (this.#pbf.pos < this.#end) list.push(this.#exact(false));
  }

  #endOfValue(): number {
    this.#expect(Wire.bytes);
    return this.#endOf(this.#varint(false));
  }

  #endOf(length: number): number {
    const end = this.#pbf.pos + length;
    if (end > this.#end) this.#invalid(`a field of ${length} bytes does not fit in its record`);
    return end;
  }

  #exact(signed: boolean): Id {
    const start = this.#pbf.pos;
    const rounded = this.#varint(signed);
    if (Math.abs(rounded) <= Number.MAX_SAFE_INTEGER) return rounded;
    const exact = this.#pbf.buf
      .subarray(start, this.#pbf.pos)
      .reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n);
    return signed ? BigInt.asIntN(64, exact) : BigInt.asUintN(64, exact);
  }

  #varint(signed: boolean): number {
    const pbf = this.#pbf;
    const start = pbf.pos;
    try {
      const value = pbf.readVarint(signed);
      if (pbf.pos <= this.#end) return value;
    } catch {
      // pbf gives up after ten bytes, which is the same fault.
    }
    return this.#fail("a number does not end within its record", start);
  }

  #expect(wire: number): void {
    if (this.#wire === wire) return;
    this.#invalid(`field ${this.#field} has the wire type ${this.#wire}, not ${wire}`);
  }

  #invalid(reason: string): never {
    return this.#fail(reason, this.#pbf.pos);
  }
}
