import {
  CallTree,
  type Field,
  type Grouping,
  type Place,
  type Stacks,
  type Table,
  type Unit,
  weigh,
  type Weighed,
} from "@profpipe/core";
import { exactCallsOf, noteLines } from "@profpipe/core/internal";

export interface FlatRow extends Place {
  readonly self: number;
  readonly total: number;
  /** The objects behind `self`, when the metric is bytes and the source counts them. */
  readonly count?: number;
}

export interface FlatTable extends Table<FlatRow> {
  readonly metric: string;
  readonly unit: Unit;
  /** The sum of `self` over all rows, pruned ones included. */
  readonly total: number;
  /** The sum of `count`. */
  readonly count?: number;
}

/** Every row, in the order first met. */
export function tabulate(stacks: Stacks, grouping: Grouping): FlatTable {
  const weighed = weigh(noteLines(stacks, grouping.frames));
  const columns = columnsOf(weighed, grouping);
  return { kind: "table", ...weighed.head, columns, rows: rowsOf(weighed, grouping) };
}

function rowsOf(weighed: Weighed, grouping: Grouping): FlatRow[] {
  const { entries } = weighed;
  const calls = new CallTree(entries, grouping);
  const { self, total } = calls.weighRows((entry) => weighed.weightOf(entries[entry]));
  if (grouping.labels.length === 0) exactCallsOf(weighed)?.correct(calls, grouping.frames, total);
  const counts =
    weighed.count !== undefined && calls.rowSelves((entry) => weighed.countOf(entries[entry]));
  return Array.from(self, (_, row) => ({
    ...calls.placeOfRow(row),
    self: self[row],
    total: total[row],
    ...(counts && { count: counts[row] }),
  }));
}

function columnsOf({ metric, unit, total, count }: Weighed, grouping: Grouping): Field[] {
  const { frames, labels } = grouping;
  const counts: Field[] =
    count === undefined ? [] : [{ key: "count", title: "count", unit: "count" }];
  if (!frames) {
    const name = { key: "name", title: labels.join(", ") };
    return [{ key: "self", title: metric, unit, shareOf: total }, ...counts, name];
  }
  return [
    { key: "self", title: "self", unit, shareOf: total },
    ...counts,
    { key: "total", title: "total", unit, shareOf: total },
    ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
    { key: "name", title: frames === "file" ? "file" : "function" },
  ];
}
