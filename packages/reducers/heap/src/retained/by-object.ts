import { checkMemory } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { ROOT } from "../graph/forest.js";
import { nameOf, textOf } from "../objects.js";
import type { Selection } from "../selection.js";
import type { RetainedRow, RowOptions, Rows } from "./rows.js";

interface Candidate {
  readonly object: number;
  readonly id: string;
  readonly retained: number;
}

/** A row for each selected object that is reachable: largest first, then by id. */
export function rowsByObject({ heap, marks }: Selection, { limit, showStrings }: RowOptions): Rows {
  const analysis = Analysis.of(heap);
  const { dominators } = analysis;
  const { bytes, count } = analysis.retention;
  const best: Candidate[] = [];
  const trim = (): void => {
    best.sort((a, b) => b.retained - a.retained || compareIds(a.id, b.id));
    best.length = Math.min(best.length, limit);
  };
  let available = 0;
  let least = limit > 0 ? -Infinity : Infinity;
  for (const object of dominators.order) {
    if (!marks[object]) continue;
    available++;
    if (bytes[object] < least) continue;
    checkMemory();
    best.push({ object, id: heap.id(object), retained: bytes[object] });
    if (best.length < limit * 2 + 1024) continue;
    trim();
    least = best[limit - 1].retained;
  }
  trim();

  const listsMost = best.length > heap.count / 2;
  // Paths are found faster in the order of the heap than in the order of the rows.
  if (listsMost) void analysis.paths;
  // Many rows have the same dominator, and can share one string for its id.
  const dominatorIds = new Array<string | undefined>(listsMost ? heap.count : 0);
  const rows = best.map(({ object, id, retained }): RetainedRow => {
    const text = textOf(heap, object, showStrings);
    const dominator = dominators.parent[object];
    const row = {
      id,
      name: nameOf(heap, object),
      type: heap.shapes[heap.shapeOf[object]].type,
      self: heap.bytes[object],
      retained,
      retainedCount: count[object],
      dominator: dominator === ROOT ? null : (dominatorIds[dominator] ??= heap.id(dominator)),
      path: analysis.pathText(object),
    };
    return text === undefined ? row : { ...row, text };
  });
  return { rows, available };
}

/** The order of numbers, in whatever base they are spelled. */
function compareIds(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : Number(a > b));
}
