/** Four to 32 bytes that are compared four at a time: up to eight of them without a loop. */
export class Phrase {
  static readonly shortest = 4;
  length = 0;
  #head = 0;
  readonly #middle = new Int32Array(8);
  #tail = 0;

  constructor(ascii: string) {
    this.set(new DataView(new TextEncoder().encode(ascii).buffer), 0, ascii.length);
  }

  set(view: DataView, at: number, length: number): void {
    this.length = length;
    this.#head = view.getInt32(at, true);
    this.#tail = view.getInt32(at + length - 4, true);
    for (let i = 4; i < length - 4; i += 4) this.#middle[i >> 2] = view.getInt32(at + i, true);
  }

  isAt(view: DataView, at: number): boolean {
    const { length } = this;
    return (
      view.getInt32(at, true) === this.#head &&
      view.getInt32(at + length - 4, true) === this.#tail &&
      (length <= 8 || this.#middleIsAt(view, at))
    );
  }

  #middleIsAt(view: DataView, at: number): boolean {
    for (let i = 4; i < this.length - 4; i += 4) {
      if (view.getInt32(at + i, true) !== this.#middle[i >> 2]) return false;
    }
    return true;
  }
}
