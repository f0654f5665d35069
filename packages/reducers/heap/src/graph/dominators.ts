import type { Heap } from "@profpipe/core";
import { searchDepthFirst, type SpanningTree } from "./depth-first.js";
import { type Forest, ROOT, UNREACHABLE } from "./forest.js";

/**
 * The dominator tree over the strong edges: an object's parent is the nearest one that every path
 * to it passes through. This is the simple version, O(E log V), of Lengauer and Tarjan's "A Fast
 * Algorithm for Finding Dominators in a Flowgraph" (1979).
 */
export function findDominators(heap: Heap): Forest {
  const scratch = new Uint32Array(heap.count + 2);
  const tree = searchDepthFirst(heap, scratch);
  const { size, objectOf } = tree;
  const dominator = immediateDominators(tree, findPredecessors(heap, tree, scratch.fill(0)));

  const parent = tree.vertexOf.fill(UNREACHABLE);
  for (let vertex = 1; vertex < size; vertex++) {
    parent[objectOf[vertex]] = dominator[vertex] === 0 ? ROOT : objectOf[dominator[vertex]];
  }
  return { order: objectOf.subarray(1, size), parent };
}

/** Of the earlier predecessors only the least matters, so only the later ones are listed. */
interface Predecessors {
  readonly least: Int32Array;
  /** Vertex `v` has `later[first[v]]` up to, but not including, `later[first[v + 1]]`. */
  readonly first: Uint32Array;
  readonly later: Int32Array;
}

function findPredecessors(heap: Heap, tree: SpanningTree, first: Uint32Array): Predecessors {
  const { size, firstFallback, vertexOf } = tree;
  const { edges } = heap;
  const { first: firstEdge, targets } = edges;

  function forEachEdge(visit: (from: number, to: number) => void): void {
    for (let object = 0; object < heap.count; object++) {
      const from = vertexOf[object];
      if (from === 0) continue;
      // What a fallback root reaches has no say in who owns the rest.
      const lowest = from < firstFallback ? 1 : firstFallback;
      for (let edge = firstEdge[object], end = firstEdge[object + 1]; edge < end; edge++) {
        const to = vertexOf[targets[edge]];
        if (to >= lowest && !edges.isWeak(edge)) visit(from, to);
      }
    }
  }

  const least = tree.parent.slice(0, size);
  for (const { index, fallback } of heap.roots) {
    if (!fallback || vertexOf[index] >= firstFallback) least[vertexOf[index]] = 0;
  }
  forEachEdge((from, to) => {
    if (from > to) first[to]++;
    else if (from < least[to]) least[to] = from;
  });
  for (let vertex = 1; vertex <= size; vertex++) first[vertex] += first[vertex - 1];
  const later = new Int32Array(first[size]);
  forEachEdge((from, to) => {
    if (from > to) later[--first[to]] = from;
  });
  return { least, first, later };
}

function immediateDominators(tree: SpanningTree, predecessors: Predecessors): Int32Array {
  const { size, parent: ancestor } = tree;
  const { least: semi, first, later } = predecessors;
  const label = new Int32Array(size);
  // Until a vertex has its turn, its slot heads the list of those that it semidominates; while it
  // waits in such a list, the slot links to the next.
  const dominator = new Int32Array(size);

  /** The vertex of least semidominator on the way up from `start`, among those after `turn`. */
  function evaluate(start: number, turn: number): number {
    // The way up is turned around to find the way back, which saves a stack.
    let below = 0;
    let vertex = start;
    while (ancestor[vertex] > turn) {
      const above = ancestor[vertex];
      ancestor[vertex] = below;
      below = vertex;
      vertex = above;
    }
    while (below !== 0) {
      const next = ancestor[below];
      if (semi[label[vertex]] < semi[label[below]]) label[below] = label[vertex];
      ancestor[below] = ancestor[vertex];
      vertex = below;
      below = next;
    }
    return label[start];
  }

  for (let turn = size - 1; turn > 0; turn--) {
    for (let waiting = dominator[turn]; waiting !== 0;) {
      const next = dominator[waiting];
      const best = evaluate(waiting, turn);
      dominator[waiting] = semi[best] < turn ? best : turn;
      waiting = next;
    }
    let least = semi[turn];
    for (let at = first[turn]; at < first[turn + 1] && least !== 0; at++) {
      least = Math.min(least, semi[evaluate(later[at], turn)]);
    }
    semi[turn] = least;
    label[turn] = turn;
    dominator[turn] = least === 0 ? 0 : dominator[least];
    if (least !== 0) dominator[least] = turn;
  }
  for (let vertex = 1; vertex < size; vertex++) {
    if (dominator[vertex] !== semi[vertex]) dominator[vertex] = dominator[dominator[vertex]];
  }
  return dominator;
}
