import {
  createReducer,
  type Field,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { factsOf } from "../objects.js";
import { provenance, Selection } from "../selection.js";
import { allocationTables, type SiteOptions } from "../sites/allocated-at.js";
import { tallyPaths, type WhyRow } from "./like-paths.js";
import { detailsOf } from "./one-object.js";
import { findTargets, type Targets } from "./targets.js";

export interface WhyOptions extends Targets, ReducerOptions, SiteOptions {
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Adds the start of each string's contents, which may be private. */
  readonly showStrings?: boolean;
  /** For a single object, also lists what it refers to. */
  readonly references?: boolean;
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
 * path step by step, and the other holders with like paths together. It also has where the objects
 * were allocated, if the heap tells.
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

  const paths = tallyPaths(analysis, alive);
  const rows = paths.slice(0, limit).map(({ row }) => row(showStrings));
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
  const omitted = paths.length + Math.min(dead.length, 1) - rows.length;
  const related =
    count === 1 && alive.length === 1
      ? detailsOf(analysis, alive[0], options)
      : allocationTables(heap, alive, selection.origin, options);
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
