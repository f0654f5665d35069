import type { Heap, HeapEdges } from "@profpipe/core";
import type { Forest } from "./forest.js";

/** The strong edges of reachable objects, grouped by target as a heap groups them by holder. */
export interface Holders {
  readonly first: Uint32Array;
  readonly edges: Uint32Array;
}

/** The edges to each object come in the order that their holders have in `reachable`. */
export function findHolders({ count, edges: all }: Heap, reachable: Forest): Holders {
  const { targets } = all;
  const { order } = reachable;
  // A counting sort, filled from the back.
  const first = new Uint32Array(count + 1);
  for (let at = 0; at < order.length; at++) {
    for (let edge = all.first[order[at]], end = all.first[order[at] + 1]; edge < end; edge++) {
      if (!all.isWeak(edge)) first[targets[edge]]++;
    }
  }
  for (let object = 0; object < count; object++) first[object + 1] += first[object];
  const edges = new Uint32Array(first[count]);
  for (let at = order.length - 1; at >= 0; at--) {
    for (let edge = all.first[order[at] + 1], start = all.first[order[at]]; edge-- > start;) {
      if (!all.isWeak(edge)) edges[--first[targets[edge]]] = edge;
    }
  }
  return { first, edges };
}

export function edgesTo({ first, edges }: Holders, object: number): Uint32Array {
  return edges.subarray(first[object], first[object + 1]);
}

/** The object that an edge starts from. */
export function holderOf({ first }: HeapEdges, edge: number): number {
  let low = 0;
  for (let high = first.length - 2; low < high;) {
    const middle = (low + high) >>> 1;
    if (first[middle + 1] > edge) high = middle;
    else low = middle + 1;
  }
  return low;
}
