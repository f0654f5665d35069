import { Column, type Heap } from "@profpipe/core";
import { Analysis } from "./analysis.js";
import { ROOT, UNREACHABLE } from "./graph/forest.js";
import { edgesTo, holderOf } from "./graph/holders.js";

/** A strong reference from one object to another. */
export interface HeapReference {
  readonly holder: number;
  /** Its index in `heap.edges`, which has its kind, its name and its target. */
  readonly edge: number;
}

/**
 * What keeps a heap's objects alive. An object is its index in the heap, as in an event's `index`;
 * any other number is a `RangeError`.
 */
export interface HeapAnalysis {
  /** True when strong references lead to the object from a root. */
  isReachable(object: number): boolean;
  /** The bytes that would be freed with the object, its own included; 0 if it is unreachable. */
  retainedSize(object: number): number;
  /** The nearest object that every path to this one passes through, if there is one. */
  dominator(object: number): number | undefined;
  /**
   * The objects whose dominator this is, by retained size, largest first. Without an object, the
   * reachable ones that have no dominator.
   */
  dominated(object?: number): Uint32Array;
  /**
   * A shortest path from a root: the references in order, so that the first holder is the root.
   * Empty for a root, and for an unreachable object.
   */
  pathFromRoot(object: number): HeapReference[];
  /** That path as reports spell it, such as `game.players[*].bag`, or `(unreachable)`. */
  pathText(object: number): string;
  /** Every strong reference to the object from a reachable one, nearest a root first. */
  holders(object: number): HeapReference[];
}

/**
 * The analysis that `retained`, `why`, `leaks` and `ownership` share. Dominators, sizes and paths
 * are each computed on first use, and kept for as long as the heap is.
 *
 * @example
 * ```ts
 * const { heap } = await firstValueFrom(read("app.heapsnapshot", v8HeapSnapshot()));
 * const analysis = analysisOf(heap);
 * const [largest] = analysis.dominated();
 * console.log(analysis.retainedSize(largest), analysis.pathText(largest));
 * ```
 */
export function analysisOf(heap: Heap): HeapAnalysis {
  const analysis = Analysis.of(heap);

  function checked(object: number): number {
    if (Number.isInteger(object) && object >= 0 && object < heap.count) return object;
    throw new RangeError(`${object} is no object of this heap`);
  }

  return {
    isReachable: (object) => analysis.shortest.parent[checked(object)] !== UNREACHABLE,
    retainedSize: (object) =>
      analysis.dominators.parent[checked(object)] === UNREACHABLE
        ? 0
        : analysis.retention.bytes[object],
    dominator(object) {
      const dominator = analysis.dominators.parent[checked(object)];
      return dominator > ROOT ? dominator : undefined;
    },
    dominated: (object) => dominatedBy(analysis, object === undefined ? ROOT : checked(object)),
    pathFromRoot(object) {
      const { parent, via } = analysis.shortest;
      const path: HeapReference[] = [];
      for (let at = checked(object); parent[at] > ROOT; at = parent[at]) {
        path.push({ holder: parent[at], edge: via[at] });
      }
      return path.reverse();
    },
    pathText: (object) => analysis.pathText(checked(object)),
    holders: (object) =>
      Array.from(edgesTo(analysis.holders, checked(object)), (edge) => ({
        holder: holderOf(heap.edges, edge),
        edge,
      })),
  };
}

function dominatedBy({ dominators, retention, preorder }: Analysis, object: number): Uint32Array {
  const { bytes, count } = retention;
  const { order, position } = preorder;
  const found = new Column(Uint32Array);
  // Each is followed by all that it dominates, and then comes its next sibling.
  let at = object === ROOT ? 0 : position[object] + 1;
  for (; at < order.length && dominators.parent[order[at]] === object; at += count[order[at]]) {
    found.push(order[at]);
  }
  return found.view().sort((a, b) => bytes[b] - bytes[a] || a - b);
}
