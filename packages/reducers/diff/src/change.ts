import type { Field, ReportBase, Unit } from "@profpipe/core";
import type { Diff } from "./diff-stacks.js";

/** One figure in two runs. */
export interface Change {
  readonly before: number;
  readonly after: number;
  readonly delta: number;
  /** `delta` as a fraction of `before`; `null` where that is 0. */
  readonly ratio: number | null;
}

/** Set on a row or a node that only one of the runs has. */
export type DiffStatus = "new" | "gone";

/** What a table and a tree of changes have in common: the change of the total. */
export interface DiffReport extends ReportBase, Change {
  readonly metric: string;
  readonly unit: Unit;
}

/** Sums under construction. */
export class Tally {
  before = 0;
  after = 0;
  /** Any metric counts here: a type that was allocated and freed is not new when it leaks. */
  wasSeen = false;
  isSeen = false;

  add(other: Readonly<Omit<Tally, "add" | "change" | "status">>): void {
    this.before += other.before;
    this.after += other.after;
    this.wasSeen ||= other.wasSeen;
    this.isSeen ||= other.isSeen;
  }

  change(): Change {
    const { before, after } = this;
    const isNoise =
      !(Number.isInteger(before) && Number.isInteger(after)) &&
      Math.abs(after - before) <= ROUNDING * Math.abs(before);
    const delta = isNoise ? 0 : after - before;
    return { before, after, delta, ratio: before === 0 ? null : delta / Math.abs(before) };
  }

  status(): { status?: DiffStatus } {
    if (this.wasSeen === this.isSeen) return {};
    return { status: this.isSeen ? "new" : "gone" };
  }
}

/** Scaled values that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-9;

export function headOf(diff: Diff, total: Tally): DiffReport {
  const { metric, origins, captures, notes } = diff;
  const unit = diff.metrics.find(({ name }) => name === metric)?.unit ?? "count";
  return {
    metric,
    unit,
    ...total.change(),
    summary: [
      { key: "before", title: `${metric} before`, unit },
      { key: "after", title: "after", unit },
      { key: "delta", title: "change", unit, signed: true },
      { key: "ratio", title: "relative", unit: "ratio", signed: true },
    ],
    origins,
    ...(captures && { captures }),
    ...(notes && { notes }),
  };
}

export function changeColumns(unit: Unit): Field[] {
  return [
    { key: "before", title: "before", unit },
    { key: "after", title: "after", unit },
    { key: "delta", title: "change", unit, signed: true },
    { key: "ratio", title: "%", unit: "ratio", signed: true },
  ];
}

/** The column that marks new and gone rows, if there are any. */
export function statusColumn(isNeeded: boolean): Field[] {
  return isNeeded ? [{ key: "status", title: "" }] : [];
}
