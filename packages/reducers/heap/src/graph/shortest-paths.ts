import type { Heap } from "@profpipe/core";
import { type Forest, ROOT, UNREACHABLE } from "./forest.js";

/** An object's parent is its holder on a shortest strong path from a root. */
export interface ShortestPaths extends Forest {
  /** By object: the edge from its holder or, for a root, its index in `heap.roots`. */
  readonly via: Uint32Array;
}

/** A breadth-first search. Fallback roots come last, and get only what is left. */
export function findShortestPaths(heap: Heap): ShortestPaths {
  const { edges } = heap;
  const { first, targets } = edges;
  const order = new Int32Array(heap.count);
  const parent = new Int32Array(heap.count).fill(UNREACHABLE);
  const via = new Uint32Array(heap.count);
  let found = 0;

  function reach(object: number, holder: number, edge: number): void {
    parent[object] = holder;
    via[object] = edge;
    order[found++] = object;
  }

  for (const fallback of [false, true]) {
    let next = found;
    heap.roots.forEach((root, position) => {
      const isNew = parent[root.index] === UNREACHABLE;
      if (root.fallback === fallback && isNew) reach(root.index, ROOT, position);
    });
    for (; next < found; next++) {
      const holder = order[next];
      for (let edge = first[holder], end = first[holder + 1]; edge < end; edge++) {
        const target = targets[edge];
        if (parent[target] === UNREACHABLE && !edges.isWeak(edge)) reach(target, holder, edge);
      }
    }
  }
  return { order: order.subarray(0, found), parent, via };
}
