import { encodeText, type Exporter, fieldOf, type Table } from "@profpipe/core";

// This writes comma-separated values, so that there is something that works to start from.
export default function exporter(): Exporter<Table> {
  return {
    apiVersion: 1,
    name: "my-format",
    description: "A table as comma-separated values",
    accepts: ["table"],
    extensions: [".my-format"],
    // Set this to true if a person reads the output. Reports then give only their top rows.
    forPeople: false,
    // Yield pieces, so that a large output is never one string.
    export: (table) => encodeText(linesOf(table)),
  };
}

function* linesOf({ columns, rows }: Table): Iterable<string> {
  const quote = (cell: unknown): string => `"${String(cell ?? "").replaceAll('"', '""')}"`;
  yield `${columns.map(({ title }) => quote(title)).join()}\n`;
  for (const row of rows) yield `${columns.map(({ key }) => quote(fieldOf(row, key))).join()}\n`;
}
