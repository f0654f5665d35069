// The table of a page whose calls were merged, as stacks of its own, so that the usual queries give it.
// A function with self 3 and total 10 becomes `f 3` and `f;(weight elsewhere) 7`. A last stack,
// `(weight elsewhere)`, puts the sum right, which normalizing and the search for outliers go by.
import { type CallTree, createStackTable, isIdle, type WeightedStack } from "@profpipe/core";
import { BUSY, IDLE } from "./columns.js";
import { ELSEWHERE } from "./format.js";
import type { Measure, PartWeights } from "./weights.js";

export interface TableStacks {
  readonly entries: readonly WeightedStack[];
  readonly parts: readonly PartWeights[];
  readonly omitted: number;
}

/** Gives the so many rows that are at the top when the table is sorted by any figure. */
export function createTable(
  tree: CallTree,
  entries: readonly WeightedStack[],
  parts: readonly PartWeights[],
): (count: number) => TableStacks {
  const ranked = rankRows(tree, parts);
  const idles = entries.map(isIdle);
  const states = [...new Set(idles)];

  return (count) => {
    const rows = ranked.slice(0, count);
    const table = createStackTable();
    const elsewhere = table.frame({ func: { name: ELSEWHERE } });
    const stacks = rows.flatMap((row) => {
      const frame = tree.frameOfRow(row);
      const own = frame ? table.push(null, table.frame(frame)) : null;
      return [own, table.push(own, elsewhere)];
    });
    stacks.push(table.push(null, elsewhere));

    function measureOf(measure: Measure): Measure {
      const weights = states.flatMap((state) => {
        const inState: Measure = (entry) => (idles[entry] === state ? measure(entry) : 0);
        const { self, total } = tree.weighRows(inState);
        const own = rows.flatMap((row) => [self[row], total[row] - self[row]]);
        return [...own, sumOf(self) - sumOf(own)];
      });
      return (entry) => weights[entry];
    }
    return {
      entries: states.flatMap((state) =>
        stacks.map((stack) => ({ stack, labels: state ? IDLE : BUSY, values: [], last: 0 })),
      ),
      parts: parts.map(({ side, values, variances }) => ({
        side,
        values: values.map(measureOf),
        variances: variances && measureOf(variances),
      })),
      omitted: ranked.length - rows.length,
    };
  };
}

function sumOf(values: Iterable<number>): number {
  let sum = 0;
  for (const value of values) sum += value;
  return sum;
}

/** The rows with any weight: the first by each figure and each change, then the second, and so on. */
function rankRows(tree: CallTree, parts: readonly PartWeights[]): number[] {
  const sides = [0, 1]
    .map((wanted) => parts.filter(({ side }) => side === wanted))
    .filter(({ length }) => length > 0);
  const figures = parts[0].values.flatMap((_, metric) => {
    const [first, second = []] = sides.map((runs) => {
      const { self, total } = tree.weighRows(
        (entry) => runs.reduce((sum, { values }) => sum + values[metric](entry), 0) / runs.length,
      );
      return [self, total];
    });
    const changes = second.map((now, i) => now.map((weight, row) => weight - first[i][row]));
    return [...changes, ...second, ...first];
  });
  const present = [...figures[0].keys()].filter((row) => figures.some((each) => each[row] !== 0));
  const rankings = figures.map((each) =>
    present.toSorted((a, b) => Math.abs(each[b]) - Math.abs(each[a])),
  );
  return [...new Set(present.flatMap((_, rank) => rankings.map((ranking) => ranking[rank])))];
}
