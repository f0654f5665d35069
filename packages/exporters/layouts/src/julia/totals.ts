import { printable, type Report } from "@profpipe/core";
import { fixed, whole } from "../fixed.js";
import { rowsBy } from "../layout.js";

/** The headline of a flat table or a tree. */
export interface Weights {
  readonly metric: string;
  readonly unit: string;
  readonly total: number;
  readonly count?: number;
}

const ADVICE =
  " across all threads and tasks. Use the `groupby` kwarg to break down by thread and/or task.";

/** What Julia says below a whole report, or above a group. */
export function totalLines(report: Report & Weights, isGroup: boolean): string[] {
  const { metric, unit, total, count } = report;
  if (metric === "samples") {
    const asleep = rowsBy(report, "state")?.find(({ name }) => name === "sleeping")?.self ?? 0;
    const utilization = fixed(total === 0 ? 0 : (1 - asleep / total) * 100, 0);
    const advice = isGroup ? "" : ADVICE;
    return [`Total snapshots: ${whole(total)}. Utilization: ${utilization}%${advice}`];
  }
  if (metric === "count") return [`Total snapshots: ${whole(total)}`];
  const suffix = unit === "bytes" || unit === "count" ? "" : ` ${unit}`;
  const weight = printable(`Total ${metric}: ${whole(total)}${suffix}`);
  const lines = count === undefined ? [weight] : [`Total snapshots: ${whole(count)}`, weight];
  return isGroup ? [lines.join(". ")] : lines;
}
