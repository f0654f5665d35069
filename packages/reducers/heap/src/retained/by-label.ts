import { type HeapObject, labelOf, type Labels, placeOfLabels } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { tallyBy } from "../graph/retention.js";
import { ObjectValues } from "../object-values.js";
import type { Selection } from "../selection.js";
import type { Rows } from "./rows.js";

/** Numbers objects by the values of some labels. */
export class LabelKeys {
  readonly #names: readonly string[];
  readonly #keys = new Map<string, number>();
  readonly #values: Labels[] = [];
  /** By shape: the latest event and its key. Only an operator can tell two of a shape apart. */
  #latest: ({ event: HeapObject; key: number } | undefined)[] = [];
  #keyOf: ObjectValues<Int32Array> | undefined;

  constructor(names: readonly string[]) {
    this.#names = names;
  }

  add(event: HeapObject): void {
    const { heap, index } = event;
    if (!this.#keyOf) {
      this.#keyOf = new ObjectValues(heap, (length) => new Int32Array(length).fill(-1));
      this.#latest = heap.shapes.map(() => undefined);
    }
    let latest = this.#latest[heap.shapeOf[index]];
    if (latest?.event.labels !== event.labels || latest.event.class !== event.class) {
      latest = this.#latest[heap.shapeOf[index]] = { event, key: this.#intern(event) };
    }
    this.#keyOf.set(event, latest.key);
  }

  /** A row for each key: what its reachable objects retain together, largest first. */
  rows({ heap }: Selection, limit: number): Rows {
    const analysis = Analysis.of(heap);
    const tallies = this.#keyOf ? tallyBy(analysis, this.#keyOf.all, this.#values.length) : [];
    const rows = tallies
      .sort((a, b) => b.retained - a.retained)
      .slice(0, limit)
      .map(({ key, count, self, retained, largest }) => {
        const { name, labels } = placeOfLabels(this.#values[key], this.#names);
        const path = analysis.pathText(largest);
        return { id: heap.id(largest), name, labels, count, self, retained, path };
      });
    return { rows, available: tallies.length };
  }

  #intern(event: HeapObject): number {
    const pairs = this.#names.map((name) => [name, labelOf(event, name)] as const);
    const text = JSON.stringify(pairs);
    let key = this.#keys.get(text);
    if (key === undefined) {
      key = this.#values.push(Object.fromEntries(pairs)) - 1;
      this.#keys.set(text, key);
    }
    return key;
  }
}
