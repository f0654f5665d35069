import type { Table } from "@profpipe/core";
import type { SourceFunction, SourceRow } from "./annotated-source.js";

const CALL = /([A-Za-z_][\w.:]*)\(/;

/** Takes the mark off a function's block if its costliest line may be paying for an earlier call. */
export function withoutLateMark(
  block: Table,
  func: SourceFunction,
  lines: readonly SourceRow[],
): Table {
  const costliest = lines.reduce((a, b) => (b.total > a.total ? b : a));
  const call = lines.findLast(
    ({ line, text }) => line > (func.line ?? 0) && line < costliest.line && CALL.test(text ?? ""),
  );
  // A call that has a frame of its own is on the right line.
  if (!call || costliest.self < costliest.total / 2) return block;
  const callee = `${CALL.exec(call.text ?? "")?.[1]} on line ${call.line}`;
  const note = `No line is marked: the cost of line ${costliest.line} may be that of ${callee}.`;
  const rows = (block.rows as { number: string }[]).map((row) => ({
    ...row,
    number: row.number.replace(">", " "),
  }));
  return { ...block, rows, notes: [...(block.notes ?? []), note] };
}
