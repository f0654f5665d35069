import type { Labels } from "../events/labels.js";
import { createRowIndex, type Grouping, NONE, placeOf, placeOfLabels } from "../reports/places.js";
import type { Place } from "../reports/report.js";
import type { Frame } from "../stacks/stack.js";
import { checkMemory } from "../util/check-memory.js";
import { PairIndex } from "../util/pair-index.js";

/** Numbers the rows of a call tree: each is a group of labels, and a key of frames or none. */
export class Rows {
  readonly #grouping: Grouping;
  readonly #keyOf: (frame: Frame) => number;
  readonly #index = new PairIndex();
  readonly #frames: (Frame | undefined)[] = [];

  constructor(
    grouping: Grouping,
    keyOf: (frame: Frame) => number = createRowIndex(grouping.frames ?? "function"),
  ) {
    this.#grouping = grouping;
    this.#keyOf = keyOf;
  }

  get count(): number {
    return this.#frames.length;
  }

  of(group: number, frame: Frame | undefined): number {
    const row = this.#index.intern(group, frame ? this.#keyOf(frame) : -1);
    if (row === this.#frames.length) this.#frames.push(frame);
    return row;
  }

  /** True when `frame` prints otherwise than the first frame of its row. */
  isVariant(row: number, { displayName, displayPath }: Frame): boolean {
    const first = this.#frames[row] as Frame;
    return displayName !== first.displayName || displayPath !== first.displayPath;
  }

  groupOf(row: number): number {
    return this.#index.first(row);
  }

  frameOf(row: number): Frame | undefined {
    return this.#frames[row];
  }

  /** @param labels - Those of the row's group. */
  placeOf(row: number, labels: Labels): Place {
    checkMemory();
    const { frames, labels: keys } = this.#grouping;
    if (!frames) return placeOfLabels(labels, keys);
    const frame = this.#frames[row];
    const place = frame ? placeOf(frame, frames) : { name: NONE, file: "", line: 0 };
    return keys.length > 0 ? { ...place, labels: placeOfLabels(labels, keys).labels } : place;
  }
}
