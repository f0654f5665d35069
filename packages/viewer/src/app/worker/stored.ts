// The answers that a pack has ready, because its stacks cannot give them.
import { ProfpipeError, type Query, type Report, type Table } from "@profpipe/core";
import type { SourceFunction, SourceRow, SourceTable } from "@profpipe/reducer-source";
import type { Trend } from "@profpipe/reducer-trend";
import type { Pack, StoredTable } from "../../pack/format.js";
import type { Survey } from "../protocol.js";

/** A query, and whether it has a filter, which the stored answers know nothing of. */
export type PackQuery = Query & { readonly isFiltered: boolean };

export function storedOf<T extends Table>(pack: Pack, name: string): (T & StoredTable) | undefined {
  return pack.related.find((table) => table.name === name) as (T & StoredTable) | undefined;
}

export function trendIn(pack: Pack): Survey["trend"] {
  const by = storedOf<Trend>(pack, "trend")?.by;
  return by === undefined ? by : { labels: by === "time" ? [] : [by], isFixed: true };
}

/** For `trend` and `leaks`. */
export function storedTable(pack: Pack, query: PackQuery): Table {
  const table = storedOf(pack, String(query.report));
  if (table && !query.isFiltered && query.metric === undefined) return table;
  const hint = "Undo the filters, or use profpipe view.";
  throw new ProfpipeError("usage", "This page has this report only as it was made", { hint });
}

/** Adds the text of source lines, which the pack's stacks lack. */
export function amend(pack: Pack, query: PackQuery, report: Report): Report {
  return query.report === "source" ? withText(pack, query, report as SourceTable) : report;
}

/** Each function of a table of source, with its lines. */
function blocksOf({ functions, rows }: SourceTable): [SourceFunction, SourceRow[]][] {
  let end = 0;
  return functions.map((func) => [func, rows.slice(end, (end += func.rowCount))]);
}

function withText(pack: Pack, query: PackQuery, live: SourceTable): SourceTable {
  const stored = storedOf<SourceTable>(pack, "source");
  const isSame = stored?.metric === live.metric && !query.isFiltered;
  const known = stored
    ? blocksOf(stored).filter(([func, rows]) => rows.length === func.rowCount)
    : [];
  const blocks = blocksOf(live).map(([func, rows]): [SourceFunction, SourceRow[]] => {
    const block = known.find(
      ([{ name, file, line }]) => name === func.name && file === func.file && line === func.line,
    );
    if (pack.isPlain && !(block && isSame))
      throw new ProfpipeError("usage", "This page is too small for the lines of this function");
    if (!block) {
      const problem = stored
        ? "is in this page only for the costliest functions"
        : "is not in this page, which was made without --with-source";
      return [{ ...func, problem }, rows];
    }
    if (isSame) return block;
    const lines = new Map<number, SourceRow>(
      block[1].map((row) => [row.line, { ...row, self: 0, total: 0, inferred: undefined }]),
    );
    for (const row of rows)
      lines.set(row.line, { ...row, text: lines.get(row.line)?.text ?? null });
    const { problem, path } = block[0];
    return [
      { ...func, problem, path, rowCount: lines.size },
      [...lines.values()].sort((a, b) => a.line - b.line),
    ];
  });
  return {
    ...live,
    functions: blocks.map(([func]) => func),
    rows: blocks.flatMap(([, rows]) => rows),
  };
}
