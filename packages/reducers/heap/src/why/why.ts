import {
  createReducer,
  type Field,
  type Heap,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { tallyBy } from "../graph/retention.js";
import { factsOf, type ObjectFacts } from "../objects.js";
import { groupPaths } from "../paths/groups.js";
import { pathText } from "../paths/step.js";
import { provenance, Selection } from "../selection.js";
import { detailsOf } from "./one-object.js";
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
  return createReducer((from) => {
    const selection: Selection = new Selection();
    return {
      add: (event) => selection.add(event),
      report: () => explain(selection, { ...options, from }),
    };
  }, options);
}

function explain(selection: Selection, options: WhyOptions): WhyTable {
  const { heap } = selection;
  const { limit = Infinity, showStrings } = options;
  const { alive, dead } = findTargets(selection, options);
  const count = alive.length + dead.length;
  const analysis = Analysis.of(heap);

  const { rows, available } = rowsByPath(analysis, alive, options);
  if (dead.length > 0 && rows.length < limit) {
    const self = dead.reduce((sum, object) => sum + heap.bytes[object], 0);
    const facts = factsOf(heap, dead[0], showStrings);
    rows.push({
      ...facts,
      path: analysis.pathText(dead[0]),
      count: dead.length,
      self,
      retained: 0,
    });
  }
  const omitted = available + Math.min(dead.length, 1) - rows.length;
  const related = count === 1 && alive.length === 1 ? detailsOf(analysis, alive[0]) : [];
  const hasText = rows.some(({ text }) => text !== undefined);
  return {
    kind: "table",
    ...provenance([selection.origin], options),
    count,
    summary: [{ key: "count", title: "objects", unit: "count" }],
    columns: hasText ? [...COLUMNS, { key: "text", title: "text" }] : COLUMNS,
    rows,
    ...(omitted > 0 && { omitted }),
    ...(related.length > 0 && { related }),
  };
}

function rowsByPath(
  analysis: Analysis,
  objects: Int32Array,
  { limit, showStrings }: WhyOptions,
): { rows: WhyRow[]; available: number } {
  const { heap } = analysis;
  const groups = groupPaths(analysis.pathTree, objects);
  // Paths that differ only in plumbing read the same, and share the row of the first.
  const firstWithText = new Map<string, number>();
  const rowOf = groups.all.map(({ index, spelling, step }) => {
    const text = `${step.class}\n${pathText(spelling, step)}`;
    if (!firstWithText.has(text)) firstWithText.set(text, index);
    return firstWithText.get(text) ?? index;
  });
  const { pathOf } = analysis.paths;
  const keyOf = keysOf(heap, objects, (object) => rowOf[groups.groupOfPath[pathOf[object]]]);
  const tallies = tallyBy(analysis, keyOf, rowOf.length);
  tallies.sort((a, b) => b.retained - a.retained || b.count - a.count);
  const rows = tallies.slice(0, limit).map(({ key, count, self, retained, largest }) => {
    const { spelling, step } = groups.all[key];
    // One object keeps the keys that its group has lost.
    const path = count === 1 ? analysis.pathText(largest) : pathText(spelling, step);
    return { ...factsOf(heap, largest, showStrings), path, count, self, retained };
  });
  return { rows, available: tallies.length };
}

/** By object: its row, or -1 if it is not among `objects`. */
function keysOf(heap: Heap, objects: Int32Array, rowOf: (object: number) => number): Int32Array {
  const keyOf = new Int32Array(heap.count).fill(-1);
  for (let at = 0; at < objects.length; at++) keyOf[objects[at]] = rowOf(objects[at]);
  return keyOf;
}
