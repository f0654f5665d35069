import type { MetricView, Row } from "./data.js";
import type { FunctionList } from "./functions.js";
import type { Measure } from "./measure.js";

/** The characters of a row's brackets and function. */
const ROW_LENGTH = 10;

/**
 * Self and total by function, from the whole tree and not from the picture. If they do not all fit
 * into `bytes`, those stay that are at the top when the table is sorted by any of its figures.
 */
export function packRows(
  { before, byFunction: columns, figureLength }: Measure,
  functions: FunctionList,
  bytes: number,
): Pick<MetricView, "rows" | "omitted"> {
  const present = [...columns[0].keys()].filter((func) => columns.some((c) => c[func] !== 0));
  const changes = columns.slice(2).map((old, i) => old.map((was, func) => columns[i][func] - was));
  const rankings = [...changes, ...columns].map((figures) =>
    present.toSorted((a, b) => Math.abs(figures[b]) - Math.abs(figures[a])),
  );

  const rows = new Map<number, Row>();
  for (let rank = 0; rank < present.length && bytes > 0; rank++) {
    for (const ranking of rankings) {
      const func = ranking[rank];
      if (rows.has(func)) continue;
      bytes -= ROW_LENGTH + columns.length * figureLength + functions.include(func);
      const [self, total, selfBefore, totalBefore] = columns.map((figures) => figures[func]);
      const id = functions.idOf(func);
      rows.set(func, before ? [id, self, total, selfBefore, totalBefore] : [id, self, total]);
    }
  }
  return { rows: [...rows.values()], omitted: present.length - rows.size };
}
