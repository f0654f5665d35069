import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import type { Frame, Stack, StackNode, StackTable } from "./stack.js";

/**
 * One array of results per table, indexed by id. That is faster than a map of nodes, and the
 * results go when the table does, so a thousand imports need not stay in memory.
 */
function arraysByTable<T>(): (table: StackTable) => (T | undefined)[] {
  return byTable(() => []);
}

function byTable<S>(create: () => S): (table: StackTable) => S {
  const stores = new WeakMap<StackTable, S>();
  let lastTable: StackTable | undefined;
  let lastStore = create();
  return (table) => {
    if (table !== lastTable) {
      lastStore = cached(stores, table, create);
      lastTable = table;
    }
    return lastStore;
  };
}

// Padding keeps the array packed; a far write would turn it into a slow dictionary.
function store<T>(array: (T | undefined)[], id: number, value: T): T {
  while (array.length < id) array.push(undefined);
  return (array[id] = value);
}

/** Calls `compute` once per distinct frame. It must not return `undefined`. */
export function perFrame<T>(compute: (frame: Frame) => T): (frame: Frame) => T {
  const resultsOf = arraysByTable<T>();
  return (frame) => {
    const results = resultsOf(frame.table);
    const known = results[frame.id];
    return known !== undefined ? known : store(results, frame.id, compute(frame));
  };
}

/** Calls `compute` once per distinct stack. It must not return `undefined`. */
export function perStack<T>(compute: (stack: Stack) => T): (stack: Stack) => T {
  // Most ids are of prefixes that never come here, so they get a small slot and not a result.
  const memoOf = byTable(() => ({ slots: new Column(Int32Array), results: [] as T[] }));
  let ofEmpty: T | undefined;
  return (stack) => {
    if (stack === null) return ofEmpty !== undefined ? ofEmpty : (ofEmpty = compute(null));
    const { slots, results } = memoOf(stack.frame.table);
    const slot = stack.id < slots.length ? slots.data[stack.id] : 0;
    if (slot > 0) return results[slot - 1];
    const result = compute(stack);
    while (slots.length <= stack.id) slots.push(0);
    slots.data[stack.id] = results.push(result);
    return result;
  };
}

/**
 * Reduces a stack from its outermost frame inwards, calling `step` once per distinct prefix, so
 * that stacks share the work for what they have in common. `step` must not return `undefined`.
 *
 * @example
 * ```ts
 * const callsParse = perPrefix(false, (found, { frame }) => found || frame.func.name === "parse");
 * ```
 */
export function perPrefix<T>(
  ofEmpty: T,
  step: (ofParent: T, node: StackNode) => T,
): (stack: Stack) => T {
  const resultsOf = arraysByTable<T>();
  return (stack) => {
    if (stack === null) return ofEmpty;
    const results = resultsOf(stack.frame.table);
    const known = results[stack.id];
    if (known !== undefined) return known;

    const pending: StackNode[] = [];
    let node: Stack = stack;
    for (; node !== null && results[node.id] === undefined; node = node.parent) pending.push(node);
    let result = node === null ? ofEmpty : (results[node.id] as T);
    for (let i = pending.length - 1; i >= 0; i--) {
      result = store(results, pending[i].id, step(result, pending[i]));
    }
    return result;
  };
}
