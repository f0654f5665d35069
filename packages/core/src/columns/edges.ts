import { type EdgeColumns, viewEdges, WEAK } from "../heap/edge-builder.js";
import type { HeapEdges } from "../heap/heap.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";
import { textAt, type TextColumn, textColumnOf } from "./texts.js";

export interface NamedEdgeColumns extends EdgeColumns {
  /** What `names` has the indices of. */
  readonly texts: TextColumn;
}

/** @param shown - The same edges without private keys. It is slower, and is asked once for each name. */
export function edgeColumnsOf(edges: HeapEdges, shown: HeapEdges): NamedEdgeColumns {
  const { count, first, targets } = edges;
  const [flags, names] = [new Uint8Array(count), new Uint32Array(count)];
  const distinct = new PairIndex();
  const [kinds, textOf] = [new Column(Uint8Array), new Column(Uint32Array)];
  const texts: string[] = [];
  /** All the keys that were left out are one name. */
  let hidden: number | undefined;
  for (let edge = 0; edge < count; edge++) {
    const kind = edges.kind(edge);
    const name = distinct.intern(edges.nameKey(edge), kind);
    if (name === kinds.length) {
      kinds.push(shown.kind(edge));
      const add = (): number => texts.push(shown.name(edge)) - 1;
      textOf.push(kinds.data[name] === kind ? add() : (hidden ??= add()));
    }
    flags[edge] = kinds.data[name] | (edges.isWeak(edge) ? WEAK : 0);
    names[edge] = textOf.data[name];
  }
  return { first, targets, flags, names, texts: textColumnOf(texts) };
}

export function edgesFrom(columns: NamedEdgeColumns): HeapEdges {
  return viewEdges(columns, [], (_, name) => textAt(columns.texts, name));
}
