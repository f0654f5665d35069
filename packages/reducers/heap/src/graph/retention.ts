import type { Heap } from "@profpipe/core";
import { type Forest, ROOT, UNREACHABLE } from "./forest.js";

/** What each reachable object keeps alive, itself included. The arrays are by object. */
export interface Retention {
  readonly bytes: Float64Array;
  readonly count: Uint32Array;
}

/** The reachable objects, each followed at once by all that it dominates. */
export interface Preorder {
  readonly order: Int32Array;
  /** By object: where it is in `order`. */
  readonly position: Uint32Array;
}

/** Some objects and their shallow size. */
export interface Amount {
  readonly count: number;
  readonly bytes: number;
}

export type Amounts = Record<"reachable" | "unreachable", Amount>;

/** Some objects, and what they keep alive between them. */
export interface Tally {
  readonly key: number;
  count: number;
  self: number;
  retained: number;
  /** The one that retains the most. */
  largest: number;
}

export function findRetention(heap: Heap, { order, parent }: Forest): Retention {
  const bytes = heap.bytes.slice();
  const count = new Uint32Array(heap.count);
  for (let at = order.length - 1; at >= 0; at--) {
    const object = order[at];
    count[object]++;
    if (parent[object] === ROOT) continue;
    bytes[parent[object]] += bytes[object];
    count[parent[object]] += count[object];
  }
  return { bytes, count };
}

export function findAmounts(heap: Heap, { order, parent }: Forest): Amounts {
  let reachable = 0;
  let unreachable = 0;
  for (let object = 0; object < heap.count; object++) {
    if (parent[object] === UNREACHABLE) unreachable += heap.bytes[object];
    else reachable += heap.bytes[object];
  }
  return {
    reachable: { count: order.length, bytes: reachable },
    unreachable: { count: heap.count - order.length, bytes: unreachable },
  };
}

export function findPreorder(dominators: Forest, { count }: Retention): Preorder {
  const { parent } = dominators;
  const order = new Int32Array(dominators.order.length);
  const position = new Uint32Array(parent.length);
  const nextFree = new Uint32Array(parent.length);
  let nextAtTop = 0;
  for (let at = 0; at < order.length; at++) {
    const object = dominators.order[at];
    const above = parent[object];
    const free = above === ROOT ? nextAtTop : nextFree[above];
    if (above === ROOT) nextAtTop += count[object];
    else nextFree[above] += count[object];
    order[free] = object;
    position[object] = free;
    nextFree[object] = free + 1;
  }
  return { order, position };
}

/**
 * Adds up reachable objects by their number in `keyOf`, leaving out -1. An object that is
 * dominated by another with its key adds nothing to `retained`, since it is counted already.
 */
export function tallyBy(
  { heap, retention, preorder }: { heap: Heap; retention: Retention; preorder: Preorder },
  keyOf: Int32Array,
  keys: number,
): Tally[] {
  const { order } = preorder;
  const tallies: Tally[] = [];
  const byKey = new Array<Tally | undefined>(keys).fill(undefined);
  const countedUpTo = new Uint32Array(keys);
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    const key = keyOf[object];
    if (key < 0) continue;
    let tally = byKey[key];
    if (!tally) {
      tally = byKey[key] = { key, count: 0, self: 0, retained: 0, largest: object };
      tallies.push(tally);
    }
    tally.count++;
    tally.self += heap.bytes[object];
    if (at < countedUpTo[key]) continue;
    countedUpTo[key] = at + retention.count[object];
    tally.retained += retention.bytes[object];
    if (retention.bytes[object] > retention.bytes[tally.largest]) tally.largest = object;
  }
  return tallies;
}
