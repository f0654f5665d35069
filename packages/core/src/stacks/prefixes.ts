import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { EMPTY_STACK } from "./prefix-tree.js";
import type { Frame, Prefixes, Stack, StackNode, StackTable } from "./stack.js";

/** Where a table keeps its {@link Prefixes}. Registered, so that every copy of core knows it. */
export const PREFIXES: unique symbol = Symbol.for("profpipe.prefixes");

const adapters = new WeakMap<StackTable, Prefixes>();

/** The stacks of a table as numbers. */
export function prefixesOf(table: StackTable): Prefixes {
  return (table as { [PREFIXES]?: Prefixes })[PREFIXES] ?? cached(adapters, table, throughNodes);
}

/** For the table of a plugin that brought an older core. */
function throughNodes(table: StackTable): Prefixes {
  const nodes = new Map<number, StackNode>();
  const stackOf = (id: number): Stack => nodes.get(id) ?? null;
  const frames: Frame[] = [];
  function idOf(stack: Stack): number {
    for (let node = stack; node !== null && !nodes.has(node.id); node = node.parent) {
      nodes.set(node.id, node);
      frames[node.frame.id] = node.frame;
    }
    return stack?.id ?? EMPTY_STACK;
  }
  const frameOf = (id: number): Frame => (stackOf(id) as StackNode).frame;
  return {
    frames,
    idOf,
    stackOf,
    parentOf: (id) => idOf((stackOf(id) as StackNode).parent),
    frameOf,
    frameIdOf: (id) => frameOf(id).id,
    depthOf: (id) => stackOf(id)?.depth ?? 0,
    push: (parent, frame) =>
      idOf(table.push(stackOf(parent), typeof frame === "number" ? frames[frame] : frame)),
  };
}

/** Gets the result for a prefix's parent, and the prefix's frame and id. It returns -1 or more. */
export type PrefixStep = (ofParent: number, frame: Frame, prefixes: Prefixes, id: number) => number;

/** Added to a stored result, so that 0 is left for "unknown". */
const BIAS = 2;

/**
 * {@link perPrefix} for results that are 32-bit integers. It makes no object for a prefix, and so
 * takes a tenth of the time and memory.
 *
 * @example
 * ```ts
 * const parses = perPrefixId(0, (count, { func }) => count + Number(func.name === "parse"));
 * ```
 */
export function perPrefixId(ofEmpty: number, step: PrefixStep): (stack: Stack) => number {
  const resultsByTable = new WeakMap<StackTable, Column<Int32Array>>();
  const pending = new Column(Int32Array);
  let table: StackTable | undefined;
  let prefixes: Prefixes;
  let results: Column<Int32Array>;

  return (stack) => {
    if (stack === null) return ofEmpty;
    if (stack.frame.table !== table) {
      table = stack.frame.table;
      prefixes = prefixesOf(table);
      results = cached(resultsByTable, table, () => new Column(Int32Array));
    }
    let id = prefixes.idOf(stack);
    results.extend(id + 1);
    if (results.data[id] !== 0) return results.data[id] - BIAS;

    pending.length = 0;
    for (; id !== EMPTY_STACK && results.data[id] === 0; id = prefixes.parentOf(id))
      pending.push(id);
    let result = id === EMPTY_STACK ? ofEmpty : results.data[id] - BIAS;
    for (let i = pending.length - 1; i >= 0; i--) {
      id = pending.data[i];
      result = step(result, prefixes.frameOf(id), prefixes, id);
      results.data[id] = result + BIAS;
    }
    return result;
  };
}

/**
 * Builds each stack anew from its outermost frame inwards, once per distinct prefix. `step` gets
 * the id of what is kept so far, and returns that of what is kept with this frame. With `into`,
 * those are stacks of that table.
 *
 * @example Turns `main;log;write` into `main;write`.
 * ```ts
 * mapStacks(rewriteStacks((kept, frame, to) => (frame.func.name === "log" ? kept : to.push(kept, frame))));
 * ```
 */
export function rewriteStacks(step: PrefixStep, into?: StackTable): (stack: Stack) => Stack {
  const target = into && prefixesOf(into);
  const idOf = perPrefixId(
    EMPTY_STACK,
    target ? (kept, frame, _, id) => step(kept, frame, target, id) : step,
  );
  return (stack) => {
    if (stack === null) return null;
    const id = idOf(stack);
    if (target) return target.stackOf(id);
    return id === stack.id ? stack : prefixesOf(stack.frame.table).stackOf(id);
  };
}
