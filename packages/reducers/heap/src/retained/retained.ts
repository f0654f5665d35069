import {
  createReducer,
  type Field,
  formatValue,
  groupingOf,
  type HeapObject,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { factsOfDump } from "../dump-facts.js";
import { ROOT, UNREACHABLE } from "../graph/forest.js";
import type { Amount } from "../graph/retention.js";
import { notListed } from "../objects.js";
import { provenance, Selection } from "../selection.js";
import { explained } from "../why/one-object.js";
import { rowsByHolder } from "./by-holder.js";
import { LabelKeys } from "./by-label.js";
import { rowsByObject } from "./by-object.js";
import { withInstances } from "./instances.js";
import type { RetainedRow, Rows } from "./rows.js";

export interface RetainedOptions extends ReducerOptions {
  /**
   * What makes a row: each `object`, the default; each `holder`, which gives rows that do not
   * overlap and puts the container at fault first; or `type`, `class` or labels.
   */
  readonly by?: "object" | "holder" | (string & {}) | readonly string[];
  /** Keeps the first so many rows, and spares the work for the rest. */
  readonly limit?: number;
  /** Adds the start of each string's contents, which may be private. */
  readonly showStrings?: boolean;
  /** Whether the runtime's own objects get rows. By default they do, except by holder. */
  readonly internal?: boolean;
  /** Lists only the objects whose immediate dominator has this id or, for `roots`, that have none. */
  readonly under?: string;
  /** Lists only the object with this id, and its nearest 30 dominators. */
  readonly above?: string;
  /** Gives each row its `why` and, by class, its `instances`, for a reader who will not have the heap at hand. */
  readonly explain?: boolean;
}

export interface RetainedTable extends Table<RetainedRow> {
  /** These two cover the whole heap, whatever was filtered. */
  readonly reachable: Amount;
  readonly unreachable: Amount;
  /** The process's resident bytes, if the dump states them. */
  readonly resident?: number;
}

/** A linked list is as deep as it is long. */
const MOST_ABOVE = 31;

const SUMMARY: readonly Field[] = [
  { key: "reachable.bytes", title: "reachable", unit: "bytes" },
  { key: "reachable.count", title: "objects", unit: "count" },
  { key: "unreachable.bytes", title: "unreachable", unit: "bytes" },
];

/**
 * What keeps the most memory alive in one heap, by dominators over its strong edges. A filter
 * upstream selects rows and changes no size.
 *
 * @example
 * ```ts
 * read("heap.json", luauHeap()).pipe(retained({ by: "holder", limit: 10 }));
 * ```
 */
export function retained(options: RetainedOptions = {}): Reducer<RetainedTable> {
  const { by = "object", limit = Infinity, showStrings = false, under, above, explain } = options;
  const keys = [by].flat();
  const view = viewOf(keys);
  if ((under ?? above) !== undefined && view !== "object") {
    throw new ProfpipeError(
      "usage",
      "what is under or above an object can be listed only by object",
    );
  }
  const { internal = view !== "holder" } = options;
  const leavesOut = ({ heap, index }: HeapObject): boolean =>
    !internal && view !== "holder" && heap.shapes[heap.shapeOf[index]].internal === true;
  return createReducer((from) => {
    const selection: Selection = new Selection();
    const labelKeys = new LabelKeys(keys);
    let leftOut = 0;
    function findRows(): Rows {
      if (under !== undefined) keepDominated(selection, under);
      if (above !== undefined) keepDominators(selection, above);
      if (view === "label") return labelKeys.rows(selection, limit);
      const rowsBy = view === "object" ? rowsByObject : rowsByHolder;
      return rowsBy(selection, { limit, showStrings, internal });
    }
    function explainAll(rows: readonly RetainedRow[]): RetainedRow[] {
      const all = rows.map((row) => explained(selection.heap, row, showStrings));
      return keys.join() === "class" ? withInstances(selection, all, showStrings) : all;
    }
    return {
      add(event) {
        selection.add(event);
        if (leavesOut(event)) {
          selection.remove(event);
          leftOut += event.bytes;
        } else if (view === "label") labelKeys.add(event);
      },
      report() {
        const { rows, available, machinery = leftOut } = findRows();
        const { amounts } = Analysis.of(selection.heap);
        const columns = columnsOf(view, keys, amounts.reachable.bytes);
        if (rows.some((row) => row.text !== undefined))
          columns.push({ key: "text", title: "text" });
        const resident = selection.origin && factsOfDump(selection.origin).resident;
        const notes = [
          ...(resident ? [aboutResident(amounts.reachable.bytes, resident)] : []),
          ...(machinery > 0 ? [notListed(machinery, options.spell)] : []),
        ];
        return {
          kind: "table",
          ...provenance([selection.origin], { from }),
          ...amounts,
          summary: SUMMARY,
          ...(resident !== undefined && { resident }),
          ...(notes.length > 0 && { notes }),
          columns,
          rows: explain ? explainAll(rows) : rows,
          ...(available > rows.length && { omitted: available - rows.length }),
        };
      },
    };
  }, options);
}

function aboutResident(reachable: number, resident: number): string {
  // Bytes that were never written to are not resident.
  const seen = Math.min(reachable, resident);
  const [whole, rest] = [resident, resident - seen].map((each) => formatValue(each, "bytes"));
  const share = formatValue(seen / resident, "ratio");
  return `The objects explain ${share} of the ${whole} that were resident. The other ${rest} is the runtime itself, native memory and free space.`;
}

type View = "object" | "holder" | "label";

function viewOf(keys: readonly string[]): View {
  const view = keys.find((key) => key === "object" || key === "holder");
  if (view && keys.length === 1) return view;
  if (!view && keys.length > 0 && groupingOf(keys).frames === undefined) return "label";
  throw new ProfpipeError("usage", `retained sizes cannot be grouped by "${keys.join(",")}"`, {
    hint: "Choose holder, object, or any of type, class and the heap's labels.",
  });
}

function objectWith(id: string, { heap, origin }: Selection): number {
  const object = Analysis.of(heap).ids.find(id).at(0);
  if (object !== undefined) return object;
  const hint = 'Give "roots", or an id that retained lists for this dump.';
  throw new ProfpipeError("usage", `no object has the id "${id}"`, {
    source: origin?.source,
    hint,
  });
}

function keepDominated(selection: Selection, id: string): void {
  const { heap, marks } = selection;
  const dominator = id === "roots" ? ROOT : objectWith(id, selection);
  const { parent } = Analysis.of(heap).dominators;
  for (let object = 0; object < heap.count; object++) {
    if (parent[object] !== dominator) marks[object] = 0;
  }
}

function keepDominators(selection: Selection, id: string): void {
  const { heap, marks } = selection;
  const { parent } = Analysis.of(heap).dominators;
  const chain: number[] = [];
  for (let at = objectWith(id, selection); at !== ROOT && at !== UNREACHABLE; at = parent[at])
    if (marks[at]) chain.push(at);
  marks.fill(0);
  for (const object of chain.slice(0, MOST_ABOVE)) marks[object] = 1;
}

function columnsOf(view: View, keys: readonly string[], shareOf: number): Field[] {
  const size: Field = { key: "retained", title: "retained", unit: "bytes", shareOf };
  const self: Field = { key: "self", title: "self", unit: "bytes" };
  const id: Field = { key: "id", title: "id" };
  const path: Field = { key: "path", title: "path" };
  switch (view) {
    case "object":
      return [size, self, id, { key: "name", title: "object" }, path];
    case "holder":
      return [
        { ...size, key: "holds", title: "holds" },
        { key: "contents", title: "mostly" },
        id,
        path,
      ];
    case "label":
      return [
        size,
        self,
        { key: "count", title: "count", unit: "count" },
        { key: "name", title: keys.join(", ") },
        { key: "path", title: "path of the largest" },
      ];
  }
}
