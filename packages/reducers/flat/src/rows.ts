import {
  Column,
  createRowIndex,
  type Frame,
  type Grouping,
  type Labels,
  NONE,
  PairIndex,
  type Place,
  placeOf,
  placeOfLabels,
} from "@profpipe/core";

export interface FlatRow extends Place {
  readonly self: number;
  readonly total: number;
  /** The objects behind `self`, when the metric is bytes and the source counts them. */
  readonly count?: number;
}

/** The rows of a table under construction, one group of labels after the other. */
export class Rows {
  readonly #grouping: Grouping;
  readonly #frameRow: (frame: Frame) => number;
  readonly #index = new PairIndex();
  readonly #places: Place[] = [];
  readonly #selves = new Column(Float64Array);
  readonly #counts = new Column(Float64Array);
  readonly #totals = new Column(Float64Array);
  /** The latest walk that met each row. */
  readonly #met = new Column(Int32Array);
  /** By frame id: its latest row, plus one. Rows before `#groupStart` are out of date. */
  readonly #known = new Column(Int32Array);
  #labels: Labels = {};
  #group = -1;
  #groupStart = 0;
  #walk = 0;

  constructor(grouping: Grouping) {
    this.#grouping = grouping;
    this.#frameRow = createRowIndex(grouping.frames ?? "function");
  }

  beginGroup(labels: Labels): void {
    this.#labels = labels;
    this.#group++;
    this.#groupStart = this.#places.length;
  }

  /** The row of a frame, or of no frame, in the current group. Frames are of one table. */
  of(frame: Frame | undefined): number {
    if (frame === undefined) return this.#intern(undefined);
    const known = this.#known;
    while (known.length <= frame.id) known.push(0);
    if (known.data[frame.id] <= this.#groupStart) known.data[frame.id] = this.#intern(frame) + 1;
    return known.data[frame.id] - 1;
  }

  addSelf(frame: Frame | undefined, weight: number, count: number): void {
    const row = this.of(frame);
    this.#selves.data[row] += weight;
    this.#counts.data[row] += count;
  }

  addTotal(row: number, weight: number): void {
    this.#totals.data[row] += weight;
  }

  /** Adds a stack's weight once to each distinct row on it. */
  addTotals(frames: readonly Frame[], weight: number): void {
    const walk = ++this.#walk;
    for (let i = frames.length - 1; i >= 0; i--) {
      const row = this.of(frames[i]);
      if (this.#met.data[row] !== walk) this.addTotal(row, weight);
      this.#met.data[row] = walk;
    }
  }

  /** In the order first met. */
  finish(hasCounts: boolean): FlatRow[] {
    return this.#places.map((place, row) => ({
      ...place,
      self: this.#selves.data[row],
      total: this.#totals.data[row],
      ...(hasCounts && { count: this.#counts.data[row] }),
    }));
  }

  #intern(frame: Frame | undefined): number {
    const row = this.#index.intern(this.#group, frame ? this.#frameRow(frame) : -1);
    if (row === this.#places.length) {
      this.#places.push(this.#placeOf(frame));
      for (const column of [this.#selves, this.#counts, this.#totals, this.#met]) column.push(0);
    }
    return row;
  }

  #placeOf(frame: Frame | undefined): Place {
    const { frames, labels: keys } = this.#grouping;
    const ofLabels = placeOfLabels(this.#labels, keys);
    if (!frames) return ofLabels;
    const ofFrame = frame ? placeOf(frame, frames) : { name: NONE, file: "", line: 0 };
    return keys.length > 0 ? { ...ofFrame, labels: ofLabels.labels } : ofFrame;
  }
}
