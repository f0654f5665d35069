// What a table and a tree of changes have in common.
import { type Field, marginFields, type ReportBase, type Unit } from "@profpipe/core";
import { changeOf } from "@profpipe/core/internal";
import type { Change } from "./change.js";
import type { Diff } from "./diff-report.js";
import { marginOfTotal } from "./margins.js";

/** The change of the total. */
export interface DiffReport extends ReportBase, Change {
  readonly metric: string;
  readonly unit: Unit;
  /** How many runs each side has, when the figures are their means. */
  readonly runs?: { readonly before: number; readonly after: number };
  /** The change of elapsed time, where the captures state it. */
  readonly elapsed?: Change;
}

/** A figure of each entry, by its index. */
type Measure = (entry: number) => number;
export type Measures = [before: Measure, after: Measure, wasSeen: Measure, isSeen: Measure];

export function measuresOf({ entries, metrics, metric }: Diff): Measures {
  const column = metrics.findIndex(({ name }) => name === metric);
  return [
    (entry) => entries[entry].before[column],
    (entry) => entries[entry].values[column],
    // Any metric counts here: a type that was allocated and freed is not new when it leaks.
    (entry) => Number(entries[entry].before.some(Boolean)),
    (entry) => Number(entries[entry].values.some(Boolean)),
  ];
}

export function headOf(diff: Diff, before: number, after: number): DiffReport {
  const { metric, origins, captures, spread, marginNotes = [], elapsed } = diff;
  const total = { ...changeOf(before, after), ...marginOfTotal(diff) };
  const [old, now] = [spread?.before.runs?.length, spread?.after.runs?.length];
  const notes = [...(diff.notes ?? []), ...marginNotes];
  const unit = diff.metrics.find(({ name }) => name === metric)?.unit ?? "count";
  return {
    metric,
    unit,
    ...total,
    ...(old && now && { runs: { before: old, after: now } }),
    ...(elapsed && { elapsed }),
    summary: [
      { key: "before", title: `${metric} before`, unit },
      { key: "after", title: "after", unit },
      { key: "delta", title: "change", unit, signed: true },
      ...marginFields(total, unit),
      { key: "ratio", title: "relative", unit: "ratio", signed: true },
    ],
    origins,
    ...(captures && { captures }),
    ...(notes.length > 0 && { notes }),
  };
}

export function changeColumns(head: DiffReport): Field[] {
  const { unit } = head;
  return [
    { key: "before", title: "before", unit },
    { key: "after", title: "after", unit },
    { key: "delta", title: "change", unit, signed: true },
    ...marginFields(head, unit),
    { key: "ratio", title: "%", unit: "ratio", signed: true },
  ];
}

/** The column that marks new and gone rows, if there are any. */
export function statusColumn(isNeeded: boolean): Field[] {
  return isNeeded ? [{ key: "status", title: "" }] : [];
}
