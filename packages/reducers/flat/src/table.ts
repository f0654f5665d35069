import {
  createRowIndex,
  type Field,
  type Frame,
  type Grouping,
  type Labels,
  NONE,
  PairIndex,
  type Place,
  placeOf,
  placeOfLabels,
  type Stacks,
  type Table,
  type Unit,
  weigh,
  type Weighed,
} from "@profpipe/core";
import { createStackWalker, SHALLOW, TotalsTree } from "./totals.js";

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

type Row = Place & { self: number; total: number; count?: number };

/** Every row, in the order first met. */
export function tabulate(stacks: Stacks, grouping: Grouping): FlatTable {
  const weighed = weigh(stacks);
  const { metric, unit, total, count, summary } = weighed;
  return {
    kind: "table",
    metric,
    unit,
    total,
    ...(count !== undefined && { count }),
    summary,
    columns: columnsOf(weighed, grouping),
    rows: rowsOf(weighed, grouping),
    origins: stacks.origins,
    ...(stacks.captures && { captures: stacks.captures }),
  };
}

function rowsOf(weighed: Weighed, { frames, labels: keys }: Grouping): Row[] {
  const rows: Row[] = [];
  const rowIds = new PairIndex();
  const frameRow = createRowIndex(frames ?? "function");
  const groups = [...weighed.groups(keys)];
  const totals = new TotalsTree(weighed.stackCount);
  const addTotal = (row: number, weight: number): void => void (rows[row].total += weight);
  const walk = createStackWalker(addTotal);
  const zero = { self: 0, total: 0, ...(weighed.count !== undefined && { count: 0 }) };

  function placeFor(frame: Frame | undefined, labels: Labels): Place {
    const ofLabels = placeOfLabels(labels, keys);
    if (!frames) return ofLabels;
    const ofFrame = frame ? placeOf(frame, frames) : { name: NONE, file: "", line: 0 };
    return keys.length > 0 ? { ...ofFrame, labels: ofLabels.labels } : ofFrame;
  }

  groups.forEach(([labels, entries], group) => {
    const rowOf = (frame?: Frame): number => {
      const id = rowIds.intern(group, frame ? frameRow(frame) : -1);
      if (id === rows.length) rows.push({ ...placeFor(frame, labels), ...zero });
      return id;
    };
    for (const entry of entries) {
      const weight = weighed.weightOf(entry);
      const stack = frames ? entry.stack : null;
      const row = rows[rowOf(stack?.frame)];
      row.self += weight;
      if (row.count !== undefined) row.count += weighed.countOf(entry);
      if (!stack) row.total += weight;
      else if (stack.depth <= SHALLOW) walk(stack, weight, rowOf);
      else totals.add(stack, weight, rowOf);
    }
    totals.finish(addTotal);
  });
  return rows;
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
