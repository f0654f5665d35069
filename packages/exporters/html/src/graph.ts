import type { CallTree, Weights } from "@profpipe/core";
import TinyQueue from "tinyqueue";
import type { GraphData } from "./data.js";
import type { FunctionList } from "./functions.js";
import type { Measure } from "./measure.js";

/** Nobody scrolls further, and a long chain would use up the room of everything beside it. */
const MAX_DEPTH = 1000;
/** More would be under a pixel wide even when their caller fills the screen. */
const MAX_CHILDREN = 1000;
/** The characters of a frame's depth and function. */
const FRAME_LENGTH = 12;

/** A frame of the picture: a node of the tree, or all the children of one that were left out. */
interface Shown {
  readonly node: number;
  readonly depth: number;
  readonly children: Shown[];
  merged?: Merged;
}

interface Merged {
  count: number;
  /** One for each column of figures. */
  readonly totals: number[];
}

/**
 * The widest frames that fit into `bytes`. What is left out below a frame becomes one merged child,
 * so every frame that is shown keeps its exact self and total.
 */
export function packGraph(
  tree: CallTree,
  { after, before, width, figureLength }: Measure,
  functions: FunctionList,
  bytes: number,
): GraphData {
  const columns = [after, before, width].filter((weights) => weights !== undefined);
  const room = (width ?? after).total;
  // Each frame may bring a merged child.
  const frameBytes = 2 * (FRAME_LENGTH + columns.length * figureLength);
  const root: Shown = { node: 0, depth: 0, children: [] };
  const { rows } = tree;
  const widestFirst = new TinyQueue<{ node: number; caller: Shown }>(
    [],
    (a, b) => room[b.node] - room[a.node] || a.node - b.node,
  );
  function offerCallees(caller: Shown): void {
    for (const node of tree.childrenOf(caller.node))
      if (room[node] > 0) widestFirst.push({ node, caller });
  }

  offerCallees(root);
  for (let next = widestFirst.pop(); next; next = widestFirst.pop()) {
    const { node, caller } = next;
    if (bytes > 0 && caller.depth < MAX_DEPTH && caller.children.length < MAX_CHILDREN) {
      const frame = { node, depth: caller.depth + 1, children: [] };
      caller.children.push(frame);
      offerCallees(frame);
      bytes -= frameBytes + functions.include(rows[node]);
    } else {
      const merged = (caller.merged ??= { count: 0, totals: columns.map(() => 0) });
      merged.count++;
      columns.forEach(({ total }, i) => (merged.totals[i] += total[node]));
    }
  }

  const { depth, func, figures } = flatten(root, rows, columns, functions);
  return {
    depth,
    func,
    self: figures[0],
    ...(before && { before: figures[1] }),
    ...(width && { width: figures.at(-1) }),
  };
}

function flatten(
  root: Shown,
  rows: Int32Array,
  columns: readonly Weights[],
  functions: FunctionList,
): { depth: number[]; func: number[]; figures: number[][] } {
  const depth: number[] = [];
  const func: number[] = [];
  const figures = columns.map((): number[] => []);
  function add(level: number, id: number, values: readonly number[]): void {
    depth.push(level);
    func.push(id);
    values.forEach((value, i) => figures[i].push(value));
  }

  const pending: (Shown | (Merged & { level: number }))[] = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if ("level" in next) {
      add(next.level, -next.count, next.totals);
      continue;
    }
    const { node, children, merged } = next;
    const own = columns.map(({ self }) => self[node]);
    if (next !== root) add(next.depth, functions.idOf(rows[node]), own);
    if (merged) pending.push({ ...merged, level: next.depth + 1 });
    for (const child of children.toReversed()) pending.push(child);
  }
  return { depth, func, figures };
}
