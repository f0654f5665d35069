import { formatValue } from "@profpipe/core";
import type { FunctionText, MetricView, Row } from "../data.js";
import { element } from "./dom.js";
import { formatChange, formatGrowth, formatShare, trendOf } from "./figures.js";

export interface TableColumn {
  readonly title: string;
  /** `figure` or `text`, and `extra` for a column that a narrow screen does without. */
  readonly className: string;
  key(row: Row): number | string;
  cell(row: Row): HTMLTableCellElement;
}

type Figure = (row: Row) => number;

const self: Figure = (row) => row[1];
const total: Figure = (row) => row[2];
const selfBefore: Figure = (row) => row[3] ?? 0;
const totalBefore: Figure = (row) => row[4] ?? 0;

/** The table is sorted by the first until the reader picks another. */
export function columnsOf(view: MetricView, functions: readonly FunctionText[]): TableColumn[] {
  const figures =
    view.before === undefined
      ? [shareColumn("Self", self, view), shareColumn("Total", total, view)]
      : [
          changeColumn("Self change", selfBefore, self, view),
          plainColumn("Self before", selfBefore, view),
          plainColumn("Self after", self, view),
          changeColumn("Total change", totalBefore, total, view),
        ];
  const name = ([func]: Row): string => functions[func][0];
  const location = ([func]: Row): string => functions[func][1];
  const place = (row: Row): Node[] => [element("div", "place", element("bdi", "", location(row)))];
  const hasLocations = functions.some(([, where]) => where !== "");
  return [
    ...figures,
    textColumn("Name", "text", name, (row) => [
      element("button", "", name(row)),
      element("div", "narrow muted", ...place(row)),
    ]),
    ...(hasLocations ? [textColumn("Location", "text extra muted", location, place)] : []),
  ];
}

function shareColumn(title: string, figure: Figure, view: MetricView): TableColumn {
  return figureColumn(title, "figure", figure, view, (row) => {
    const value = figure(row);
    const share = element("span", "share bar", value === 0 ? "" : formatShare(value, view.total));
    share.style.setProperty("--share", String(Math.abs(value / view.total) || 0));
    return [formatValue(value, view.unit), share];
  });
}

function changeColumn(title: string, before: Figure, after: Figure, view: MetricView): TableColumn {
  const change: Figure = (row) => after(row) - before(row);
  const column = figureColumn(title, "figure", change, view, (row) => [
    element("span", trendOf(change(row)), formatChange(change(row), view.unit)),
    element("span", "share", formatGrowth(before(row), after(row))),
  ]);
  // A large fall is as much news as a large rise.
  return { ...column, key: (row) => Math.abs(change(row)) };
}

function plainColumn(title: string, figure: Figure, view: MetricView): TableColumn {
  const content = (row: Row): string[] => [formatValue(figure(row), view.unit)];
  return figureColumn(title, "figure extra plain", figure, view, content);
}

function figureColumn(
  title: string,
  className: string,
  key: Figure,
  { unit }: MetricView,
  content: (row: Row) => (Node | string)[],
): TableColumn {
  function cell(row: Row): HTMLTableCellElement {
    const made = element("td", className, ...content(row));
    made.title = unit === "count" ? String(key(row)) : `${key(row)} ${unit}`;
    return made;
  }
  return { title, className, key, cell };
}

function textColumn(
  title: string,
  className: string,
  key: (row: Row) => string,
  content: (row: Row) => Node[],
): TableColumn {
  function cell(row: Row): HTMLTableCellElement {
    const made = element("td", className, ...content(row));
    made.title = key(row);
    return made;
  }
  return { title, className, key, cell };
}
