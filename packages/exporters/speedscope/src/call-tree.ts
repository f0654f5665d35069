import {
  createRowIndex,
  createStackTable,
  type Frame,
  type Func,
  NONE,
  PairIndex,
  perPrefix,
  type Stack,
} from "@profpipe/core";

const ROOT = 0;

/**
 * The distinct paths of functions, as numbered nodes. A parent's number is below its children's.
 * Frames of one function are one, or speedscope's sandwich view would split it by line.
 */
export class CallTree {
  /** The file's frames. */
  readonly funcs: Func[] = [];
  /** Each node's parent and function. */
  readonly #nodes = new PairIndex();
  readonly #functionIndex = createRowIndex("function");
  readonly #markers = createStackTable();
  readonly #maxFrames: number;
  /** The node for as much of a stack as is kept whatever its depth. */
  readonly #outerNode: (stack: Stack) => number;

  constructor(maxFrames: number) {
    this.#nodes.intern(-1, -1);
    this.#maxFrames = maxFrames;
    this.#outerNode = perPrefix(ROOT, (parent, { frame, depth }) =>
      depth <= maxFrames - 2 ? this.#child(parent, frame) : parent,
    );
  }

  get size(): number {
    return this.#nodes.size;
  }

  /** With room for 4 frames, `a;b;c;d;e` is `a;b;(frames omitted);e`: self weight stays put. */
  add(stack: Stack): number {
    // speedscope takes an empty stack for idle time.
    if (stack === null) return this.#marker(ROOT, NONE);
    const { frame, parent, depth } = stack;
    let node = this.#outerNode(stack);
    if (depth <= this.#maxFrames - 2) return node;
    if (depth > this.#maxFrames) node = this.#marker(node, "(frames omitted)");
    else if (depth === this.#maxFrames && parent) node = this.#child(node, parent.frame);
    return this.#child(node, frame);
  }

  /**
   * Where each node's weight goes once no node has more than `maxSiblings` children: to itself, or
   * to the `(other)` that stands for it or for one of its callers. `weights` is used up.
   */
  mergeSmallSiblings(weights: Float64Array, maxSiblings: number): Int32Array {
    const { size } = this;
    const childCounts = new Int32Array(size);
    for (let node = size - 1; node > ROOT; node--) {
      weights[this.#parentOf(node)] += weights[node];
      childCounts[this.#parentOf(node)]++;
    }

    const targets = Int32Array.from({ length: size }, (_, node) => node);
    const crowded = targets.filter(
      (node) => node > ROOT && childCounts[this.#parentOf(node)] > maxSiblings,
    );
    const kept = new Int32Array(size);
    for (const node of crowded.sort((a, b) => weights[b] - weights[a] || a - b)) {
      const parent = this.#parentOf(node);
      if (++kept[parent] >= maxSiblings) targets[node] = this.#marker(parent, "(other)");
    }
    for (let node = ROOT + 1; node < size; node++) {
      const parent = this.#parentOf(node);
      if (targets[parent] !== parent) targets[node] = targets[parent];
    }
    return targets;
  }

  /** All nodes, each followed by its descendants, so that equal callers are drawn as one box. */
  depthFirst(): Int32Array {
    const { size } = this;
    const spans = new Int32Array(size).fill(1);
    for (let node = size - 1; node > ROOT; node--) spans[this.#parentOf(node)] += spans[node];
    const order = new Int32Array(size);
    const nextFree = new Int32Array(size).fill(1);
    for (let node = ROOT + 1; node < size; node++) {
      const parent = this.#parentOf(node);
      order[nextFree[parent]] = node;
      nextFree[node] = nextFree[parent] + 1;
      nextFree[parent] += spans[node];
    }
    return order;
  }

  /** Indices into `funcs`, outermost first. */
  pathOf(node: number): number[] {
    const path: number[] = [];
    for (let at = node; at !== ROOT; at = this.#parentOf(at)) path.push(this.#nodes.second(at));
    return path.reverse();
  }

  #parentOf(node: number): number {
    return this.#nodes.first(node);
  }

  #child(parent: number, frame: Frame): number {
    const index = this.#functionIndex(frame);
    this.funcs[index] = frame.func;
    return this.#nodes.intern(parent, index);
  }

  #marker(parent: number, name: string): number {
    return this.#child(parent, this.#markers.frame({ func: { name } }));
  }
}
