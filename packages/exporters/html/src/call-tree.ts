import {
  Column,
  createRowIndex,
  NONE,
  PairIndex,
  perPrefix,
  type Place,
  placeOf,
  type WeightedStack,
} from "@profpipe/core";

/** Stacks merged by function, in columns. Node 0 is the root, and parents precede children. */
export interface CallTree {
  readonly parent: Int32Array;
  readonly depth: Int32Array;
  /** Each node's index in `places`. */
  readonly func: Int32Array;
  /** 1 where no caller is the same function: the nodes that make up a function's total. */
  readonly outermost: Uint8Array;
  readonly places: readonly Place[];
  /** The node at which each entry ends. */
  readonly ends: readonly number[];
}

/** One figure for each node of a {@link CallTree}. */
export interface Weights {
  readonly self: Float64Array;
  readonly total: Float64Array;
}

const ROOT = 0;
/** The function that an empty stack is charged to. */
const NO_FUNCTION = 0;

export function buildCallTree(entries: readonly WeightedStack[]): CallTree {
  const places: Place[] = [{ name: NONE }];
  const rowOf = createRowIndex("function");
  const index = new PairIndex();
  const [parent, depth, func] = [0, 0, 0].map(() => new Column(Int32Array));

  function childOf(caller: number, callee: number): number {
    const node = index.intern(caller, callee);
    if (node === parent.length) {
      parent.push(caller);
      depth.push(node === ROOT ? 0 : depth.data[caller] + 1);
      func.push(callee);
    }
    return node;
  }

  const nodeOf = perPrefix(childOf(-1, NO_FUNCTION), (caller, { frame }) => {
    const callee = rowOf(frame) + 1;
    if (callee === places.length) places.push(placeOf(frame, "function"));
    return childOf(caller, callee);
  });
  const ends = entries.map(({ stack }) => (stack ? nodeOf(stack) : childOf(ROOT, NO_FUNCTION)));
  const outermost = markOutermost(parent.view(), func.view(), places.length);
  return { parent: parent.view(), depth: depth.view(), func: func.view(), outermost, places, ends };
}

function markOutermost(parent: Int32Array, func: Int32Array, functions: number): Uint8Array {
  const unvisitedChild = new Int32Array(parent.length);
  const nextSibling = new Int32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    nextSibling[node] = unvisitedChild[parent[node]];
    unvisitedChild[parent[node]] = node;
  }

  const outermost = new Uint8Array(parent.length);
  const onPath = new Int32Array(functions);
  for (let node = ROOT; node >= 0;) {
    const child = unvisitedChild[node];
    if (child === ROOT) {
      onPath[func[node]]--;
      node = parent[node];
    } else {
      unvisitedChild[node] = nextSibling[child];
      if (onPath[func[child]]++ === 0) outermost[child] = 1;
      node = child;
    }
  }
  return outermost;
}

/** The weights of the nodes, given the value of each entry. */
export function weigh(tree: CallTree, valueOf: (entry: number) => number): Weights {
  const self = new Float64Array(tree.parent.length);
  tree.ends.forEach((node, entry) => (self[node] += valueOf(entry)));
  return accumulate(tree, self);
}

export function accumulate({ parent }: CallTree, self: Float64Array): Weights {
  const total = self.slice();
  for (let node = parent.length - 1; node > ROOT; node--) total[parent[node]] += total[node];
  return { self, total };
}
