import type { Field, Table } from "@profpipe/core";
import type { LeakRow } from "./rows.js";

/** A line that made less of a holder's growth is only in JSON. */
const LEAST_SHARE = 0.1;

/** What else there is to know of the first rows, which would not fit in them. */
export function detailsOf(rows: readonly LeakRow[]): Table[] {
  const holder: Field = { key: "holder", title: "holder" };
  // Programs that read the JSON know the first holder's rows by this property.
  const clue = (row: number, text: string): object => (row === 0 ? { clue: text } : {});
  const tables = [
    {
      name: "Functions that the new entries refer to",
      columns: [{ key: "callback", title: "function" }, holder],
      rows: rows.flatMap(({ path, callbacks, parts }) =>
        callbacks
          .filter((callback) => !parts.some((part) => part.path.includes(callback)))
          .map((callback) => ({ callback, holder: path })),
      ),
    },
    {
      name: "Where the new memory is",
      columns: [
        { key: "bytes", title: "growth", unit: "bytes", signed: true },
        { key: "share", title: "of its holder's", unit: "ratio" },
        { key: "path", title: "path" },
      ],
      rows: rows.flatMap(({ path, bytes, through, parts }, row) =>
        parts
          .filter((part) => part.path !== path && part.path !== `${path}[*]`)
          .map((part) => ({
            ...(part.path === through && clue(row, "mostly")),
            ...part,
            share: part.bytes / bytes,
          })),
      ),
    },
    {
      name: "Where the new memory was allocated",
      columns: [
        { key: "bytes", title: "growth", unit: "bytes", signed: true },
        holder,
        { key: "name", title: "function" },
      ],
      rows: rows.flatMap(({ path, bytes, allocatedAt = [] }) =>
        allocatedAt
          .filter((line, i) => i === 0 || line.bytes >= bytes * LEAST_SHARE)
          .map((line) => ({ ...line, holder: path })),
      ),
    },
    {
      name: "What else keeps the new objects alive",
      columns: [holder, { key: "path", title: "also held by" }],
      rows: rows.flatMap(({ path, alsoHeldBy }, row) =>
        alsoHeldBy.map((other) => ({ ...clue(row, "also held by"), holder: path, path: other })),
      ),
    },
  ];
  return tables
    .filter((table) => table.rows.length > 0)
    .map((table) => ({ kind: "table", origins: [], ...table }));
}
