import { cutText, textWidth } from "@profpipe/core";
import { type CellKind, type Grid, type GridColumn, isNumeric } from "./grid.js";

export type Style = "bold" | "dim" | "red" | "green";
export type Paint = (text: string, style: Style | undefined) => string;

const GAP = "  ";
/** Text is not squeezed below this; a line overflows instead. */
const NARROWEST = 12;
/** With no width to fit, a longer cell overflows rather than padding every other row. */
const WIDEST_PADDING = 60;

/** The grid's lines, aligned, and cut to `width` where that is finite. */
export function* alignedLines(grid: Grid, width: number, paint: Paint): Iterable<string> {
  const { columns } = grid;
  const widths = fit(columns, naturalWidths(grid), width);
  const mayCut = Number.isFinite(width);

  function line(cells: readonly string[], branches: string, style?: Style): string {
    const parts = columns.map((column, i) => {
      const lead = column.kind === "name" ? branches : "";
      const room = Math.max(1, widths[i] - lead.length);
      // A path, in a file system or a heap, says most at its end.
      const lose = column.kind === "name" ? "end" : "start";
      const cell = mayCut && !isNumeric(column) ? cutText(cells[i], room, lose) : cells[i];
      const padding = " ".repeat(Math.max(0, room - textWidth(cell)));
      const painted = paint(cell, style ?? styleOf(column.kind, cell));
      return isNumeric(column) ? padding + painted : paint(lead, "dim") + painted + padding;
    });
    return `${parts.join(GAP).trimEnd()}\n`;
  }

  yield line(
    columns.map(({ title }) => title),
    "",
    "bold",
  );
  for (const { cells, branches } of grid.rows()) yield line(cells, branches);
}

function styleOf(kind: CellKind, cell: string): Style | undefined {
  if (kind === "share" || kind === "location") return "dim";
  if (kind !== "change") return undefined;
  if (cell.startsWith("+")) return "red";
  return cell.startsWith("-") ? "green" : undefined;
}

function naturalWidths(grid: Grid): number[] {
  const widths = grid.columns.map(({ title }) => textWidth(title));
  for (const { cells, branches } of grid.rows()) {
    grid.columns.forEach(({ kind }, i) => {
      widths[i] = Math.max(
        widths[i],
        textWidth(cells[i]) + (kind === "name" ? branches.length : 0),
      );
    });
  }
  return widths;
}

/** Takes what does not fit from the widest columns of text. Figures are never cut. */
function fit(columns: readonly GridColumn[], natural: readonly number[], width: number): number[] {
  const capped = (cap: number): number[] =>
    natural.map((each, i) => {
      // Names matter more than their locations, and in a tree they carry the indentation.
      const share = columns[i].kind === "location" ? 0.7 : 1;
      return isNumeric(columns[i])
        ? each
        : Math.min(each, Math.max(NARROWEST, Math.floor(cap * share)));
    });
  if (!Number.isFinite(width)) return capped(WIDEST_PADDING);
  const lineWidth = (widths: readonly number[]): number =>
    widths.reduce((sum, each) => sum + each + GAP.length, -GAP.length);
  let cap = width * 2;
  while (cap > NARROWEST && lineWidth(capped(cap)) > width) cap--;
  return capped(cap);
}
