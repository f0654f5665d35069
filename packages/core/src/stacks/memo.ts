import { cached } from "../util/cached.js";
import type { Frame, Stack, StackNode, StackTable } from "./stack.js";

/**
 * One array of results per table, indexed by number. That is faster than a map of nodes, and the
 * results go when the table does, so a thousand imports need not stay in memory.
 */
function arraysByTable<T>(): (table: StackTable) => (T | undefined)[] {
  const arrays = new WeakMap<StackTable, (T | undefined)[]>();
  let lastTable: StackTable | undefined;
  let lastArray: (T | undefined)[] = [];
  return (table) => {
    if (table !== lastTable) {
      lastArray = cached(arrays, table, () => []);
      lastTable = table;
    }
    return lastArray;
  };
}

// Padding keeps the array packed; a far write would turn it into a slow dictionary.
function store<T>(array: (T | undefined)[], at: number, value: T): T {
  while (array.length < at) array.push(undefined);
  return (array[at] = value);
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
  const resultsOf = arraysByTable<T>();
  let ofEmpty: T | undefined;
  return (stack) => {
    if (stack === null) return ofEmpty !== undefined ? ofEmpty : (ofEmpty = compute(null));
    const results = resultsOf(stack.frame.table);
    const known = results[stack.ordinal];
    return known !== undefined ? known : store(results, stack.ordinal, compute(stack));
  };
}

/**
 * Reduces a stack from its outermost frame inwards, calling `step` once per distinct prefix, so
 * that stacks share the work for what they have in common. `step` must not return `undefined`.
 * Each prefix becomes an object; `perPrefixId` and `rewriteStacks` are lighter.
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
    const known = results[stack.ordinal];
    if (known !== undefined) return known;

    const pending: StackNode[] = [];
    let node: Stack = stack;
    for (; node !== null && results[node.ordinal] === undefined; node = node.parent)
      pending.push(node);
    let result = node === null ? ofEmpty : (results[node.ordinal] as T);
    for (let i = pending.length - 1; i >= 0; i--) {
      result = store(results, pending[i].ordinal, step(result, pending[i]));
    }
    return result;
  };
}
