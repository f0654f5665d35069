import { printable } from "@profpipe/core";
import { whole } from "../fixed.js";
import {
  type Counted,
  digitsOf,
  functionOf,
  isUnknown,
  joinPath,
  largest,
  pathOf,
} from "./frame.js";
import { cutEnd, cutStart, padEnd, widthOf } from "./text-width.js";

interface Widths {
  readonly count: number;
  readonly overhead: number;
  readonly file: number;
  readonly line: number;
  readonly name: number;
}

/** What Julia adds to the longest bare name, for the argument types. */
const SIGNATURE_ALLOWANCE = 25;

/** Rows below `minCount` are left out, but still decide the widths. */
export function* flatLines(
  rows: readonly Counted[],
  columns: number,
  minCount: number,
): Iterable<string> {
  const widths = widthsOf(rows, columns);
  const figures = (count: string, overhead: string): string =>
    `${count.padStart(widths.count)} ${overhead.padStart(widths.overhead)}`;
  const place = (file: string, line: string): string =>
    `${file.padEnd(widths.file)} ${line.padStart(widths.line)}`;

  yield `${figures("Count", "Overhead")} ${place("File", "Line")} Function`;
  yield `${figures("=====", "========")} ${place("====", "====")} ========`;
  for (const row of rows) {
    if (row.total < minCount) continue;
    const frame = isUnknown(row) ? "[any unknown stackframes]" : frameText(row, widths);
    yield `${figures(whole(row.total), whole(row.self))} ${frame}`;
  }
}

function frameText(row: Counted, widths: Widths): string {
  const { owner, file } = pathOf(row);
  const path = joinPath(owner, cutStart(file || "[unknown file]", widths.file));
  const line = row.line !== undefined && row.line > 0 ? String(row.line) : "?";
  const name = cutEnd(functionOf(row) || "[unknown function]", widths.name);
  // Unlike the headings, a row has no space between its file and its line.
  return `${padEnd(path, widths.file)}${line.padStart(widths.line)} ${name}`;
}

function widthsOf(rows: readonly Counted[], columns: number): Widths {
  const count = largest(rows, (row) => digitsOf(row.total), 6);
  const overhead = largest(rows, (row) => digitsOf(row.self), 9);
  const line = largest(rows, (row) => digitsOf(row.line ?? 0), 5);
  const file = largest(rows.map(pathOf), (path) => widthOf(path.owner + path.file) + 1, 6);
  const name = largest(rows, (row) => widthOf(printable(row.name)), 10) + SIGNATURE_ALLOWANCE;

  const room = Math.max(20, columns - count - overhead - line - 3);
  const text =
    file + name <= room
      ? { file, name: room - name }
      : { file: Math.floor((2 * room) / 5), name: Math.floor((3 * room) / 5) };
  return { count, overhead, line, ...text };
}
