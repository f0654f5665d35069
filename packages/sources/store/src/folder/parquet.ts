// A table's columns as the bytes of a Parquet file, and back.
import { type DecodedArray, parquetMetadata, parquetReadObjects, parquetScan } from "hyparquet";
import { type ColumnSource, parquetWriteBuffer, type SchemaElement } from "hyparquet-writer";
import { type Columns, type ColumnType, type TableName, TABLES } from "../schema.js";

const TEXT = { type: "BYTE_ARRAY", converted_type: "UTF8" } as const;
const TYPES: Record<ColumnType, Partial<SchemaElement>> = {
  id: { type: "INT64" },
  ids: { converted_type: "LIST", num_children: 1 },
  int: { type: "INT32" },
  float: { type: "DOUBLE" },
  flag: { type: "BOOLEAN" },
  time: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
  text: TEXT,
  "text?": { ...TEXT, repetition_type: "OPTIONAL" },
};
const LIST: SchemaElement[] = [
  { name: "list", repetition_type: "REPEATED", num_children: 1 },
  { name: "element", repetition_type: "REQUIRED", type: "INT64" },
];

/** A reader decodes a row group whole, or not at all. */
const GROUP_ROWS = { frames: 1 << 16, stacks: 1 << 10, samples: 1 << 15, captures: 1 << 16 };
/** The writer makes several copies of the frames of a group's stacks, which no guard could see. */
const GROUP_FRAMES = 1 << 17;
/** Hashes do not compress, and are quickest to read as they are. */
const ENCODINGS: Record<string, Partial<ColumnSource> | undefined> = {
  stack: { encoding: "PLAIN", codec: "UNCOMPRESSED" },
  ordinal: { encoding: "DELTA_BINARY_PACKED" },
};

/** We write only valid UTF-8, so anything else is damage. */
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function schemaOf(table: TableName): SchemaElement[] {
  const types = Object.entries(TABLES[table]);
  const columns = types.flatMap(([name, type]): SchemaElement[] => [
    { name, repetition_type: "REQUIRED", ...TYPES[type] },
    ...(type === "ids" ? LIST : []),
  ]);
  return [{ name: table, num_children: types.length }, ...columns];
}

/** True if a file has exactly this table's name and columns. It throws if it has no footer. */
export function isTable(table: TableName, file: ArrayBuffer): boolean {
  const fields = ["name", "type", "converted_type", "repetition_type", "num_children"];
  // The search for geographic columns never ends if one has a negative count of children.
  const { schema } = parquetMetadata(file, { geoparquet: false });
  return JSON.stringify(schema, fields) === JSON.stringify(schemaOf(table), fields);
}

/** The keys and values that {@link encode} was given. */
export function footerOf(file: ArrayBuffer): Record<string, string> {
  const pairs = parquetMetadata(file).key_value_metadata ?? [];
  return Object.fromEntries(pairs.map(({ key, value = "" }) => [key, value]));
}

export function encode(
  table: TableName,
  columns: Columns,
  footer: { key: string; value: string }[],
): Buffer {
  const columnData = Object.entries(TABLES[table]).map(([name, type]) => ({
    name,
    data:
      type === "time"
        ? columns[name].map((ms) => new Date(ms as number))
        : (columns[name] as unknown[]),
    ...ENCODINGS[name],
  }));
  const stacks = (columns.frames ?? []) as readonly bigint[][];
  const deepest = stacks.reduce((most, { length }) => Math.max(most, length), 1);
  return Buffer.from(
    parquetWriteBuffer({
      schema: schemaOf(table),
      kvMetadata: footer,
      columnData,
      rowGroupSize: Math.min(GROUP_ROWS[table], Math.ceil(GROUP_FRAMES / deepest)),
      statistics: false,
    }),
  );
}

export async function decodeRows<Row>(file: ArrayBuffer): Promise<Row[]> {
  const parsers = {
    timestampFromMilliseconds: Number,
    stringFromBytes: (bytes?: Uint8Array) => bytes && UTF8.decode(bytes),
  };
  return (await parquetReadObjects({ file, parsers })) as Row[];
}

export interface RowGroup {
  readonly start: number;
  readonly end: number;
  column(name: string): Promise<DecodedArray>;
}

export async function rowGroupsOf(file: ArrayBuffer): Promise<RowGroup[]> {
  const scan = await parquetScan({ file });
  return scan.ranges.map(({ rowStart, rowEnd }) => ({
    start: rowStart,
    end: rowEnd,
    column: (column) => scan.readColumn({ column, rowStart, rowEnd }),
  }));
}
