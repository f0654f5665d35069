import { Column, EdgeKind, type Heap, PairIndex } from "@profpipe/core";
import { ROOT, UNREACHABLE } from "../graph/forest.js";
import type { ShortestPaths } from "../graph/shortest-paths.js";
import { StepIndex } from "./step-index.js";
import { NO_PATH, pathText, spell, type Spelling, type Step } from "./step.js";

/** The path before the first step. */
export const EMPTY_PATH = 0;

/** A longer path keeps its beginning and its last step. */
const LONGEST_PATH = 48;
/** Past this depth a path is most likely lost in a recursive structure, so less counts as a loop. */
const DEEP = 16;

/** What a complete index is restored from. */
export interface PathNumbers {
  readonly pathOf: Int32Array;
  /** For each path but the empty one, the first object that had it. */
  readonly firsts: Int32Array;
}

const REPEATS = 1;
const SKIPS = 2;

/**
 * Numbers the shortest paths to a heap's objects, on demand. Positions in lists are ignored and
 * loops are cut, so `head.next.next.next.items[7]` is `head.next….items[*]`. A path's number is
 * above its holder's.
 */
export class PathIndex {
  readonly steps: StepIndex;
  /** By object; the empty path until it is known, and for one that is unreachable. */
  readonly pathOf: Int32Array;
  readonly #shortest: ShortestPaths;
  /** Pairs of a holder's path, and a step with its marks. */
  readonly #paths = new PairIndex();
  readonly #depth = new Column(Uint8Array);
  /** Where each step from each path has led, once loops are cut. */
  readonly #moves = new PairIndex();
  readonly #destination = new Column(Int32Array);
  readonly #firsts = new Column(Int32Array);
  readonly #pending = new Column(Int32Array);
  readonly #spellings: (Spelling | undefined)[] = [NO_PATH];

  constructor(heap: Heap, shortest: ShortestPaths, numbers?: PathNumbers) {
    this.#shortest = shortest;
    this.steps = new StepIndex(heap, shortest);
    this.pathOf = numbers?.pathOf ?? new Int32Array(heap.count);
    this.#paths.intern(-1, -1);
    this.#depth.push(0);
    // Only these objects gave a path or a step its number.
    for (const object of numbers?.firsts ?? []) {
      const holder = shortest.parent[object];
      this.#follow(holder === ROOT ? EMPTY_PATH : this.pathOf[holder], object);
    }
  }

  get size(): number {
    return this.#paths.size;
  }

  /** The path to a reachable object. */
  pathTo(object: number): number {
    const { pathOf } = this;
    if (pathOf[object] !== 0) return pathOf[object];
    const { parent } = this.#shortest;
    const pending = this.#pending;
    let known = object;
    for (; known !== ROOT && pathOf[known] === 0; known = parent[known]) pending.push(known);
    let path = known === ROOT ? EMPTY_PATH : pathOf[known];
    while (pending.length > 0) {
      const next = pending.data[--pending.length];
      path = pathOf[next] = this.#follow(path, next);
    }
    return path;
  }

  /** Numbers the path to every reachable object. */
  complete(): PathNumbers {
    const { parent } = this.#shortest;
    const { pathOf } = this;
    for (let object = 0; object < parent.length; object++) {
      if (pathOf[object] === 0 && parent[object] !== UNREACHABLE) this.pathTo(object);
    }
    return { pathOf, firsts: this.#firsts.view() };
  }

  holderOf(path: number): number {
    return this.#paths.first(path);
  }

  /** The number of the path's last step in {@link steps}. */
  stepOf(path: number): number {
    return this.#paths.second(path) >>> 2;
  }

  /** The last step of these paths, which have that step, or at least its target, in common. */
  describe(paths: readonly number[]): Step {
    const marks = paths.reduce((all, path) => all | this.#paths.second(path), 0);
    return {
      ...this.steps.describe(this.stepOf(paths[0])),
      repeats: (marks & REPEATS) !== 0,
      skips: (marks & SKIPS) !== 0,
    };
  }

  text(path: number): string {
    const spellings = this.#spellings;
    while (spellings.length <= path) spellings.push(undefined);
    const pending: number[] = [];
    for (let at = path; spellings[at] === undefined; at = this.holderOf(at)) pending.push(at);
    for (const at of pending.reverse()) {
      spellings[at] = spell(spellings[this.holderOf(at)] ?? NO_PATH, this.describe([at]));
    }
    const spelling = spellings[path] ?? NO_PATH;
    return spelling.text || pathText(spelling, this.describe([path]));
  }

  #follow(path: number, object: number): number {
    const step = this.steps.stepTo(object);
    const move = this.#moves.intern(path, step);
    if (move === this.#destination.length) {
      const known = this.size;
      this.#destination.push(this.#extend(path, step));
      if (this.size > known) this.#firsts.push(object);
    }
    return this.#destination.data[move];
  }

  #extend(path: number, step: number): number {
    const loop = this.#loopClosedBy(path, step);
    if (loop !== EMPTY_PATH) return this.#intern(this.holderOf(loop), step, REPEATS);
    if (this.#depth.data[path] < LONGEST_PATH) return this.#intern(path, step, 0);
    return this.#intern(this.holderOf(path), step, SKIPS);
  }

  /** The earlier part of `path` that ends in `step` too, if what lies between is a loop. */
  #loopClosedBy(path: number, step: number): number {
    const depth = this.#depth.data[path];
    for (let earlier = path; earlier !== EMPTY_PATH; earlier = this.holderOf(earlier)) {
      if (this.stepOf(earlier) !== step) continue;
      const length = depth + 1 - this.#depth.data[earlier];
      // `grid[*][*]` is no loop yet, and neither is every second `.data` or `[*]`.
      let needed = depth >= DEEP ? Math.min(length - 1, 1) : length - 1;
      if (length === 1 && this.steps.kind(step) === EdgeKind.element) needed = 1;
      if (this.#endAlike(path, this.holderOf(earlier), needed)) return earlier;
    }
    return EMPTY_PATH;
  }

  #endAlike(longer: number, shorter: number, steps: number): boolean {
    for (let left = steps; left > 0; left--) {
      if (shorter === EMPTY_PATH || this.stepOf(longer) !== this.stepOf(shorter)) return false;
      longer = this.holderOf(longer);
      shorter = this.holderOf(shorter);
    }
    return true;
  }

  #intern(holder: number, step: number, marks: number): number {
    const path = this.#paths.intern(holder, (step << 2) | marks);
    if (path === this.#depth.length) this.#depth.push(this.#depth.data[holder] + 1);
    return path;
  }
}
