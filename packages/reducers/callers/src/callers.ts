import {
  CallTree,
  collectStacks,
  type Field,
  groupingOf,
  NONE,
  type Place,
  type Reducer,
  type ReducerOptions,
  sortReport,
  type Stacks,
  type Table,
  type Unit,
  weigh,
} from "@profpipe/core";
import { exactCallsOf, functionPicker } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";

export interface CallersOptions extends ReducerOptions {
  readonly metric?: string;
}

export interface CallerRow extends Place {
  readonly role: "caller" | "callee";
  /** The weight of the stacks that have this call. */
  readonly total: number;
  /** `total` as a share of the matching functions' total. */
  readonly share: number;
}

interface Weights {
  readonly self: number;
  readonly total: number;
}

export interface CallersTable extends Table<CallerRow> {
  readonly metric: string;
  readonly unit: Unit;
  /** The weight of all events. */
  readonly total: number;
  /** The matching functions together. A stack that has several counts once. */
  readonly matched: Weights;
  /** Each of them, largest total first. */
  readonly functions: readonly (Place & Weights)[];
}

/**
 * Who calls the functions that match, and what they call: callers first, each role by weight. A
 * stack counts once for a row, however often it has the call, and no function is its own caller.
 * `pattern` is tried on names or, if none matches, on files. If nothing matches, that is an error.
 *
 * @example
 * ```ts
 * samples.pipe(callers(/^parse$/));
 * ```
 */
export function callers(
  pattern: RegExp | string,
  { metric, from }: CallersOptions = {},
): Reducer<CallersTable> {
  const pick = functionPicker("callers", pattern);
  return pipe(
    collectStacks({ metric, from, labels: [] }),
    map((stacks) => tableOf(stacks, pick)),
  );
}

/** {@link callers}, for stacks that are gathered already. */
export function callersIn(stacks: Stacks, pattern: RegExp | string): CallersTable {
  return tableOf(stacks, functionPicker("callers", pattern));
}

function tableOf(stacks: Stacks, pick: ReturnType<typeof functionPicker>): CallersTable {
  const weighed = weigh(stacks);
  const { entries, unit } = weighed;
  const weightOf = (entry: number): number => weighed.weightOf(entries[entry]);
  const tree = new CallTree(entries, groupingOf("function"));
  const all = Array.from({ length: tree.rowCount }, (_, row) => row);
  const matches = pick(all.map((row) => tree.frameOfRow(row)?.func ?? NO_FUNCTION));
  const own = tree.weighRows(weightOf);
  const exact = exactCallsOf(weighed);
  exact?.correct(tree, "function", own.total);
  const functions = all
    .filter((row) => matches[row])
    .map((row) => ({ ...tree.placeOfRow(row), self: own.self[row], total: own.total[row] }))
    .sort((a, b) => Math.abs(b.total) - Math.abs(a.total));

  const inferred = weighCalls(tree, matches, tree.totalWeights(weightOf));
  // The calls of one function cannot overlap, so they are known even in a cycle.
  const isOne = exact && functions.every(({ name }) => name === functions[0].name);
  const total = isOne ? functions[0].total : inferred.total;
  const stated = isOne ? sumCalls(exact.callsIn(tree), matches) : [];
  // Its inlined code has a row of the same name, which it does not call.
  const others = [...inferred.calls].filter(([call]) => !isOne || !matches[call >>> 1]);
  const calls = new Map([...others, ...stated]);
  const rows = [...calls].map(([call, weight]): CallerRow => ({
    role: call % 2 === CALLER ? "caller" : "callee",
    ...tree.placeOfRow(call >>> 1),
    total: weight,
    share: total === 0 ? 0 : weight / total,
  }));
  const columns: Field[] = [
    { key: "role", title: "role" },
    { key: "total", title: "total", unit },
    { key: "share", title: "share", unit: "ratio" },
    { key: "name", title: "function" },
  ];
  const matched = { self: functions.reduce((sum, { self }) => sum + self, 0), total };
  const table = { kind: "table", ...weighed.head, matched, functions, columns, rows } as const;
  const byWeight = sortReport(table, { by: ["total", "location"], absolute: true });
  return sortReport(byWeight, { by: "role", order: "descending" });
}

const NO_FUNCTION = { name: NONE, file: "", line: 0, column: 0 };
const [CALLER, CALLEE] = [0, 1];

/** In the form of {@link weighCalls}. */
function sumCalls(
  all: readonly { caller: number; callee: number; weight: number }[],
  matches: readonly boolean[],
): Map<number, number> {
  const calls = new Map<number, number>();
  for (const { caller, callee, weight } of all) {
    const add = (call: number): unknown => calls.set(call, (calls.get(call) ?? 0) + weight);
    if (matches[callee] && caller !== callee) add(2 * caller + CALLER);
    if (matches[caller] && caller !== callee) add(2 * callee + CALLEE);
  }
  return calls;
}

/**
 * The weight of each call, under twice the other function's row plus its role, and the weight under
 * any match. Only the outermost of each counts on a path, which is what makes recursion come out right.
 */
function weighCalls(
  tree: CallTree,
  matches: readonly boolean[],
  totals: Float64Array,
): { calls: Map<number, number>; total: number } {
  const { parents, rows } = tree;
  const anyMatch = 2 * tree.rowCount;
  const calls = new Map<number, number>();
  const onPath = new Int32Array(anyMatch + 1);
  function count(call: number, node: number, step: number): void {
    if (onPath[call] === 0) calls.set(call, (calls.get(call) ?? 0) + totals[node]);
    onPath[call] += step;
  }
  function visit(node: number, step: number): void {
    if (node === 0) return;
    const [outer, inner] = [rows[parents[node]], rows[node]];
    if (matches[inner]) count(anyMatch, node, step);
    if (outer < 0 || outer === inner) return;
    if (matches[inner]) count(2 * outer + CALLER, node, step);
    if (matches[outer]) count(2 * inner + CALLEE, node, step);
  }
  tree.walk(
    (node) => visit(node, 1),
    (node) => visit(node, -1),
  );
  const total = calls.get(anyMatch) ?? 0;
  calls.delete(anyMatch);
  return { calls, total };
}
