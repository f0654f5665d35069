import {
  createReducer,
  type Field,
  type Heap,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { UNREACHABLE } from "../graph/forest.js";
import { findRetention, type Retention, tallyBy } from "../graph/retention.js";
import { factsOf, type ObjectFacts } from "../objects.js";
import { groupPaths } from "../paths/groups.js";
import { PathIndex } from "../paths/path-index.js";
import { pathText } from "../paths/step.js";
import { provenance, Selection } from "../selection.js";
import { otherHolders, stepByStep } from "./one-object.js";
import { findTargets, type Targets } from "./targets.js";

export interface WhyOptions extends Targets, ReducerOptions {
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Adds the start of each string's contents, which may be private. */
  readonly showStrings?: boolean;
}

/** Objects with like paths. `id` and `name` are those of the one that retains the most. */
export interface WhyRow extends ObjectFacts {
  /** A shortest strong path from a root, or `(unreachable)`. */
  readonly path: string;
  readonly count: number;
  /** Their shallow size, in bytes. */
  readonly self: number;
  /** The bytes that they retain, each counted once. */
  readonly retained: number;
}

export interface WhyTable extends Table<WhyRow> {
  /** How many objects matched. */
  readonly count: number;
}

const COLUMNS: readonly Field[] = [
  { key: "count", title: "count", unit: "count" },
  { key: "retained", title: "retained", unit: "bytes" },
  { key: "name", title: "object" },
  { key: "id", title: "id of one" },
  { key: "path", title: "path" },
];

/**
 * Why objects are alive: their shortest strong paths from a root, like paths together. It asks
 * about the objects that reach it and match the options. For a single object, `related` has the
 * path step by step, and the other holders.
 *
 * @example
 * ```ts
 * read("app.heapsnapshot", v8HeapSnapshot()).pipe(why({ class: "Visitor" }));
 * ```
 */
export function why(options: WhyOptions = {}): Reducer<WhyTable> {
  return createReducer(() => {
    const selection: Selection = new Selection();
    return { add: (event) => selection.add(event), report: () => explain(selection, options) };
  });
}

function explain(selection: Selection, options: WhyOptions): WhyTable {
  const { heap } = selection;
  const { limit = Infinity, showStrings } = options;
  const targets = findTargets(selection, options);
  const retention = findRetention(heap);
  const paths = new PathIndex(heap);
  const alive = targets.filter((object) => paths.shortest.parent[object] !== UNREACHABLE);
  const dead = targets.filter((object) => paths.shortest.parent[object] === UNREACHABLE);

  const all = rowsByPath(heap, paths, retention, alive, showStrings);
  if (dead.length > 0) {
    const self = dead.reduce((sum, object) => sum + heap.bytes[object], 0);
    const facts = factsOf(heap, dead[0], showStrings);
    all.push({ ...facts, path: "(unreachable)", count: dead.length, self, retained: 0 });
  }
  const rows = all.slice(0, limit);
  const details = targets.length === 1 && alive.length === 1 ? [stepByStep, otherHolders] : [];
  const related = details
    .map((detail) => detail(heap, paths, retention, alive[0]))
    .filter((table) => table.rows.length > 0);
  const hasText = rows.some(({ text }) => text !== undefined);
  return {
    kind: "table",
    ...provenance([selection.origin], options),
    count: targets.length,
    summary: [{ key: "count", title: "objects", unit: "count" }],
    columns: hasText ? [...COLUMNS, { key: "text", title: "text" }] : COLUMNS,
    rows,
    ...(all.length > rows.length && { omitted: all.length - rows.length }),
    ...(related.length > 0 && { related }),
  };
}

function rowsByPath(
  heap: Heap,
  paths: PathIndex,
  retention: Retention,
  objects: Int32Array,
  showStrings: boolean | undefined,
): WhyRow[] {
  const groups = groupPaths(heap, paths, { leadingTo: objects });
  // Paths that differ only in plumbing read the same, and share the row of the first.
  const firstWithText = new Map<string, number>();
  const rowOf = groups.all.map(({ index, spelling, step }) => {
    const text = `${step.class}\n${pathText(spelling, step)}`;
    if (!firstWithText.has(text)) firstWithText.set(text, index);
    return firstWithText.get(text) ?? index;
  });
  const groupOf = new Int32Array(heap.count).fill(-1);
  for (const object of objects) groupOf[object] = rowOf[groups.groupOf[object]];
  const tallies = tallyBy(heap, retention, (object) => groupOf[object]);
  const rows = [...tallies].map(([index, { count, self, retained, largest }]) => {
    const { spelling, step } = groups.all[index];
    // One object keeps the keys that its group has lost.
    const path = count === 1 ? paths.text(paths.pathTo(largest)) : pathText(spelling, step);
    return { ...factsOf(heap, largest, showStrings), path, count, self, retained };
  });
  return rows.sort((a, b) => b.retained - a.retained || b.count - a.count);
}
