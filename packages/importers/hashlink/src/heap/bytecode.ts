import { type BinaryReader, type Input, isProfpipeError } from "@profpipe/core";
import { expectMagic, readCount } from "../binary.js";
import { type Constructor, type HlType, Kind, type Member } from "./types.js";

/** Version 6 changed only the functions, which come after the types. */
const VERSIONS = { oldest: 2, newest: 6 };
const HAS_DEBUG_INFO = 1;

/** Reads the types from the beginning of a `.hl` file. */
export async function readTypes(input: Input): Promise<HlType[]> {
  try {
    return await new BytecodeReader(input).read();
  } catch (error) {
    // Half a table of types is of no use, so asking for a partial result would not help.
    if (isProfpipeError(error, "truncated")) input.fail(error.reason, { position: error.position });
    throw error;
  }
}

class BytecodeReader {
  readonly #input: Input;
  readonly #reader: BinaryReader;
  #strings: string[] = [];
  #typeCount = 0;

  constructor(input: Input) {
    this.#input = input;
    this.#reader = input.binary();
  }

  async read(): Promise<HlType[]> {
    const reader = this.#reader;
    await expectMagic(this.#input, reader, "HLB", "the program's .hl file");
    const version = await this.#byte();
    if (version < VERSIONS.oldest || version > VERSIONS.newest) {
      const known = `${VERSIONS.oldest} to ${VERSIONS.newest}`;
      this.#input.fail(`the bytecode has version ${version}, and only ${known} can be read`);
    }
    const flags = await this.#count();
    const ints = await this.#count();
    const floats = await this.#count();
    const strings = await this.#count();
    const blobs = version >= 5 ? await this.#count() : 0;
    this.#typeCount = await this.#count();
    // Globals, natives, functions, constants from version 4, and the entry point.
    await this.#skipNumbers(version >= 4 ? 5 : 4);

    await reader.skip(ints * 4 + floats * 8, "the constants");
    this.#strings = await this.#stringTable(strings);
    if (version >= 5) {
      await reader.skip(await readCount(this.#input, reader, "bytes of data"), "the data");
      await this.#skipNumbers(blobs);
    }
    if (flags & HAS_DEBUG_INFO) await this.#stringTable(await this.#count());

    const types: HlType[] = [];
    while (types.length < this.#typeCount) types.push(await this.#type());
    return types;
  }

  async #stringTable(count: number): Promise<string[]> {
    const size = await readCount(this.#input, this.#reader, "bytes of strings");
    await this.#reader.need(size, "the strings");
    const bytes = this.#reader.bytes(size).slice();
    const decoder = new TextDecoder();
    const strings: string[] = [];
    for (let start = 0; strings.length < count;) {
      const end = start + (await this.#count());
      if (end >= size) this.#input.fail("a string lies outside the string table");
      strings.push(decoder.decode(bytes.subarray(start, end)));
      start = end + 1;
    }
    return strings;
  }

  async #type(): Promise<HlType> {
    const kind = await this.#byte();
    switch (kind) {
      case Kind.function:
      case Kind.method:
        return { kind, members: await this.#members((await this.#byte()) + 1, false) };
      case Kind.ref:
      case Kind.null:
      case Kind.packed:
        return { kind, members: await this.#members(1, false) };
      case Kind.virtual:
        return { kind, members: await this.#members(await this.#count(), true) };
      case Kind.abstract:
        return { kind, name: await this.#string(), members: [] };
      case Kind.object:
      case Kind.struct:
        return this.#class(kind);
      case Kind.enum:
        return this.#enum();
      default:
        if (kind > Kind.guid) this.#input.fail(`a type has the unknown kind ${kind}`);
        return { kind, members: [] };
    }
  }

  async #class(kind: number): Promise<HlType> {
    const name = await this.#string();
    const base = await this.#number();
    await this.#skipNumbers(1);
    const fields = await this.#count();
    const methods = await this.#count();
    const bindings = await this.#count();
    const members = await this.#members(fields, true);
    await this.#skipNumbers(methods * 3 + bindings * 2);
    return { kind, name, members, base: base < 0 ? undefined : this.#checkType(base) };
  }

  async #enum(): Promise<HlType> {
    const name = await this.#string();
    await this.#skipNumbers(1);
    const constructors: Constructor[] = [];
    for (let left = await this.#count(); left > 0; left--) {
      const constructor = await this.#count();
      // The captured variables of a closure are an enum whose names are all string 0.
      const name = constructor === 0 ? "" : this.#stringAt(constructor);
      constructors.push({ name, members: await this.#members(await this.#count(), false) });
    }
    return { kind: Kind.enum, name, members: [], constructors };
  }

  async #members(count: number, haveNames: boolean): Promise<Member[]> {
    const members: Member[] = [];
    while (members.length < count) {
      const name = haveNames ? await this.#string() : "";
      members.push({ name, type: this.#checkType(await this.#count()) });
    }
    return members;
  }

  #checkType(index: number): number {
    if (index >= this.#typeCount) this.#input.fail(`there is no type ${index}`);
    return index;
  }

  async #string(): Promise<string> {
    return this.#stringAt(await this.#count());
  }

  #stringAt(index: number): string {
    return this.#strings.at(index) ?? this.#input.fail(`there is no string ${index}`);
  }

  async #skipNumbers(count: number): Promise<void> {
    for (let left = count; left > 0; left--) await this.#number();
  }

  async #count(): Promise<number> {
    const count = await this.#number();
    return count < 0 ? this.#input.fail("a count or an index is negative") : count;
  }

  /** Big-endian in 1, 2 or 4 bytes: `0xxxxxxx`, `10sxxxxx` or `11sxxxxx` first, with `s` the sign. */
  async #number(): Promise<number> {
    const reader = this.#reader;
    if (reader.available < 1) await reader.need(1, "the bytecode");
    const first = reader.u8();
    if (first < 0x80) return first;
    const following = first & 0x40 ? 3 : 1;
    if (reader.available < following) await reader.need(following, "the bytecode");
    let value = first & 0x1f;
    for (let i = 0; i < following; i++) value = (value << 8) | reader.u8();
    return first & 0x20 ? -value : value;
  }

  async #byte(): Promise<number> {
    await this.#reader.need(1, "the bytecode");
    return this.#reader.u8();
  }
}
