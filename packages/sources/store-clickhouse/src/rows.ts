// Rows on their way to the server and back.
import { type Columns, type ColumnType, type TableName, TABLES } from "@profpipe/store";

const CHUNK_BYTES = 1 << 16;
const DAY_MS = 86_400_000;

/** The format RowBinary, since the server rounds some fractions when it parses them from text. */
export function* encode(table: TableName, day: string, columns: Columns): Iterable<Uint8Array> {
  const fields = Object.entries(TABLES[table]).map(([name, type]) => ({ type, of: columns[name] }));
  const date = Date.parse(day) / DAY_MS;
  let buffer = Buffer.alloc(2 * CHUNK_BYTES);
  let at = 0;

  function reserve(bytes: number): void {
    if (at + bytes > buffer.length) buffer = Buffer.concat([buffer], 2 * (at + bytes));
  }
  function writeLength(length: number): void {
    for (; length >= 0x80; length >>>= 7) buffer[at++] = length | 0x80;
    buffer[at++] = length;
  }
  function write(type: ColumnType, value: unknown): void {
    reserve(16);
    if (type === "id" || type === "time") at = buffer.writeBigInt64LE(BigInt(value as bigint), at);
    else if (type === "int") at = buffer.writeInt32LE(value as number, at);
    else if (type === "float") at = buffer.writeDoubleLE(value as number, at);
    else if (type === "flag") buffer[at++] = Number(value);
    else if (type === "ids") {
      writeLength((value as bigint[]).length);
      for (const id of value as bigint[]) write("id", id);
    } else {
      if (type === "text?") buffer[at++] = Number(value === null);
      if (value === null) return;
      const length = Buffer.byteLength(value as string);
      writeLength(length);
      reserve(length);
      at += buffer.write(value as string, at);
    }
  }

  for (let row = 0; row < fields[0].of.length; row++) {
    at = buffer.writeUInt16LE(date, at);
    for (const { type, of } of fields) write(type, of[row]);
    if (at < CHUNK_BYTES) continue;
    yield Buffer.from(buffer.subarray(0, at));
    at = 0;
  }
  yield buffer.subarray(0, at);
}

/** A row of a table, from the JSON that a query gave. */
export function decode<Row>(table: TableName, json: Readonly<Record<string, unknown>>): Row {
  const pairs = Object.entries(TABLES[table]).map(([name, type]) => {
    const text = json[`${name}_`] as string;
    if (type === "id") return [name, BigInt(text)];
    if (type === "time") return [name, Number(text)];
    if (type === "ids") return [name, (json[`${name}_`] as string[]).map(BigInt)];
    return [name, type === "flag" ? json[name] === 1 : json[name]];
  });
  return Object.fromEntries(pairs) as Row;
}
