// The files of layout 1 have no checksum, and the Parquet library believes every count that it
// reads: a wrong one makes it loop for ever, or fill the memory. So the counts are checked first.
import { type ColumnMetaData, parquetMetadata } from "hyparquet";
import { decompressPage } from "hyparquet/src/datapage.js";
import { deserializeTCompactProtocol, readVarInt } from "hyparquet/src/thrift.js";
import type { TableName } from "../schema.js";
import { isTable } from "./parquet.js";

interface Reader {
  readonly view: DataView;
  offset: number;
}

// Numbers from Parquet's Thrift definition.
const [DICTIONARY_PAGE, DATA_PAGE_V2] = [2, 3];
const [PLAIN, RLE, DELTA_BINARY_PACKED, RLE_DICTIONARY] = [0, 3, 5, 8];
/** Snappy's densest element gives 64 bytes for 3. */
const MOST_EXPANSION = 22;

export function checkPages(table: TableName, file: ArrayBuffer): void {
  assert(isTable(table, file), "columns");
  const { num_rows, row_groups, schema } = parquetMetadata(file);
  const names = schema.slice(1).map(({ name }) => name);
  assert(row_groups.reduce((sum, group) => sum + group.num_rows, 0n) === num_rows, "rows");
  for (const group of row_groups) {
    const columns = group.columns.flatMap(({ meta_data }) => meta_data ?? []);
    // The library leaves out a column whose name it does not find.
    assert(
      String(columns.map(({ path_in_schema }) => path_in_schema)) === String(names),
      "columns",
    );
    for (const column of columns) assert(rowsIn(file, column) === Number(group.num_rows), "rows");
  }
}

function rowsIn(file: ArrayBuffer, column: ColumnMetaData): number {
  const start = Number(column.dictionary_page_offset || column.data_page_offset);
  const reader = readerOf(new Uint8Array(file, start, Number(column.total_compressed_size)));
  let [rows, values] = [0, 0];
  while (reader.offset < reader.view.byteLength) {
    const header = deserializeTCompactProtocol(reader);
    const [type, size, storedSize] = countsIn(header, 3);
    assert(size <= MOST_EXPANSION * storedSize, "pages");
    const page = take(reader, storedSize);
    if (type === DICTIONARY_PAGE) {
      assert(countsIn(header.field_7, 1)[0] <= size, "pages");
      checkCompressed(page, column.codec);
      continue;
    }
    assert(type === DATA_PAGE_V2, "pages");
    const counts = countsIn(header.field_8, 6);
    const [count, nulls, pageRows, encoding, definitionBytes, repetitionBytes] = counts;
    [rows, values] = [rows + pageRows, values + count];
    assert(values <= column.num_values && nulls <= count, "values");
    // Only a stack's frames are a list, and only a list has more values than rows.
    const isList = column.path_in_schema.length > 1;
    assert(isList || (count === pageRows && repetitionBytes === 0), "values");
    const body = readerOf(page);
    for (const length of [repetitionBytes, definitionBytes]) {
      if (length > 0 || isList) checkRuns(readerOf(take(body, length)), 1, count);
    }
    const isCompressed = (header.field_8 as Record<string, unknown>).field_7 !== false;
    const codec = isCompressed ? column.codec : "UNCOMPRESSED";
    checkCompressed(page.subarray(body.offset), codec);
    if (encoding === PLAIN) continue;
    const data = decompressPage(page.subarray(body.offset), size - body.offset, codec, undefined);
    checkEncoded(readerOf(data), encoding, count - nulls, isList);
  }
  assert(values === Number(column.num_values), "values");
  return rows;
}

/** Walks Snappy's elements, of which a literal with a wrong length would lead backwards. */
function checkCompressed(bytes: Uint8Array, codec: ColumnMetaData["codec"]): void {
  if (codec !== "SNAPPY" || bytes.length === 0) return;
  const reader = readerOf(bytes);
  readVarInt(reader);
  while (reader.offset < bytes.length) {
    const tag = bytes[reader.offset++];
    const [kind, short] = [tag & 3, tag >> 2];
    // From 60 on, a literal's length is in the next one to four bytes.
    const length =
      kind === 0 && short >= 60
        ? Buffer.from(take(reader, short - 59)).readUIntLE(0, short - 59)
        : short;
    reader.offset += [length + 1, 1, 2, 4][kind];
  }
  assert(reader.offset === bytes.length, "pages");
}

function checkEncoded(reader: Reader, encoding: number, count: number, isList: boolean): void {
  if (encoding === DELTA_BINARY_PACKED) {
    const [blockSize, miniblocks] = [readVarInt(reader), readVarInt(reader)];
    assert(miniblocks > 0 && blockSize >= miniblocks && blockSize % miniblocks === 0, "values");
  } else if (encoding === RLE) {
    take(reader, 4);
    checkRuns(reader, 1, count);
  } else {
    assert(encoding === RLE_DICTIONARY, "pages");
    checkRuns(reader, take(reader, 1)[0], count, isList);
  }
}

/**
 * Walks the runs of Parquet's hybrid of run lengths and bit packing.
 *
 * @param mayEndEarly - An empty list is counted, but has no value.
 */
function checkRuns(reader: Reader, width: number, count: number, mayEndEarly = false): void {
  assert(width <= 24, "values");
  for (let left = count; left > 0;) {
    if (mayEndEarly && reader.offset === reader.view.byteLength) return;
    const header = readVarInt(reader);
    const isPacked = (header & 1) === 1;
    const length = (header >>> 1) * (isPacked ? 8 : 1);
    // Packed values come in eights, so the last eight may be padded.
    assert(length > 0 && length <= left + (isPacked ? 7 : 0), "values");
    reader.offset += isPacked ? (length * width) / 8 : Math.ceil(width / 8);
    left -= length;
  }
}

/** The first fields of a Thrift structure, each of which has to be a count. */
function countsIn(structure: unknown, fields: number): number[] {
  return Array.from({ length: fields }, (_, i) => {
    const value = (structure as Record<string, unknown> | undefined)?.[`field_${i + 1}`];
    assert(Number.isInteger(value) && (value as number) >= 0, "pages");
    return value as number;
  });
}

function readerOf({ buffer, byteOffset, byteLength }: Uint8Array): Reader {
  return { view: new DataView(buffer, byteOffset, byteLength), offset: 0 };
}

function take(reader: Reader, length: number): Uint8Array {
  const { view, offset } = reader;
  assert(offset + length <= view.byteLength, "pages");
  reader.offset += length;
  return new Uint8Array(view.buffer, view.byteOffset + offset, length);
}

function assert(isSound: unknown, what: string): asserts isSound {
  if (!isSound) throw new Error(`its ${what} are not as they were written`);
}
