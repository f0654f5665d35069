import { type Exporter, fieldOf, printable, type Table } from "@profpipe/core";
import { whole } from "./fixed.js";
import { createLayout, misfit, rowsBy, type WeightRow } from "./layout.js";

/**
 * The layout of Luau's `heapstat.py`: bytes and objects by type, by userdata `__type` and by
 * category. It takes what `flat()` makes of a heap, or any table by type with bytes and counts.
 */
export function heapstatLayout(): Exporter<Table> {
  const description = "Objects by type, userdata and category, as Luau's heapstat.py prints them";
  return createLayout({ name: "heapstat", description, accepts: ["table"] }, linesOf);
}

function* linesOf(table: Table): Iterable<string> {
  const types = table.rows.length === 0 ? [] : rowsBy(table, "type");
  if (!types || fieldOf(table, "unit") !== "bytes" || fieldOf(table, "count") === undefined) {
    throw misfit("heapstat", "the bytes and number of objects by type", table);
  }
  yield "objects by type:";
  yield* rowLines(types, 10);
  yield "";
  yield "userdata by __type:";
  yield* rowLines(rowsBy(table, "userdata") ?? [], 20);
  const categories = rowsBy(table, "category");
  if (!categories) return;
  yield "";
  yield "objects by category:";
  yield* rowLines(categories, 30);
}

function* rowLines(rows: readonly WeightRow[], nameWidth: number): Iterable<string> {
  for (const { name, self, count = 0 } of rows) {
    const text = printable(name);
    // Python pads by code point.
    const padding = " ".repeat(Math.max(0, nameWidth - [...text].length));
    yield `${text}${padding} ${whole(self).padStart(8)} bytes ${whole(count).padStart(5)} objects`;
  }
}
