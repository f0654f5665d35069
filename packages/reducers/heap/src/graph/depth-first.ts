import type { Heap } from "@profpipe/core";

/**
 * A depth-first spanning tree of the strong edges, with each vertex's predecessors. Vertices are
 * numbered in preorder; vertex 0 stands for all the roots together.
 */
export class SpanningTree {
  /** The number of vertices, vertex 0 included. */
  size = 1;
  /** By object; 0 for an unreachable one. */
  readonly vertexOf: Int32Array;
  readonly objectOf: Int32Array;
  readonly parent: Int32Array;
  /** By vertex: its least predecessor. Of the earlier ones, no other matters. */
  readonly least: Int32Array;
  /** By vertex: where the list of its later predecessors begins in `later`; 0 if it has none. */
  readonly firstLater: Uint32Array;
  /** Linked lists, as pairs of a predecessor and the place of the next pair. */
  readonly later: Uint32Array;
  /** By vertex: where its search resumes. Afterwards it is free for other use. */
  readonly nextEdge: Uint32Array;
  #lastPair = 0;

  constructor(heap: Heap) {
    const most = heap.count + 1;
    this.vertexOf = new Int32Array(heap.count);
    this.objectOf = new Int32Array(most);
    this.parent = new Int32Array(most);
    this.least = new Int32Array(most);
    this.firstLater = new Uint32Array(most);
    this.nextEdge = new Uint32Array(most);
    // Room that is never written to takes no memory.
    this.later = new Uint32Array((heap.edges.count + 1) * 2);

    for (const fallback of [false, true]) {
      // Fallback roots, and what only they reach, do not count as holders of the rest.
      const lowest = this.size;
      for (const root of heap.roots) {
        if (root.fallback !== fallback) continue;
        const vertex = this.vertexOf[root.index];
        if (vertex === 0) this.#search(heap, root.index, lowest);
        else if (vertex >= lowest) this.least[vertex] = 0;
      }
    }
  }

  #search({ edges }: Heap, root: number, lowest: number): void {
    const { first, targets } = edges;
    const { vertexOf, objectOf, parent, least, firstLater, later, nextEdge } = this;
    let lastPair = this.#lastPair;
    nextEdge[this.size] = first[root];
    for (let from = this.#enter(root, 0); from !== 0;) {
      const end = first[objectOf[from] + 1];
      let edge = nextEdge[from];
      for (; edge < end; edge++) {
        if (edges.isWeak(edge)) continue;
        const to = vertexOf[targets[edge]];
        if (to === 0) break;
        if (to >= from) least[to] = Math.min(least[to], from);
        else if (to >= lowest) {
          later[(lastPair += 2)] = from;
          later[lastPair + 1] = firstLater[to];
          firstLater[to] = lastPair;
        }
      }
      if (edge === end) from = parent[from];
      else {
        nextEdge[from] = edge + 1;
        from = this.#enter(targets[edge], from);
        nextEdge[from] = first[targets[edge]];
      }
    }
    this.#lastPair = lastPair;
  }

  #enter(object: number, from: number): number {
    const vertex = this.size++;
    this.vertexOf[object] = vertex;
    this.objectOf[vertex] = object;
    this.parent[vertex] = this.least[vertex] = from;
    return vertex;
  }
}
