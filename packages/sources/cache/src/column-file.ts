// A value as a file: the length and checksum of its head, that head as V8 serializes it, and then each
// typed array as it is in memory, so that nothing is copied or parsed.
import { fstatSync, readSync } from "node:fs";
import { DefaultSerializer, Deserializer } from "node:v8";
import { crc32 } from "node:zlib";

const TYPES = { Uint8Array, Int32Array, Uint32Array, Float64Array };
type Place = [type: keyof typeof TYPES, length: number, sum?: number];
/** The most that one call reads or sums. */
const STEP_BYTES = 2 ** 30;

export function piecesOf(value: object): Uint8Array[] {
  const arrays: ArrayBufferView[] = [];
  const writer = new DefaultSerializer();
  function _writeHostObject(array: Uint8Array): void {
    arrays.push(array);
    writer.writeValue([array.constructor.name, array.length, checksumOf(array)]);
  }
  Object.assign(writer, { _writeHostObject }).writeHeader();
  writer.writeValue(value);
  const head = writer.releaseBuffer();
  return [Uint32Array.of(head.length, crc32(head)), head, ...arrays].flatMap(bytesOf);
}

/** Throws if the file is damaged. */
export function readValue(file: number): unknown {
  let left = fstatSync(file).size;
  function readArray(...[type, length, sum]: Place): ArrayBufferView {
    if ((left -= length * TYPES[type].BYTES_PER_ELEMENT) < 0) throw new Error("it is cut short");
    const array = new TYPES[type](length);
    for (const piece of bytesOf(array)) readSync(file, piece);
    if (sum !== undefined && sum !== checksumOf(array)) throw new Error("it is damaged");
    return array;
  }
  const [length, sum] = readArray("Uint32Array", 2) as Uint32Array;
  const reader = new Deserializer(readArray("Uint8Array", length, sum) as Uint8Array);
  const _readHostObject = (): ArrayBufferView => readArray(...(reader.readValue() as Place));
  Object.assign(reader, { _readHostObject }).readHeader();
  return reader.readValue();
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array[] {
  return Array.from({ length: Math.ceil(byteLength / STEP_BYTES) }, (_, i) => {
    const start = i * STEP_BYTES;
    return new Uint8Array(buffer, byteOffset + start, Math.min(STEP_BYTES, byteLength - start));
  });
}

function checksumOf(array: ArrayBufferView): number {
  return bytesOf(array).reduce((sum, piece) => crc32(piece, sum), 0);
}
