import {
  CallTree,
  checkMemory,
  type Field,
  formatValue,
  type Grouping,
  groupingOf,
  type Place,
  pruneReport,
  sortReport,
  type Table,
} from "@profpipe/core";
import { ACROSS_THE_BOARD, changeOf, isAcrossTheBoard, regrouping } from "@profpipe/core/internal";
import { type Change, type DiffStatus, statusOf } from "./change.js";
import type { Diff } from "./diff-report.js";
import {
  changeColumns,
  type DiffReport,
  headOf,
  type Measures,
  measuresOf,
  statusColumn,
} from "./head.js";
import { marginsOf, realFirst } from "./margins.js";

export interface DiffTableOptions {
  /** By default, real changes before noise, and the largest in self weight first, whatever its sign. */
  readonly sort?: "delta" | "ratio" | "before" | "after" | "total" | "name" | "location";
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops rows whose self weight changed by less than this. */
  readonly min?: number;
  /** Keeps the rows in which nothing changed. */
  readonly unchanged?: boolean;
}

/** A change in self weight. */
export interface DiffRow extends Place, Change {
  readonly total: Change;
  readonly status?: DiffStatus;
}

export interface DiffTable extends Table<DiffRow>, DiffReport {
  /** With runs: how many rows changed in self weight by no more than their noise. */
  readonly noiseRows?: number;
  /** With runs: true if time really changed, and in most functions alike. */
  readonly acrossTheBoard?: boolean;
}

/** The rows whose self or total weight changed. */
export function diffTable(diff: Diff, options: DiffTableOptions = {}): DiffTable {
  const { sort = "delta", limit, min } = options;
  const hasStacks = diff.origins.at(0)?.hasStacks ?? true;
  const grouping = groupingOf(diff.by.length > 0 ? diff.by : hasStacks ? "function" : "type");
  const measures = measuresOf(diff);
  const [before, after] = measures
    .slice(0, 2)
    .map((measure) => diff.entries.reduce((sum, _, entry) => sum + measure(entry), 0));
  const head = headOf(diff, before, after);
  const all = rowsOf(
    diff,
    new CallTree(diff.entries, grouping),
    measures,
    options.unchanged || !!head.runs,
  );
  const rows = all.filter(
    ({ delta, total }) =>
      delta !== 0 || total.delta !== 0 || (options.unchanged && total.after !== 0),
  );
  const columns = columnsOf(head, grouping, rows, diff.heap ?? false);
  const table: DiffTable = {
    kind: "table",
    ...head,
    ...(diff.cutRows === undefined && aboutRuns(head, all, grouping)),
    columns,
    rows,
  };
  const first = [...realFirst(diff, sort), sort === "total" ? "total.delta" : sort];
  const by = [...first, "delta", "total.delta", "location"];
  return pruneReport(sortReport(table, { by, absolute: true }), { limit, min, by: "delta" });
}

function aboutRuns(
  { runs, notes = [], metric, unit, significant, delta }: DiffReport,
  rows: readonly DiffRow[],
  { frames }: Grouping,
): Pick<DiffTable, "noiseRows" | "acrossTheBoard" | "notes"> {
  if (!runs) return {};
  const real = rows.filter(({ significant }) => significant).length;
  const noiseRows = rows.filter(({ delta }) => delta !== 0).length - real;
  const some = (count: number): string =>
    `${formatValue(count, "count")} ${count === 1 ? "row" : "rows"}`;
  const note = `${some(real)} really changed; in ${some(noiseRows)} the change is only noise (95% intervals).`;
  // A function that only one side has makes all that it calls change alike.
  const hasCause = rows.some(({ status, total }) => status && total.delta / delta >= 0.5);
  const acrossTheBoard =
    significant === true &&
    frames !== undefined &&
    !hasCause &&
    isAcrossTheBoard(rows, { name: metric, unit });
  return {
    noiseRows,
    acrossTheBoard,
    notes: [...notes, note, ...(acrossTheBoard ? [ACROSS_THE_BOARD] : [])],
  };
}

function rowsOf(diff: Diff, calls: CallTree, measures: Measures, keepsAll: boolean): DiffRow[] {
  const [before, after] = measures.slice(0, 2).map((measure) => calls.weighRows(measure));
  const selfMargin = marginsOf(diff, {
    all: (measure) => calls.rowSelves(measure),
    some: () => regrouping(calls.rowCount, (entry) => calls.rowOfEntry(entry)),
  });
  const totalMargin = marginsOf(diff, {
    all: (measure) => calls.weighRows(measure).total,
    some: () => calls.sparseRowTotals(),
  });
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
    if (self.delta === 0 && total.delta === 0 && !keepsAll) continue;
    const status = statusAt(row);
    // A spread would give each row a hidden class of its own, which takes a kilobyte.
    const own = Object.assign({}, calls.placeOfRow(row), self, selfMargin(row));
    const rest = { total: Object.assign(total, totalMargin(row)) };
    checkMemory(2);
    rows.push(Object.assign(own, rest, status && { status }));
  }
  return rows;
}

function columnsOf(
  head: DiffReport,
  { frames, labels }: Grouping,
  rows: readonly DiffRow[],
  isHeap: boolean,
): Field[] {
  const { unit } = head;
  const marks = statusColumn(rows.some(({ status }) => status));
  if (!frames) return [...changeColumns(head), ...marks, { key: "name", title: labels.join(", ") }];
  return [
    ...changeColumns(head),
    { key: "total.delta", title: isHeap ? "retained" : "with callees", unit, signed: true },
    // A function whose callees slowed has changed too, but only its margin shows whether that is real.
    ...(head.runs ? [{ key: "total.noise", title: "noise", unit, margin: true }] : []),
    ...marks,
    ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
    { key: "name", title: frames === "file" ? "file" : isHeap ? "objects" : "function" },
  ];
}
