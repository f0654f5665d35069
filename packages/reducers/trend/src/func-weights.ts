import { Column, PairIndex } from "@profpipe/core";

/** A weight for each function in each part. Parts mostly come in order, which spares an index of millions of pairs. */
export class FuncWeights {
  /** These three are by cell. Cell 0 is of no part. */
  readonly #parts = new Column(Int32Array);
  readonly #funcs = new Column(Int32Array);
  readonly #weights = new Column(Float64Array);
  /** By function, its cell in the last part that has it. */
  readonly #lastCells = new Column(Int32Array);
  /** What comes for an earlier part gets one further cell. */
  readonly #late = new PairIndex();
  readonly #lateCells: number[] = [];

  constructor() {
    this.#newCell(-1, 0);
  }

  add(part: number, func: number, weight: number): void {
    this.#lastCells.extend(func + 1);
    let cell = this.#lastCells.data[func];
    const last = this.#parts.data[cell];
    if (part > last) cell = this.#lastCells.data[func] = this.#newCell(part, func);
    else if (part < last)
      cell = this.#lateCells[this.#late.intern(part, func)] ??= this.#newCell(part, func);
    this.#weights.data[cell] += weight;
  }

  /** A pair may be visited twice, each time with some of its weight. */
  forEach(visit: (part: number, func: number, weight: number) => void): void {
    for (let cell = 1; cell < this.#parts.length; cell++)
      visit(this.#parts.data[cell], this.#funcs.data[cell], this.#weights.data[cell]);
  }

  #newCell(part: number, func: number): number {
    this.#parts.push(part);
    this.#funcs.push(func);
    this.#weights.push(0);
    return this.#parts.length - 1;
  }
}
