// The dump at exit lacks what a program lets go of as it ends, so this notes how much it had.

/** Bounds the bytes that are alive in a heap, from its readings and its collections. */
export class LiveBytes {
  /** The bytes in use at the latest collection, or fewer if a reading has shown that since. */
  least: number = 0;
  /** The latest reading, garbage included. */
  most: number = 0;
  /** The most that came and went between two collections. */
  garbage: number = 0;
  #stretch: { readonly start: number; highest: number } | undefined;

  onReading(inUse: number): void {
    [this.least, this.most] = [Math.min(this.least, inUse), inUse];
    if (this.#stretch) this.#stretch.highest = Math.max(this.#stretch.highest, inUse);
  }

  /** The first one finds what start-up has left, which says nothing of the work. */
  onCollection(inUse: number): void {
    const { start = 0, highest = 0 } = this.#stretch ?? {};
    this.garbage = Math.max(this.garbage, highest - Math.max(start, inUse));
    this.least = this.most = inUse;
    this.#stretch = { start: inUse, highest: inUse };
  }
}
