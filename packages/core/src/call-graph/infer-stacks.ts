import type { Stack, StackTable } from "../stacks/stack.js";
import { flowOf } from "./flow.js";
import type { CallGraph } from "./graph.js";

/** Shares that are at least this part of the total are in proportion. More would multiply the stacks. */
const LEAST_SHARE = 1e-4;

interface Part<Of> {
  readonly of: Of;
  weight: number;
}

/**
 * Finds stacks that give each place its own cost and, outside cycles, each call its cost. If `a` and
 * `b` call `c`, which calls `d`, the graph does not say whose `d` is. They then share it.
 */
export function inferStacks(
  graph: CallGraph,
  metric: number,
  table: StackTable,
  emit: (stack: Stack, weight: number) => void,
): void {
  const { weights, uncalled, order } = flowOf(graph, metric);
  const least = Math.max(1, LEAST_SHARE * uncalled.reduce((sum, each) => sum + each, 0));
  const arrivals = Array.from(uncalled, (weight): Part<Stack>[] => [{ of: null, weight }]);
  for (const { id, edges } of order) {
    const departures = edges.map((edge) => ({ of: edge, weight: weights[edge.id] }));
    divide(arrivals[id].splice(0), departures, least, (caller, { cost, to }, weight) => {
      let stack = table.push(caller, cost.frame);
      for (const frame of cost.inlined ?? []) stack = table.push(stack, frame);
      if (to) arrivals[to.id].push({ of: stack, weight });
      else emit(stack, weight);
    });
  }
}

/** Fills a table whose rows and columns have these sums, with few cells. It uses the weights up. */
function divide<Row, Column>(
  rows: Part<Row>[],
  columns: Part<Column>[],
  least: number,
  give: (row: Row, column: Column, weight: number) => void,
): void {
  function take(row: Part<Row>, column: Part<Column>, most: number): void {
    const weight = Math.min(most, row.weight, column.weight);
    if (weight <= 0) return;
    row.weight -= weight;
    column.weight -= weight;
    give(row.of, column.of, weight);
  }
  for (const parts of [rows, columns]) parts.sort((a, b) => b.weight - a.weight);

  const total = columns.reduce((sum, { weight }) => sum + weight, 0);
  const shares = columns.map(({ weight }) => weight / total);
  for (const row of rows.length > 1 ? rows : []) {
    const { weight } = row;
    for (let i = 0; weight * shares[i] >= least; i++)
      take(row, columns[i], Math.floor(weight * shares[i]));
  }
  for (let [row, column] = [0, 0]; row < rows.length && column < columns.length;) {
    take(rows[row], columns[column], Infinity);
    if (rows[row].weight <= 0) row++;
    else column++;
  }
}
