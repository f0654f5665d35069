import type { Heap } from "@profpipe/core";

/**
 * A depth-first spanning tree of the strong edges. Vertices are numbered in preorder; vertex 0
 * stands for all the roots together.
 */
export interface SpanningTree {
  /** The number of vertices, vertex 0 included. */
  readonly size: number;
  /** The vertices from this one on are reached through fallback roots only. */
  readonly firstFallback: number;
  /** By object; 0 for an unreachable one. */
  readonly vertexOf: Int32Array;
  readonly objectOf: Int32Array;
  readonly parent: Int32Array;
}

/** `nextEdge` is scratch space for `heap.count + 1` numbers. */
export function searchDepthFirst(heap: Heap, nextEdge: Uint32Array): SpanningTree {
  const { edges } = heap;
  const { first, targets } = edges;
  const vertexOf = new Int32Array(heap.count);
  const objectOf = new Int32Array(heap.count + 1);
  const parent = new Int32Array(heap.count + 1);
  let size = 1;

  function enter(object: number, from: number): number {
    vertexOf[object] = size;
    objectOf[size] = object;
    parent[size] = from;
    nextEdge[size] = first[object];
    return size++;
  }

  function searchFrom(fallback: boolean): void {
    for (const root of heap.roots) {
      if (root.fallback !== fallback || vertexOf[root.index] !== 0) continue;
      for (let vertex = enter(root.index, 0); vertex !== 0;) {
        const end = first[objectOf[vertex] + 1];
        let edge = nextEdge[vertex];
        while (edge < end && (vertexOf[targets[edge]] !== 0 || edges.isWeak(edge))) edge++;
        nextEdge[vertex] = edge + 1;
        vertex = edge < end ? enter(targets[edge], vertex) : parent[vertex];
      }
    }
  }

  searchFrom(false);
  const firstFallback = size;
  searchFrom(true);
  return { size, firstFallback, vertexOf, objectOf, parent };
}
