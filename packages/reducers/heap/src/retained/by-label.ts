import { type HeapObject, labelOf, type Labels, placeOfLabels } from "@profpipe/core";
import { findRetention, tallyBy } from "../graph/retention.js";
import { PathIndex } from "../paths/path-index.js";
import type { Selection } from "../selection.js";
import type { Rows } from "./rows.js";

/** Numbers objects by the values of some labels. */
export class LabelKeys {
  readonly #names: readonly string[];
  readonly #keys = new Map<string, number>();
  readonly #values: Labels[] = [];
  /** By shape: the latest event and its key. Only an operator can tell two of a shape apart. */
  readonly #latest = new Map<number, { event: HeapObject; key: number }>();
  #keyOf: Int32Array | undefined;

  constructor(names: readonly string[]) {
    this.#names = names;
  }

  add(event: HeapObject): void {
    const { heap, index } = event;
    let latest = this.#latest.get(heap.shapeOf[index]);
    if (latest?.event.labels !== event.labels || latest.event.class !== event.class) {
      this.#latest.set(heap.shapeOf[index], (latest = { event, key: this.#intern(event) }));
    }
    (this.#keyOf ??= new Int32Array(heap.count).fill(-1))[index] = latest.key;
  }

  /** A row for each key: what its reachable objects retain together, largest first. */
  rows({ heap }: Selection, limit: number): Rows {
    const retention = findRetention(heap);
    const tallies = tallyBy(heap, retention, (object) => this.#keyOf?.[object] ?? -1);
    const paths = new PathIndex(heap);
    const rows = [...tallies]
      .sort(([, a], [, b]) => b.retained - a.retained)
      .slice(0, limit)
      .map(([key, { count, self, retained, largest }]) => {
        const { name, labels } = placeOfLabels(this.#values[key], this.#names);
        const path = paths.text(paths.pathTo(largest));
        return { id: heap.id(largest), name, labels, count, self, retained, path };
      });
    return { rows, available: tallies.size, dominators: retention.dominators };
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
