import type { Labels } from "../events/labels.js";
import type { Stack } from "../stacks/stack.js";
import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";

/** Finds an entry's number by its stack and labels. The stacks are of one table. */
export class EntryIndex {
  /**
   * By a stack's ordinal: the labels id and the entry, plus one, that it first came with. Most
   * stacks come with no others, and are spared the hashing.
   */
  readonly #first = new Column(Int32Array);
  readonly #pairs = new PairIndex();
  readonly #others = new Column(Int32Array);
  readonly #labelIds = new Map<Labels, number>();
  #labels: Labels | undefined;
  #labelId = 0;

  /** The entry of this stack and these interned labels. If they are new, it is `fresh`. */
  intern(stack: Stack, labels: Labels, fresh: number): number {
    if (labels !== this.#labels) {
      this.#labels = labels;
      this.#labelId = cached(this.#labelIds, labels, () => this.#labelIds.size);
    }
    const at = stack === null ? 0 : 2 * stack.ordinal + 2;
    this.#first.extend(at + 2);
    const first = this.#first.data;
    if (first[at + 1] === 0) {
      first[at] = this.#labelId;
      first[at + 1] = fresh + 1;
    }
    if (first[at] === this.#labelId) return first[at + 1] - 1;
    const other = this.#pairs.intern(at, this.#labelId);
    if (other === this.#others.length) this.#others.push(fresh);
    return this.#others.data[other];
  }
}
