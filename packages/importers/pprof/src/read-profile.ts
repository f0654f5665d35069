import type { BinaryReader, Input, Output } from "@profpipe/core";
import { Fields, type Id, Wire } from "./fields.js";
import { Profile } from "./profile.js";
import {
  Field,
  isRecord,
  readFunction,
  readLocation,
  readMapping,
  readValueType,
} from "./records.js";

/** A tag and a length, at their longest. */
const HEADER_BYTES = 20;
const CONCATENATED = "If several profiles were written to one file, split it.";
const RESERVED = "The id 0 is reserved: the program that wrote this has to number them from 1.";
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reads the file's records one at a time, so that it is never held whole. */
export async function readProfile(input: Input, out: Output): Promise<Profile> {
  const profile = new Profile(input, out);
  const bytes = input.binary();
  try {
    for (;;) {
      if (bytes.available < HEADER_BYTES) await bytes.has(HEADER_BYTES);
      if (bytes.available === 0) break;
      const position = { offset: bytes.offset };
      const tag = takeVarint(bytes, input);
      const [field, wire] = [Math.floor(tag / 8), tag % 8];
      if (!fits(field, wire)) {
        input.fail(`a profile has no field ${field} of wire type ${wire}`, { position });
      }
      profile.lastField = field;

      if (wire === Wire.varint) {
        const value = takeVarint(bytes, input);
        if (field === Field.comment) profile.comments.push(value);
        else profile.integers.set(field, value);
      } else if (wire === Wire.bytes) {
        const length = takeVarint(bytes, input);
        input.checkLimit("tokenBytes", length);
        if (bytes.available < length) await bytes.need(length, "a record");
        const { offset } = bytes;
        addRecord(profile, field, bytes.bytes(length), offset, input);
      } else {
        await bytes.skip(wire === Wire.fixed32 ? 4 : 8, "a field");
      }
    }
  } catch (error) {
    profile.recover(error);
  }
  return profile;
}

function fits(field: number, wire: number): boolean {
  if (field > Field.docUrl) return Object.values<number>(Wire).includes(wire);
  if (field === Field.comment) return wire === Wire.bytes || wire === Wire.varint;
  return field > 0 && wire === (isRecord(field) ? Wire.bytes : Wire.varint);
}

// By hand, because pbf reads from one array and cannot tell a number that is cut from a bad one.
function takeVarint(bytes: BinaryReader, input: Input): number {
  let value = 0;
  for (let scale = 1; scale < 2 ** 70; scale *= 0x80) {
    if (bytes.available === 0) input.truncated("the input ends in the middle of a record");
    const byte = bytes.u8();
    value += (byte & 0x7f) * scale;
    if (byte < 0x80) return value;
  }
  return input.fail("a number is longer than ten bytes");
}

function addRecord(
  profile: Profile,
  field: number,
  record: Uint8Array,
  offset: number,
  input: Input,
): void {
  if (field === Field.sample) return profile.samples.add(record, offset);
  const position = { offset };
  if (field === Field.string) {
    if (profile.strings.length === 0 && record.length > 0) {
      input.fail("the first string of a profile must be empty", { position });
    }
    profile.strings.push(decoder.decode(record));
    return;
  }

  function define<T extends { id: Id }>(table: Map<Id, T>, what: string, entry: T): void {
    if (table.has(entry.id)) {
      const hint = entry.id === 0 ? RESERVED : CONCATENATED;
      input.fail(`there are two ${what} with the id ${entry.id}`, { position, hint });
    }
    table.set(entry.id, entry);
  }

  const fields = new Fields(record, (reason, at) =>
    input.fail(reason, { position: { offset: offset + at } }),
  );
  if (field === Field.location) define(profile.locations, "locations", readLocation(fields));
  else if (field === Field.function) define(profile.functions, "functions", readFunction(fields));
  else if (field === Field.mapping) define(profile.mappings, "mappings", readMapping(fields));
  else if (field === Field.sampleType) profile.sampleTypes.push(readValueType(fields));
  else if (field === Field.periodType) profile.periodType = readValueType(fields);
  else if (field === Field.comment) fields.packedInts(profile.comments);
}
