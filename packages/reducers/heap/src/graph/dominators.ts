import type { Heap } from "@profpipe/core";
import { SpanningTree } from "./depth-first.js";
import { type Forest, ROOT, UNREACHABLE } from "./forest.js";

/**
 * The dominator tree over the strong edges: an object's parent is the nearest one that every path
 * to it passes through. This is the simple version, O(E log V), of Lengauer and Tarjan's "A Fast
 * Algorithm for Finding Dominators in a Flowgraph" (1979).
 */
export function findDominators(heap: Heap): Forest {
  const tree = new SpanningTree(heap);
  const { size, objectOf } = tree;
  const dominator = immediateDominators(tree);

  const parent = tree.vertexOf.fill(UNREACHABLE);
  for (let vertex = 1; vertex < size; vertex++) {
    parent[objectOf[vertex]] = dominator[vertex] === 0 ? ROOT : objectOf[dominator[vertex]];
  }
  return { order: objectOf.subarray(1, size), parent };
}

function immediateDominators(tree: SpanningTree): Int32Array {
  const { size, parent: ancestor, least: semi, firstLater, later, nextEdge: label } = tree;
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
    for (let at = firstLater[turn]; at !== 0 && least !== 0; at = later[at + 1]) {
      least = Math.min(least, semi[evaluate(later[at], turn)]);
    }
    semi[turn] = least;
    label[turn] = turn;
    // Most vertices are semidominated by their parent, which then dominates them too.
    const isSettled = least === 0 || least === ancestor[turn];
    dominator[turn] = isSettled ? least : dominator[least];
    if (!isSettled) dominator[least] = turn;
  }
  for (let vertex = 1; vertex < size; vertex++) {
    if (dominator[vertex] !== semi[vertex]) dominator[vertex] = dominator[dominator[vertex]];
  }
  return dominator;
}
