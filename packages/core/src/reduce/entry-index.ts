import type { Labels } from "../events/labels.js";
import { store } from "../stacks/memo.js";
import type { Stack } from "../stacks/stack.js";
import { cached } from "../util/cached.js";
import { PairIndex } from "../util/pair-index.js";

/** Finds an entry by its stack and labels. The stacks are of one table, and the labels interned. */
export class EntryIndex<E extends { readonly labels: Labels }> {
  /** The first entry of each stack. Most stacks have no other, and are spared the hashing. */
  readonly #first: (E | undefined)[] = [];
  readonly #labelIds = new Map<Labels, number>();
  readonly #pairs = new PairIndex();
  readonly #others: E[] = [];

  get isEmpty(): boolean {
    return this.#first.length === 0;
  }

  /** The entry, which `create` makes if there is none yet. */
  find(stack: Stack, labels: Labels, create: (stack: Stack, labels: Labels) => E): E {
    const at = stack === null ? 0 : stack.ordinal + 1;
    const first = this.#first[at] ?? store(this.#first, at, create(stack, labels));
    if (first.labels === labels) return first;
    const labelId = cached(this.#labelIds, labels, this.#nextLabelId);
    return (this.#others[this.#pairs.intern(at, labelId)] ??= create(stack, labels));
  }

  /** In no particular order. */
  entries(): E[] {
    return [...this.#first.filter((entry) => entry !== undefined), ...this.#others];
  }

  readonly #nextLabelId = (): number => this.#labelIds.size;
}
