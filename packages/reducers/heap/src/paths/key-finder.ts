import { EdgeKind, PairIndex } from "@profpipe/core";
import type { PathTree } from "./path-tree.js";
import { isVariable } from "./step.js";

/** How many names of one holder make it a map rather than a record, by what they have in common. */
const DATA_NAMES = 3;
const SAME_LAYOUT = 12;
const SAME_CLASS = 256;

/** A word keeps its name among keys if it holds this many times their average, and this share. */
const OUTLIER_FACTOR = 8;
const OUTLIER_SHARE = 1 / 32;

/**
 * Tells the keys of a map (`players.ada`, `players.bob`) from the fields of a record. A heap does
 * not say which is which, so this goes by how many names lead to objects that are alike.
 *
 * Given all the paths that continue those of some like holders, the function that is returned
 * gives a test for a step among them.
 */
export function createKeyFinder(
  tree: PathTree,
): (children: readonly number[], holders: number) => (step: number) => boolean {
  const { paths } = tree;
  const { steps } = paths;
  // By step, and valid for the latest call.
  const seenIn = new Uint32Array(steps.size);
  const uses = new Uint32Array(steps.size);
  const weight = new Float64Array(steps.size);
  const layout = new Int32Array(steps.size);
  let call = 0;

  function namedSteps(children: readonly number[]): number[] {
    const named: number[] = [];
    call++;
    for (const path of children) {
      const step = paths.stepOf(path);
      if (steps.kind(step) === EdgeKind.element && !steps.isData(step)) continue;
      if (seenIn[step] !== call) {
        seenIn[step] = call;
        uses[step] = weight[step] = 0;
        layout[step] = tree.layout[path];
        named.push(step);
      }
      uses[step] += tree.count[path];
      weight[step] += tree.totalBytes[path];
    }
    return named;
  }

  return (children, holders) => {
    if (children.length < 2) return () => false;
    const named = namedSteps(children);
    const isField = (step: number): boolean => steps.kind(step) === EdgeKind.field;
    // A record's fields come back in record after record.
    const recurs = (step: number): boolean => uses[step] > 1 && uses[step] * 2 > holders;
    // Keys that were left out share one step, which counts for all of them.
    const isHidden = (step: number): boolean => steps.kind(step) === EdgeKind.element;
    const namesIn = (step: number): number => (isHidden(step) ? uses[step] : 1);
    const mayBeKey = (step: number): boolean => isHidden(step) || (isField(step) && !recurs(step));
    const isData = (step: number): boolean => steps.isData(step) && !isVariable(steps.kind(step));

    const crowdsOf = (members: readonly number[], trait: (step: number) => number): Crowds =>
      new Crowds(members, namesIn, weight, (step) => steps.target(step), trait);
    const byData = crowdsOf(named.filter(isData), () => 0);
    const byLayout = crowdsOf(named.filter(mayBeKey), (step) => layout[step]);
    const names = named.reduce((sum, step) => sum + namesIn(step), 0);
    const byClass = crowdsOf(names < SAME_CLASS ? [] : named, () => 0);

    return (step) => {
      if (isData(step) && byData.sizeOf(step) >= DATA_NAMES) return true;
      if (byClass.sizeOf(step) >= SAME_CLASS) return !byClass.standsOut(step);
      return mayBeKey(step) && byLayout.sizeOf(step) >= SAME_LAYOUT && !byLayout.standsOut(step);
    };
  };
}

/** Steps, counted and weighed by their target and one further trait. */
class Crowds {
  readonly #index = new PairIndex();
  readonly #sizes: number[] = [];
  readonly #weights: number[] = [];
  readonly #weight: Float64Array;
  readonly #find: (step: number) => number;

  constructor(
    members: readonly number[],
    namesIn: (step: number) => number,
    weight: Float64Array,
    target: (step: number) => number,
    trait: (step: number) => number,
  ) {
    this.#weight = weight;
    this.#find = (step) => this.#index.find(target(step), trait(step));
    for (const step of members) {
      const crowd = this.#index.intern(target(step), trait(step));
      this.#sizes[crowd] = (this.#sizes[crowd] ?? 0) + namesIn(step);
      this.#weights[crowd] = (this.#weights[crowd] ?? 0) + weight[step];
    }
  }

  sizeOf(step: number): number {
    const crowd = this.#find(step);
    return crowd < 0 ? 0 : this.#sizes[crowd];
  }

  standsOut(step: number): boolean {
    const crowd = this.#find(step);
    const own = this.#weight[step];
    const average = (this.#weights[crowd] - own) / (this.#sizes[crowd] - 1);
    return own > average * OUTLIER_FACTOR && own > this.#weights[crowd] * OUTLIER_SHARE;
  }
}
