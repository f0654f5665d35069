import { Column, EdgeKind, type Heap } from "@profpipe/core";
import { type Forest, ROOT, UNREACHABLE } from "./forest.js";

/** An object's parent is its holder on a shortest strong path from a root. */
export interface ShortestPaths extends Forest {
  /** By object: the edge from its holder or, for a root, its index in `heap.roots`. */
  readonly via: Uint32Array;
}

/**
 * A breadth-first search. Fallback roots come last, and get only what is left.
 *
 * It prefers the program's references to the runtime's lists. Those lists sit next to the root,
 * and have whatever is interned, in a register or being compiled against at the moment, so
 * `app.users` would be `(Handle scope){Map}` in one dump and not in the next. What a list refers
 * to therefore waits until all else has been searched, unless it is a scope, which has names to
 * give. Then the lists take turns, in the order in which they were found.
 */
export function findShortestPaths(heap: Heap): ShortestPaths {
  const { shapes, shapeOf, edges } = heap;
  const isMachinery = Uint8Array.from(shapes, ({ internal }) => Number(internal === true));
  const { first, targets } = edges;
  const order = new Int32Array(heap.count);
  const parent = new Int32Array(heap.count).fill(UNREACHABLE);
  const via = new Uint32Array(heap.count);
  /** By object: 1 for machinery that was reached through nothing else. */
  const isList = new Uint8Array(heap.count);
  const lists = new Column(Int32Array);
  /** By object: 1 once it is known to be no scope, so that its edges are looked at only once. */
  const isNoScope = new Uint8Array(heap.count);
  let found = 0;
  let searched = 0;

  function reach(object: number, holder: number, edge: number): void {
    parent[object] = holder;
    via[object] = edge;
    order[found++] = object;
    if (!isMachinery[shapeOf[object]] || (holder !== ROOT && !isList[holder])) return;
    isList[object] = 1;
    lists.push(object);
  }

  function hasToWait(edge: number): boolean {
    const target = targets[edge];
    if (isMachinery[shapeOf[target]] || givesName(edge)) return false;
    if (isNoScope[target]) return true;
    for (let own = first[target]; own < first[target + 1]; own++)
      if (namesVariable(own)) return false;
    isNoScope[target] = 1;
    return true;
  }

  function givesName(edge: number): boolean {
    const kind = edges.kind(edge);
    return kind === EdgeKind.variable || kind === EdgeKind.globals;
  }

  /** A function refers to its module, and is no scope for that. */
  function namesVariable(edge: number): boolean {
    return (
      givesName(edge) &&
      (edges.kind(edge) === EdgeKind.variable || heap.name(targets[edge]) === undefined)
    );
  }

  function follow(holder: number, mayWait: boolean): void {
    for (let edge = first[holder], end = first[holder + 1]; edge < end; edge++) {
      if (parent[targets[edge]] !== UNREACHABLE || edges.isWeak(edge)) continue;
      if (!mayWait || !hasToWait(edge)) reach(targets[edge], holder, edge);
    }
  }

  function search(): void {
    for (; searched < found; searched++) follow(order[searched], isList[order[searched]] === 1);
  }

  for (const fallback of [false, true]) {
    let turn = lists.length;
    heap.roots.forEach((root, position) => {
      const isNew = parent[root.index] === UNREACHABLE;
      if (root.fallback === fallback && isNew) reach(root.index, ROOT, position);
    });
    for (search(); turn < lists.length; search()) follow(lists.data[turn++], false);
  }
  return { order: order.subarray(0, found), parent, via };
}
