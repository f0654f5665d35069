import { Column, type Frame, type Stack } from "@profpipe/core";

const ROOT = 0;
const NO_NODE = -1;

/**
 * Finds each row's total by one walk over the tree that the stacks form. Walking each stack on its
 * own would take quadratic time on deep recursion.
 */
export class TotalsTree {
  readonly #rows = new Column(Int32Array);
  readonly #parents = new Column(Int32Array);
  readonly #firstChildren = new Column(Int32Array);
  readonly #nextSiblings = new Column(Int32Array);
  readonly #weights = new Column(Float64Array);
  /** The node of each stack, by its id; nodes below `#root` belong to an earlier tree. */
  readonly #nodes: Int32Array;
  /** How often each row is on the path that the walk stands on. */
  readonly #open: number[] = [];
  #root = ROOT;

  /** @param stackCount - More than any stack's id. */
  constructor(stackCount: number) {
    this.#nodes = new Int32Array(stackCount);
    this.#append(NO_NODE);
  }

  /** `rowOf` is asked about each new frame, innermost first. */
  add(stack: NonNullable<Stack>, weight: number, rowOf: (frame: Frame) => number): void {
    const nodes = this.#nodes;
    let child = NO_NODE;
    let caller: Stack = stack;
    for (; caller !== null && nodes[caller.id] <= this.#root; caller = caller.parent) {
      const node = (nodes[caller.id] = this.#append(rowOf(caller.frame)));
      if (child !== NO_NODE) this.#link(child, node);
      child = node;
    }
    if (child !== NO_NODE) this.#link(child, caller === null ? this.#root : nodes[caller.id]);
    this.#weights.data[nodes[stack.id]] += weight;
  }

  /** Reports the weight under each outermost occurrence of a row, and starts an empty tree. */
  finish(addTotal: (row: number, weight: number) => void): void {
    const rows = this.#rows.data;
    const weights = this.#weights.data;
    const parents = this.#parents.data;
    const children = this.#firstChildren.data;
    const open = this.#open;

    // Taking each child off its parent's list on the way down spares the walk a stack.
    for (let node = this.#root; children[node] !== NO_NODE || node !== this.#root;) {
      const child = children[node];
      if (child !== NO_NODE) {
        children[node] = this.#nextSiblings.data[child];
        open[rows[child]]++;
        node = child;
      } else {
        if (--open[rows[node]] === 0) addTotal(rows[node], weights[node]);
        weights[parents[node]] += weights[node];
        node = parents[node];
      }
    }
    this.#root = this.#append(NO_NODE);
  }

  #append(row: number): number {
    while (this.#open.length <= row) this.#open.push(0);
    this.#rows.push(row);
    this.#parents.push(NO_NODE);
    this.#firstChildren.push(NO_NODE);
    this.#nextSiblings.push(NO_NODE);
    this.#weights.push(0);
    return this.#rows.length - 1;
  }

  #link(child: number, parent: number): void {
    this.#parents.data[child] = parent;
    this.#nextSiblings.data[child] = this.#firstChildren.data[parent];
    this.#firstChildren.data[parent] = child;
  }
}
