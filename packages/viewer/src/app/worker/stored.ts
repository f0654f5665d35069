// The answers that a pack has ready, because its stacks cannot give them.
import { formatValue, ProfpipeError, type Query, type Report, type Table } from "@profpipe/core";
import { changeOf, isRest } from "@profpipe/core/internal";
import type { RetainedRow } from "@profpipe/reducer-heap";
import type { SourceFunction, SourceRow, SourceTable } from "@profpipe/reducer-source";
import type { Trend } from "@profpipe/reducer-trend";
import type { ExactTable, Pack } from "../../pack/format.js";
import type { Survey } from "../protocol.js";

/** A query, and whether it has a filter, which the stored answers know nothing of. */
export type PackQuery = Query & { readonly isFiltered: boolean };

export function storedOf<T extends Table>(pack: Pack, name: string): T | undefined {
  return pack.related.find((table) => table.name === name) as T | undefined;
}

export function trendIn(pack: Pack): Survey["trend"] {
  const by = storedOf<Trend>(pack, "trend")?.by;
  return by === undefined ? by : { labels: by === "time" ? [] : [by], isFixed: true };
}

export function storedTrend(pack: Pack, query: PackQuery): Trend {
  if (!query.isFiltered && query.metric === undefined) return storedOf(pack, "trend") as Trend;
  const hint = "Undo the filters, or use profpipe view on the store.";
  throw new ProfpipeError("usage", "This page has only the trend that it was made with", { hint });
}

/** For `retained` and `why`. */
export function heapAnswer(pack: Pack, query: PackQuery): Table {
  const tableOf = (name: string): Table<RetainedRow> => storedOf(pack, name) as Table<RetainedRow>;
  const objects = tableOf("object");
  const held = `only the ${formatValue(objects.rows.length, "count")} objects that retain the most`;
  const hint = "Use profpipe view to see them all.";
  const { report, by, under, id } = query;
  if (report === "retained" && !query.isFiltered) {
    if (under === undefined) return tableOf(String(by));
    const rows = objects.rows.filter(({ dominator }) => (dominator ?? "roots") === under);
    return {
      ...objects,
      rows,
      omitted: undefined,
      notes: objects.omitted ? [`This page has ${held}. ${hint}`] : [],
    };
  }
  const rows = ["object", "holder", "class"].flatMap((name) => tableOf(name).rows);
  const why = rows.find((row) =>
    id === undefined ? row.labels?.class === query.class : row.id === id,
  )?.why;
  if (report !== "why" || !why) throw new ProfpipeError("usage", `This page has ${held}`, { hint });
  const notes = id === undefined ? [`This page has only the largest instance. ${hint}`] : [];
  return {
    ...objects,
    rows: [{ ...why, count: 1 }],
    omitted: undefined,
    related: why.related,
    notes,
  };
}

/** Adds what the pack knows better to a report on its stacks. */
export function amend(pack: Pack, query: PackQuery, report: Report): Report {
  if (report.kind !== "table") return report;
  if (query.report === "source")
    return withText(storedOf(pack, "source"), query, report as SourceTable);
  const isDiff = query.report === "diff";
  const isPlain =
    (isDiff || query.report === "top") && String(query.by) === "function" && !query.isFiltered;
  const exact =
    pack.exact?.[pack.metrics.findIndex(({ name }) => name === (query.metric ?? pack.metric))];
  return exact && isPlain && isDiff === pack.sideOfPart.includes(1)
    ? exactly(report, exact)
    : report;
}

function exactly(table: Table, { rows, omitted }: ExactTable): Table {
  // What the samples miss comes from the capture's totals, and not from its stacks.
  const rests = (table.rows as { name: string; self?: number }[]).flatMap(
    ({ name, self }): ExactTable["rows"] =>
      isRest(name) && self !== undefined ? [[{ name }, self, self]] : [],
  );
  const ranked = [...rows, ...rests].toSorted(
    (a, b) => Math.abs(b[1] - (b[3] ?? 0)) - Math.abs(a[1] - (a[3] ?? 0)),
  );
  return {
    ...table,
    columns: table.columns.filter(
      ({ key, margin }) => !margin && key !== "count" && key !== "status",
    ),
    rows: ranked.map(([place, self, total, ...before]) =>
      before.length === 0
        ? { ...place, self, total }
        : { ...place, ...changeOf(before[0], self), total: changeOf(before[1], total) },
    ),
    omitted,
  };
}

/** Each function of a table of source, with its lines. */
function blocksOf({ functions, rows }: SourceTable): [SourceFunction, SourceRow[]][] {
  let end = 0;
  return functions.map((func) => [func, rows.slice(end, (end += func.rowCount))]);
}

function withText(
  stored: SourceTable | undefined,
  query: PackQuery,
  live: SourceTable,
): SourceTable {
  const isSame = stored?.metric === live.metric && !query.isFiltered;
  const known = stored
    ? blocksOf(stored).filter(([func, rows]) => rows.length === func.rowCount)
    : [];
  const blocks = blocksOf(live).map(([func, rows]): [SourceFunction, SourceRow[]] => {
    const block = known.find(
      ([{ name, file, line }]) => name === func.name && file === func.file && line === func.line,
    );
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
