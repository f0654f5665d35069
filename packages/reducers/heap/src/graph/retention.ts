import type { Heap } from "@profpipe/core";
import { findDominators } from "./dominators.js";
import { type Forest, ROOT, sumUpwards } from "./forest.js";

/** What each reachable object keeps alive, itself included. The arrays are by object. */
export interface Retention {
  readonly dominators: Forest;
  readonly bytes: Float64Array;
  readonly count: Uint32Array;
}

/** Some objects, and what they keep alive between them. */
export interface Tally {
  count: number;
  self: number;
  retained: number;
  /** The one that retains the most. */
  largest: number;
}

export function findRetention(heap: Heap): Retention {
  const dominators = findDominators(heap);
  return {
    dominators,
    bytes: sumUpwards(dominators, heap.bytes.slice()),
    count: sumUpwards(dominators, new Uint32Array(heap.count).fill(1)),
  };
}

/**
 * Adds up reachable objects by the number that `keyOf` gives them, leaving out -1. An object that
 * is dominated by another with its key adds nothing to `retained`, since it is counted already.
 */
export function tallyBy(
  heap: Heap,
  retention: Retention,
  keyOf: (object: number) => number,
): Map<number, Tally> {
  const tallies = new Map<number, Tally & { countedUpTo: number }>();
  const order = preorder(retention);
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    const key = keyOf(object);
    if (key < 0) continue;
    let tally = tallies.get(key);
    if (!tally) {
      tallies.set(
        key,
        (tally = { count: 0, self: 0, retained: 0, largest: object, countedUpTo: 0 }),
      );
    }
    tally.count++;
    tally.self += heap.bytes[object];
    if (at < tally.countedUpTo) continue;
    tally.countedUpTo = at + retention.count[object];
    tally.retained += retention.bytes[object];
    if (retention.bytes[object] > retention.bytes[tally.largest]) tally.largest = object;
  }
  return tallies;
}

/** The reachable objects, each followed at once by all that it dominates. */
function preorder({ dominators: { order, parent }, count }: Retention): Int32Array {
  const result = new Int32Array(order.length);
  const nextFree = new Uint32Array(parent.length);
  let nextAtTop = 0;
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    const above = parent[object];
    const position = above === ROOT ? nextAtTop : nextFree[above];
    if (above === ROOT) nextAtTop += count[object];
    else nextFree[above] += count[object];
    result[position] = object;
    nextFree[object] = position + 1;
  }
  return result;
}
