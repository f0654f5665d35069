// What a page can still say once its smallest calls are merged: every figure is exact, or a bound.
import { ProfpipeError, type Query, type Report } from "@profpipe/core";
import { type Cut, ELSEWHERE } from "../../pack/format.js";
import { BOUNDING, type Column } from "../protocol.js";

export interface Plan {
  /** Which of the pack's columns the query runs on. */
  readonly source: "pack" | "table";
  readonly isBound: boolean;
  /** How many rows or nodes a diff does not see. */
  readonly cutRows: number;
}

/** These look at no call. */
const EXACT = ["busy", "per", "stripPath"];

/**
 * A stack that has lost its end passes a filter of {@link BOUNDING} only if the whole one would.
 * Any other filter, and a difference of bounds, could be wrong either way, and is refused.
 *
 * @param filters - The names of those that the query has.
 */
export function planFor(cut: Cut, query: Query, filters: readonly string[]): Plan {
  const { report, tree, inverted, to, by = "function" } = query;
  const onCalls = filters.filter((name) => !EXACT.includes(name));
  const isBound = onCalls.length > 0 || inverted === true;
  const hasBounds = report !== "diff" && !cut.hasNegatives;
  const isKnown = String(by) === "function" && onCalls.every((name) => BOUNDING.includes(name));
  if (!isKnown || (isBound && !hasBounds)) {
    const hint = "Undo the filters, or use profpipe view.";
    throw new ProfpipeError("usage", "This page lacks the calls that this view needs", { hint });
  }
  const isTable = report === "top" || (report === "diff" && !tree && to === undefined);
  return isTable && !isBound
    ? { source: "table", isBound, cutRows: cut.rows }
    : { source: "pack", isBound, cutRows: cut.nodes };
}

/** Marks the bounds of a report that was made by a plan. They have no shares. */
export function marked(report: Report, { source, isBound, cutRows }: Plan): Report {
  if (report.kind !== "table" && report.kind !== "tree") return report;
  const atLeast = (field: Column): Column =>
    isBound && field.unit ? { ...field, shareOf: undefined, bound: "≥" } : field;
  // The margin of a run allows for every row that was cut, though some may have no weight.
  const atMost = (field: Column): Column =>
    field.key.endsWith("noise") ? { ...field, bound: "≤" } : field;
  const fields = {
    summary: report.summary?.map(atLeast),
    columns: report.columns.map(atLeast).map(atMost),
  };
  if (report.kind === "tree" || source !== "table") return { ...report, ...fields };
  const rows = report.rows.filter((row) => (row as { name: string }).name !== ELSEWHERE);
  return { ...report, ...fields, rows, omitted: cutRows + (report.omitted ?? 0) };
}
