/** Four to twelve bytes that are compared as three overlapping words, without a loop. */
export class Phrase {
  static readonly shortest = 4;
  length = 0;
  #middleAt = 0;
  #head = 0;
  #middle = 0;
  #tail = 0;

  constructor(ascii: string) {
    this.set(new DataView(new TextEncoder().encode(ascii).buffer), 0, ascii.length);
  }

  set(view: DataView, at: number, length: number): void {
    this.length = length;
    this.#middleAt = (length - 4) >> 1;
    this.#head = view.getInt32(at, true);
    this.#middle = view.getInt32(at + this.#middleAt, true);
    this.#tail = view.getInt32(at + length - 4, true);
  }

  isAt(view: DataView, at: number): boolean {
    return (
      view.getInt32(at, true) === this.#head &&
      view.getInt32(at + this.#middleAt, true) === this.#middle &&
      view.getInt32(at + this.length - 4, true) === this.#tail
    );
  }
}
