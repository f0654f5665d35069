import {
  type Field,
  framesOf,
  type Grouping,
  type Stacks,
  type Table,
  type Unit,
  weigh,
  type Weighed,
} from "@profpipe/core";
import { type FlatRow, Rows } from "./rows.js";
import { TotalsTree } from "./totals.js";

/** Up to this depth, walking a stack costs less than a place in a {@link TotalsTree}. */
const SHALLOW = 64;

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
    ...(stacks.notes && { notes: stacks.notes }),
  };
}

function rowsOf(weighed: Weighed, grouping: Grouping): FlatRow[] {
  const rows = new Rows(grouping);
  const tree = new TotalsTree(weighed.stackCount);
  for (const [labels, entries] of weighed.groups(grouping.labels)) {
    rows.beginGroup(labels);
    for (const entry of entries) {
      const weight = weighed.weightOf(entry);
      const stack = grouping.frames ? entry.stack : null;
      rows.addSelf(stack?.frame, weight, weighed.countOf(entry));
      if (stack === null) rows.addTotal(rows.of(undefined), weight);
      else if (stack.depth <= SHALLOW) rows.addTotals(framesOf(stack), weight);
      else tree.add(stack, weight, (frame) => rows.of(frame));
    }
    tree.finish((row, weight) => rows.addTotal(row, weight));
  }
  return rows.finish(weighed.count !== undefined);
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
