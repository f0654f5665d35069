// For stacks that do not fit: which calls to keep, and the table as it was before the others were merged.
import type { CallTree } from "@profpipe/core";
import { clip } from "./columns.js";
import type { ExactTable } from "./format.js";
import type { PartWeights } from "./weights.js";

/** A long chain would use up the room of everything beside it. */
const MOST_DEPTH = 1000;

/** Gives the marks of the so many widest nodes. Every metric counts alike. */
export function createPicker(
  tree: CallTree,
  parts: readonly PartWeights[],
): (count: number) => Uint8Array {
  const { parents, ends } = tree;
  const measures = parts.flatMap(({ values }) => values);
  const sizes = measures.map(
    (measure) => ends.reduce((sum, _, entry) => sum + Math.abs(measure(entry)), 0) || 1,
  );
  const widths = tree.totalWeights((entry) =>
    measures.reduce((sum, measure, i) => sum + Math.abs(measure(entry)) / sizes[i], 0),
  );
  tree.depths().forEach((depth, node) => depth > MOST_DEPTH && (widths[node] = -1));
  const ascending = widths.toSorted();

  return (count) => {
    const least = Math.max(0, ascending.at(-count) ?? 0);
    let ties = count - (ascending.length - 1 - ascending.lastIndexOf(least));
    const kept = new Uint8Array(parents.length);
    kept[0] = 1;
    for (let node = 1; node < kept.length; node++) {
      const isWide =
        widths[node] > least || (widths[node] === least && kept[parents[node]] && ties-- > 0);
      kept[node] = isWide ? kept[parents[node]] : 0;
    }
    return kept;
  };
}

/** Gives, by metric, the so many rows that are at the top when the table is sorted by any figure. */
export function createTables(
  tree: CallTree,
  parts: readonly PartWeights[],
): (count: number) => ExactTable[] {
  const tables = parts[0].values.map((_, metric) => {
    const columns = parts.toReversed().flatMap(({ values }) => {
      const { self, total } = tree.weighRows(values[metric]);
      return [self, total];
    });
    const changes = columns.slice(2).map((old, i) => old.map((was, row) => columns[i][row] - was));
    const present = [...columns[0].keys()].filter((row) =>
      columns.some((column) => column[row] !== 0),
    );
    const rankings = [...changes, ...columns].map((figures) =>
      present.toSorted((a, b) => Math.abs(figures[b]) - Math.abs(figures[a])),
    );
    const ranked = new Set(present.flatMap((_, rank) => rankings.map((ranking) => ranking[rank])));
    return { columns, ranked: [...ranked] };
  });

  return (count) =>
    tables.map(({ columns, ranked }) => ({
      rows: ranked.slice(0, count / tables.length).map((row) => {
        const { name, file = "", line, column } = tree.placeOfRow(row);
        return [
          { name: clip(name), file: clip(file), line, column },
          ...columns.map((figures) => figures[row]),
        ];
      }),
      omitted: Math.max(0, ranked.length - Math.trunc(count / tables.length)),
    }));
}
