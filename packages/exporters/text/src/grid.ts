import {
  type Field,
  fieldOf,
  formatLocation,
  formatName,
  formatValue,
  NONE,
  type Place,
  printable,
  type Table,
  type Tree,
} from "@profpipe/core";
import { MINIFIED_COLUMN } from "@profpipe/core/internal";
import { type Line, linesOf } from "./lines.js";

/** What a cell holds, which decides how it is aligned, cut and coloured. */
export type CellKind = "figure" | "change" | "share" | "text" | "name" | "location";

export interface GridColumn {
  readonly title: string;
  readonly kind: CellKind;
}

export interface GridRow {
  readonly cells: readonly string[];
  /** The branches that lead to a tree node's name. */
  readonly branches: string;
}

/** A table or tree as cells of printable text. Rows are made anew on each walk, and never held. */
export interface Grid {
  readonly columns: readonly GridColumn[];
  rows(): Iterable<GridRow>;
}

interface CellSource extends GridColumn {
  read(row: object): string;
}

export function isNumeric({ kind }: GridColumn): boolean {
  return kind === "figure" || kind === "change" || kind === "share";
}

/** @param levels - How many levels of a tree to indent before starting at the margin again. */
export function gridOf(report: Table | Tree, levels: number): Grid {
  const lines = (): Iterable<Line> => linesOf(report, levels);
  const columns = report.columns.flatMap((field) => sourcesOf(field, lines));
  return {
    columns,
    *rows() {
      for (const { row, branches } of lines()) {
        yield { cells: columns.map((column) => printable(column.read(row))), branches };
      }
    },
  };
}

function sourcesOf(field: Field, lines: () => Iterable<Line>): CellSource[] {
  const title = printable(field.title);
  if (field.key === "name") {
    const name: CellSource = { title, kind: "name", read: (row) => nameOf(row as Place) };
    const crowded = crowdedLines(lines());
    const read = (row: object): string => locationOf(row as Place, crowded);
    for (const { row } of lines()) {
      if (read(row) !== "") return [name, { title: "location", kind: "location", read }];
    }
    return [name];
  }
  const isNumber = field.unit !== undefined || field.unitKey !== undefined;
  const kind = isNumber ? (field.signed ? "change" : "figure") : "text";
  const value: CellSource = { title, kind, read: (row) => formatField(row, field) };
  const { shareOf } = field;
  if (!shareOf) return [value];
  const readShare = (row: object): string => {
    const part = fieldOf(row, field.key);
    return typeof part === "number" && part !== 0 ? formatValue(part / shareOf, "ratio") : "";
  };
  return [value, { title: "%", kind: "share", read: readShare }];
}

/** One value of a row or a report, as its field says to show it. */
export function formatField(holder: object, field: Field): string {
  const { key, unit, unitKey, signed, margin, words } = field;
  const value = fieldOf(holder, key);
  const ownUnit = unitKey === undefined ? unit : (fieldOf(holder, unitKey) as string);
  if (typeof value === "number" && ownUnit !== undefined) {
    return (margin ? "±" : signed && value > 0 ? "+" : "") + formatValue(value, ownUnit);
  }
  if (typeof value === "boolean" && words) return words[`${value}`];
  if (typeof value === "string") return value;
  if (value === null && key.startsWith("labels.")) return NONE;
  return value === null || value === undefined ? "" : JSON.stringify(value);
}

function nameOf(place: Place): string {
  const name = place.displayName ?? formatName(place);
  return place.inlined ? `${name} (inlined)` : name;
}

/** Empty for a row that stands for a file, whose name says it all. */
function locationOf(place: Place, crowded: ReadonlySet<string>): string {
  if (place.file === place.name && !place.line) return "";
  const location = formatLocation(place);
  return place.column && crowded.has(location) ? `${location}:${place.column}` : location;
}

/** The locations that need a column, because they have several functions, as in minified code. */
function crowdedLines(lines: Iterable<Line>): Set<string> {
  const columns = new Map<string, number>();
  const crowded = new Set<string>();
  for (const { row } of lines) {
    const { name, line, column } = row as Place;
    // A script's top level begins where the script does.
    if (!line || !column || (line === 1 && column === 1 && name === "")) continue;
    const location = formatLocation(row as Place);
    // So far to the right, a function has neighbours on its line, even if none of them is shown.
    if (column > MINIFIED_COLUMN || (columns.get(location) ?? column) !== column)
      crowded.add(location);
    columns.set(location, column);
  }
  return crowded;
}
