import { checkMemory } from "./check-memory.js";

/** Those numbers of a list that may not be 0, with their distinct indices, in any order. */
export interface Sparse {
  readonly indices: readonly number[];
  readonly values: readonly number[];
}

export const NO_VALUES: Sparse = { indices: [], values: [] };

export function sparseOf(list: readonly number[]): Sparse {
  const indices = [...list.keys()].filter((index) => list[index] !== 0);
  return { indices, values: indices.map((index) => list[index]) };
}

export function denseOf({ indices, values }: Sparse, length: number): number[] {
  const list = new Array<number>(length).fill(0);
  indices.forEach((index, i) => (list[index] = values[i]));
  return list;
}

/** So many lists, into whose cells `fill` puts each value once. */
export function sparseLists(
  count: number,
  fill: (put: (list: number, index: number, value: number) => void) => void,
): Sparse[] {
  const lists = new Array<{ indices: number[]; values: number[] } | undefined>(count);
  fill((at, index, value) => {
    checkMemory();
    const list = lists[at];
    // An array that is pushed to takes room for 16 more.
    if (!list) return void (lists[at] = { indices: [index], values: [value] });
    list.indices.push(index);
    list.values.push(value);
  });
  return Array.from(lists, (list) => list ?? NO_VALUES);
}

/** Adds values up by index, again and again, in a time that follows the values and not the length. */
export class SparseSum {
  readonly #sums: Float64Array;
  readonly #isUsed: Uint8Array;
  #indices: number[] = [];

  constructor(length: number) {
    this.#sums = new Float64Array(length);
    this.#isUsed = new Uint8Array(length);
  }

  has(index: number): boolean {
    return this.#isUsed[index] === 1;
  }

  get(index: number): number {
    return this.#sums[index];
  }

  add(index: number, value: number): void {
    if (this.#isUsed[index] === 0) this.#indices.push(index);
    this.#isUsed[index] = 1;
    this.#sums[index] += value;
  }

  /** Gives the sums, and begins anew. */
  take(): Sparse {
    const indices = this.#indices;
    const values = indices.map((index) => this.#sums[index]);
    for (const index of indices) this.#sums[index] = this.#isUsed[index] = 0;
    this.#indices = [];
    return { indices, values };
  }
}

/** Gives a function that moves each value to another index, or drops it for -1, and adds up those that meet. */
export function regrouping(
  length: number,
  indexOf: (index: number) => number,
): (list: Sparse) => Sparse {
  const sum = new SparseSum(length);
  return ({ indices, values }) => {
    indices.forEach((index, i) => {
      const target = indexOf(index);
      if (target >= 0) sum.add(target, values[i]);
    });
    return sum.take();
  };
}
