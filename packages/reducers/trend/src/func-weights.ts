import { Column, PairIndex } from "@profpipe/core";

/** A weight for each function in each part. */
export class FuncWeights {
  readonly #pairs = new PairIndex();
  readonly #weights = new Column(Float64Array);

  add(part: number, func: number, weight: number): void {
    const pair = this.#pairs.intern(part, func);
    this.#weights.extend(pair + 1);
    this.#weights.data[pair] += weight;
  }

  forEach(visit: (part: number, func: number, weight: number) => void): void {
    for (let pair = 0; pair < this.#pairs.size; pair++) {
      visit(this.#pairs.first(pair), this.#pairs.second(pair), this.#weights.data[pair]);
    }
  }
}
