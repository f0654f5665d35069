import {
  formatLocation,
  formatName,
  formatValue,
  runtimeOf,
  type Sections,
  type Table,
} from "@profpipe/core";
import type { SourceFunction, SourceRow, SourceTable } from "./annotated-source.js";
import { withoutLateMark } from "./late-lines.js";

const TAB = "    ";

/** Lays annotated source out for people: a block for each function, with `>` at its costliest line if that is known. */
export function listing(table: SourceTable): Sections {
  const { origins, captures, summary, notes, metric, unit, total, functions, unlisted } = table;
  const hasLines = functions.some(({ self, unplaced }) => self !== unplaced);
  let end = 0;
  const isLate = origins.some((origin) => runtimeOf(origin).lateLines);
  const sections: Table[] = functions.map((each) => {
    const lines = table.rows.slice(end, (end += each.rowCount));
    const block = blockOf(table, each, lines, hasLines);
    return isLate ? withoutLateMark(block, each, lines) : block;
  });
  if (unlisted > 0) {
    const note = `… ${formatValue(unlisted, "count")} more ${unlisted === 1 ? "function" : "functions"}`;
    sections.push({ kind: "table", origins: [], columns: [], rows: [], notes: [note] });
  }
  const head = { origins, captures, summary, notes, metric, unit, total };
  return { kind: "sections", ...head, sections };
}

function blockOf(
  { unit, total, unplaced }: SourceTable,
  func: SourceFunction,
  lines: readonly SourceRow[],
  hasLines: boolean,
): Table {
  const first = lines.reduce((a, b) => (costOf(b, func) > costOf(a, func) ? b : a));
  // Weight without a line might all belong to any other.
  const [cost, lineless] = [costOf(first, func), Math.abs(func.unplacedTotal)];
  const costliest = cost > lineless + Math.abs(unplaced) ? first : undefined;
  const hasInferred = lines.some(({ inferred }) => inferred);
  const digits = String(lines.at(-1)?.line).length;
  const rows = lines.flatMap((row, i) => {
    const shown = {
      self: row.self || undefined,
      total: row.total || undefined,
      number: `${row === costliest ? ">" : " "} ${String(row.line).padStart(digits)}`,
      ...(hasInferred && { basis: row.inferred ? "inferred" : "" }),
      // As a name, it is cut at its end when the terminal is narrow.
      displayName: row.text?.replaceAll("\t", TAB) ?? "",
    };
    const follows = i === 0 || row.text === null || row.line === lines[i - 1].line + 1;
    return follows ? [shown] : [{ number: "⋮".padStart(digits + 2), displayName: "" }, shown];
  });
  const notes = [
    ...(func.path === undefined ? [] : [`Read from ${func.path}.`]),
    ...(hasLines && Math.abs(func.unplaced) > Math.abs(func.self) / 10
      ? [
          `${formatValue(func.unplaced, unit)} of its own has no known line, and is shown at its definition.`,
        ]
      : []),
    ...(hasInferred
      ? ["A call is inferred to be on a line if no other line has the callee's name."]
      : []),
    ...(cost > 0 && !costliest
      ? [
          `No line is marked: ${formatValue(lineless + Math.abs(unplaced), unit)} ${cost > lineless ? "has no known line or no whole stack" : "has no known line"}, and may be any line's.`,
        ]
      : []),
    ...(func.strayLine === undefined
      ? []
      : [
          `Line ${func.strayLine} is not in it: a callee was inlined, perhaps from another file, or this file has changed.`,
        ]),
    ...(func.problem === undefined ? [] : [`${func.file} ${func.problem}.`]),
  ];
  return {
    kind: "table",
    origins: [],
    name: `${formatName(func)}  ${formatLocation(func)}`,
    notes,
    columns: [
      { key: "self", title: "self", unit, shareOf: total },
      { key: "total", title: "total", unit, shareOf: total },
      ...(hasInferred ? [{ key: "basis", title: "" }] : []),
      { key: "number", title: "line" },
      { key: "name", title: "source" },
    ],
    rows: rows.map((row) => ({ ...row, name: "", file: "" })),
  };
}

/** A definition also holds the weight whose line is unknown, which says nothing of that line. */
function costOf({ line, self, total }: SourceRow, func: SourceFunction): number {
  if (line !== func.line) return Math.abs(total);
  return Math.max(Math.abs(self - func.unplaced), Math.abs(total) - Math.abs(func.unplacedTotal));
}
