import {
  CallTree,
  type Field,
  type Grouping,
  groupingOf,
  type Place,
  pruneReport,
  sortReport,
  type Table,
  type Unit,
} from "@profpipe/core";
import {
  type Change,
  changeColumns,
  changeOf,
  type DiffReport,
  type DiffStatus,
  headOf,
  type Measures,
  measuresOf,
  statusColumn,
  statusOf,
} from "./change.js";
import type { Diff } from "./diff-stacks.js";

export interface DiffTableOptions {
  /** The largest change in self weight first by default, whatever its sign. */
  readonly sort?: "delta" | "ratio" | "before" | "after" | "total" | "name" | "location";
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops rows whose self weight changed by less than this. */
  readonly min?: number;
}

/** A change in self weight. */
export interface DiffRow extends Place, Change {
  readonly total: Change;
  readonly status?: DiffStatus;
}

export interface DiffTable extends Table<DiffRow>, DiffReport {}

/** The rows whose self or total weight changed. */
export function diffTable(diff: Diff, options: DiffTableOptions = {}): DiffTable {
  const { sort = "delta", limit, min } = options;
  const hasStacks = diff.origins.at(0)?.hasStacks ?? true;
  const grouping = groupingOf(diff.by.length > 0 ? diff.by : hasStacks ? "function" : "type");
  const measures = measuresOf(diff);
  const [before, after] = measures
    .slice(0, 2)
    .map((measure) => diff.entries.reduce((sum, _, entry) => sum + measure(entry), 0));
  const head = headOf(diff, changeOf(before, after));
  const rows = changedRows(new CallTree(diff.entries, grouping), measures);
  const columns = columnsOf(head.unit, grouping, rows, diff.heap ?? false);
  const table: DiffTable = { kind: "table", ...head, columns, rows };
  const by = [sort === "total" ? "total.delta" : sort, "delta", "total.delta", "location"];
  return pruneReport(sortReport(table, { by, absolute: true }), { limit, min, by: "delta" });
}

function changedRows(calls: CallTree, measures: Measures): DiffRow[] {
  const [before, after] = measures.slice(0, 2).map((measure) => calls.weighRows(measure));
  let seen: Float64Array[] | undefined;
  function statusAt(row: number): DiffStatus | undefined {
    if (before.total[row] !== 0 && after.total[row] !== 0) return undefined;
    seen ??= measures.slice(2).map((measure) => calls.weighRows(measure).total);
    return statusOf(seen[0][row], seen[1][row]);
  }
  const rows: DiffRow[] = [];
  for (let row = 0; row < calls.rowCount; row++) {
    const self = changeOf(before.self[row], after.self[row]);
    const total = changeOf(before.total[row], after.total[row]);
    if (self.delta === 0 && total.delta === 0) continue;
    const status = statusAt(row);
    rows.push({ ...calls.placeOfRow(row), ...self, total, ...(status && { status }) });
  }
  return rows;
}

function columnsOf(
  unit: Unit,
  { frames, labels }: Grouping,
  rows: readonly DiffRow[],
  isHeap: boolean,
): Field[] {
  const marks = statusColumn(rows.some(({ status }) => status));
  if (!frames) return [...changeColumns(unit), ...marks, { key: "name", title: labels.join(", ") }];
  return [
    ...changeColumns(unit),
    { key: "total.delta", title: isHeap ? "retained" : "with callees", unit, signed: true },
    ...marks,
    ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
    { key: "name", title: frames === "file" ? "file" : isHeap ? "objects" : "function" },
  ];
}
