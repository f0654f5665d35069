import type { FunctionText, MetricView, Row } from "../data.js";
import { columnsOf, type TableColumn } from "./columns.js";
import { element, find } from "./dom.js";
import { formatCount } from "./figures.js";
import type { Matches } from "./search.js";

const FIRST_ROWS = 100;
const MORE_ROWS = 500;

export interface FunctionTable {
  /** Lists the functions that match, or all of them. */
  show(view: MetricView, matches: Matches | undefined): void;
  mark(func: number | undefined): void;
}

export function createTable(
  functions: readonly FunctionText[],
  onPick: (func: number) => void,
): FunctionTable {
  let columns: TableColumn[] = [];
  let rows: Row[] = [];
  let omitted = 0;
  let limit = FIRST_ROWS;
  let sort = { column: 0, descending: true };
  let marked: number | undefined;

  function sortBy(column: number): void {
    const isFigure = columns[column].className.includes("figure");
    sort = { column, descending: column === sort.column ? !sort.descending : isFigure };
    render();
    find("th[aria-sort] button").focus();
  }

  function headingOf({ title, className }: TableColumn, index: number): HTMLElement {
    const heading = element("th", className, element("button", "", title));
    if (index === sort.column) {
      heading.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
    }
    heading.addEventListener("click", () => sortBy(index));
    return heading;
  }

  function lineOf(row: Row): HTMLElement {
    const line = element("tr", "", ...columns.map((column) => column.cell(row)));
    line.dataset.func = String(row[0]);
    line.addEventListener("click", () => onPick(row[0]));
    return line;
  }

  function render(): void {
    const column = columns[sort.column];
    const sign = sort.descending ? -1 : 1;
    const sorted = rows.toSorted((a, b) => sign * compare(column.key(a), column.key(b)));
    const lines = document.createDocumentFragment();
    for (const row of sorted.slice(0, limit)) lines.append(lineOf(row));
    find("thead").replaceChildren(element("tr", "", ...columns.map(headingOf)));
    find("tbody").replaceChildren(lines);
    find("#more").hidden = rows.length <= limit;
    find("#count").textContent =
      (rows.length > limit ? `${limit} of ` : "") +
      formatCount(rows.length, "row") +
      (omitted > 0 ? `. This page leaves out ${formatCount(omitted, "smaller one")}.` : "");
    mark(marked);
  }

  function mark(func: number | undefined): void {
    marked = func;
    for (const line of find("tbody").querySelectorAll("tr")) {
      line.classList.toggle("picked", line.dataset.func === String(func));
    }
  }

  find("#more").addEventListener("click", () => {
    limit += MORE_ROWS;
    render();
  });

  return {
    mark,
    show(view, matches) {
      columns = columnsOf(view, functions);
      rows = view.rows.filter(([func]) => matches?.[func] ?? true);
      // Sorting is stable, so ties in any column stay in this order.
      rows.sort(([, , a], [, , b]) => Math.abs(b) - Math.abs(a));
      omitted = view.omitted;
      limit = FIRST_ROWS;
      render();
    },
  };
}

const collator = new Intl.Collator("en", { numeric: true });

function compare(a: number | string, b: number | string): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return collator.compare(String(a), String(b));
}
