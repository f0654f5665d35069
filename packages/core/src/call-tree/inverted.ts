import type { Place } from "../reports/report.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";
import { CallerMatcher, type Callers } from "./caller-matcher.js";
import { type FrameRun, WeightTree } from "./weight-tree.js";

/** The call tree that is turned over. */
interface TopDown extends Callers {
  readonly ends: Int32Array;
  groupOf(node: number): number;
  placeOf(node: number): Place;
}

/**
 * A radix tree of the stacks, read from the innermost frame outwards. A node stands for a run of
 * callers without a fork, so there are at most two for a stack, however deep it is.
 */
export class InvertedTree extends WeightTree {
  readonly ends: Int32Array;
  readonly #calls: TopDown;
  readonly #matcher: CallerMatcher;
  readonly #parents = new Column(Int32Array);
  /** Where each run begins in the call tree, and how many frames it goes up from there. */
  readonly #sources = new Column(Int32Array);
  readonly #lengths = new Column(Int32Array);
  /** Numbers the edges by their parent and first row. */
  readonly #edges = new PairIndex();
  readonly #targets = new Column(Int32Array);

  constructor(calls: TopDown) {
    super();
    const { parents, rows, depths, ends } = calls;
    this.#calls = calls;
    this.#matcher = new CallerMatcher(calls);
    for (let group = 0; rows[group] < 0; group++) this.#add(parents[group], group, 1);
    this.ends = new Int32Array(ends.length);
    // Deepest first: under recursion each stack then forks above all the earlier forks.
    const order = ends.map((_, entry) => entry).sort((a, b) => depths[ends[b]] - depths[ends[a]]);
    for (const entry of order) this.ends[entry] = this.#insert(ends[entry]);
  }

  get parents(): Int32Array {
    return this.#parents.view();
  }

  accumulate(weights: Float64Array): Float64Array {
    const { parents } = this;
    this.walk(
      () => {},
      (node) => void (node > 0 && (weights[parents[node]] += weights[node])),
    );
    return weights;
  }

  protected runOf(node: number): FrameRun {
    const calls = this.#calls;
    const from = (source: number, length: number): FrameRun => ({
      place: calls.placeOf(source),
      next: length > 1 ? () => from(calls.parents[source], length - 1) : undefined,
    });
    return from(this.#sources.data[node], this.#lengths.data[node]);
  }

  #insert(end: number): number {
    const { rows, depths } = this.#calls;
    let node = this.#calls.groupOf(end);
    for (let call = end; depths[call] > 0;) {
      const edge = this.#edges.intern(node, rows[call]);
      if (edge === this.#targets.length) {
        this.#targets.push(this.#add(node, call, depths[call]));
        return this.#targets.data[edge];
      }
      node = this.#targets.data[edge];
      const length = this.#lengths.data[node];
      const { count, first, second } = this.#matcher.match(call, this.#sources.data[node], length);
      if (count < length) {
        node = this.#split(node, count, second);
        this.#targets.data[edge] = node;
      }
      call = first;
    }
    return node;
  }

  /** Gives the first `count` frames of a run a node of their own, above the rest. */
  #split(node: number, count: number, rest: number): number {
    const upper = this.#add(this.#parents.data[node], this.#sources.data[node], count);
    this.#parents.data[node] = upper;
    this.#sources.data[node] = rest;
    this.#lengths.data[node] -= count;
    this.#edges.intern(upper, this.#calls.rows[rest]);
    this.#targets.push(node);
    return upper;
  }

  #add(parent: number, source: number, length: number): number {
    this.#parents.push(parent);
    this.#sources.push(source);
    this.#lengths.push(length);
    return this.#parents.length - 1;
  }
}
