import { Column, type Heap, PairIndex } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { ROOT } from "../graph/forest.js";
import { hash, HIGH, LOW } from "../hash.js";
import type { PathGroup } from "../paths/groups.js";
import type { Survey } from "./survey.js";

/**
 * The objects of a dump whose ids are stable. With it, what is new in a later dump can be told
 * from what has only come to have another shortest path.
 */
export class Census {
  readonly #objects = new PairIndex();
  readonly #bytes = new Column(Float64Array);

  constructor({ heap }: Survey) {
    const keyOf = createKeys(heap);
    for (const object of Analysis.of(heap).shortest.order) {
      const isNew = this.#objects.intern(...keyOf(object)) === this.#bytes.length;
      if (isNew) this.#bytes.push(heap.bytes[object]);
    }
  }

  /** For each group of a later dump: the bytes of its new objects, and what its old ones gained. */
  newBytes({ heap, groups }: Survey): Map<PathGroup, number> {
    const keyOf = createKeys(heap);
    const { order, parent } = Analysis.of(heap).shortest;
    const groupOf = groups.groupOf.slice();
    const bytes = new Float64Array(groups.all.length);
    for (const object of order) {
      if (groupOf[object] < 0)
        groupOf[object] = parent[object] === ROOT ? 0 : groupOf[parent[object]];
      const known = this.#objects.find(...keyOf(object));
      bytes[groupOf[object]] += heap.bytes[object] - (known < 0 ? 0 : this.#bytes.data[known]);
    }
    return new Map(groups.all.map((group) => [group, bytes[group.index]]));
  }
}

/** The class is part of the key, so that dumps of two processes do not match by chance. */
function createKeys(heap: Heap): (object: number) => [number, number] {
  const classes = heap.shapes.map((shape) => hash(shape.class, 0, LOW));
  return (object) => {
    const id = heap.id(object);
    const seed = classes[heap.shapeOf[object]];
    return [hash(id, seed, LOW), hash(id, seed, HIGH)];
  };
}
