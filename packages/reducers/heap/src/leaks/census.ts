import type { Heap } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { UNREACHABLE } from "../graph/forest.js";
import { hash, HIGH, LOW } from "../hash.js";
import type { PathGroup } from "../paths/groups.js";
import { nearestGroups, type Survey } from "./survey.js";

/** What a group of a later dump has that the counted one did not. */
export interface Fresh {
  /** How many objects at its very path are new. */
  count: number;
  /** The bytes of its new objects, and what its old ones gained. */
  bytes: number;
  /** The part of those that is the runtime's machinery. */
  internalBytes: number;
}

/**
 * The objects of a dump whose ids are stable. With it, what is new in a later dump can be told
 * from what has only come to have another shortest path.
 */
export class Census {
  readonly #bytes: Float64Array;
  readonly #keys: Keys;
  /** A hash table of chains. Both arrays hold an object plus one, so that 0 is the end. */
  readonly #first: Uint32Array;
  readonly #next: Uint32Array;

  constructor(heap: Heap) {
    const { parent } = Analysis.of(heap).shortest;
    const { serial } = (this.#keys = keysOf(heap));
    const first = (this.#first = new Uint32Array(2 ** Math.ceil(Math.log2(heap.count + 1))));
    const next = (this.#next = new Uint32Array(heap.count));
    this.#bytes = heap.bytes;
    for (let object = 0; object < heap.count; object++) {
      if (parent[object] === UNREACHABLE || this.#find(this.#keys, object) >= 0) continue;
      const slot = serial[object] & (first.length - 1);
      next[object] = first[slot];
      first[slot] = object + 1;
    }
  }

  /** Tells the objects of a later dump that the counted one did not have. */
  newIn(heap: Heap): (object: number) => boolean {
    const keys = keysOf(heap);
    return (object) => this.#find(keys, object) < 0;
  }

  freshIn(survey: Survey): Map<PathGroup, Fresh> {
    const { heap, groups } = survey;
    const [keys, groupOf] = [keysOf(heap), nearestGroups(survey)];
    const all = groups.all.map((): Fresh => ({ count: 0, bytes: 0, internalBytes: 0 }));
    for (let object = 0; object < heap.count; object++) {
      if (groupOf[object] < 0) continue;
      const fresh = all[groupOf[object]];
      const known = this.#find(keys, object);
      const bytes = heap.bytes[object] - (known < 0 ? 0 : this.#bytes[known]);
      fresh.bytes += bytes;
      if (heap.shapes[heap.shapeOf[object]].internal) fresh.internalBytes += bytes;
      if (known < 0 && groups.groupOf[object] >= 0) fresh.count++;
    }
    return new Map(groups.all.map((group) => [group, all[group.index]]));
  }

  /** The counted object that has the same keys as this one, or -1. */
  #find({ serial, check }: Keys, object: number): number {
    const own = this.#keys;
    let known = this.#first[serial[object] & (this.#first.length - 1)] - 1;
    while (
      known >= 0 &&
      (own.serial[known] !== serial[object] || own.check[known] !== check[object])
    )
      known = this.#next[known] - 1;
    return known;
  }
}

/** Two hashes of each object's id. */
interface Keys {
  /** Close for ids that are close. Dumps list them mostly in order, so the table stays in cache. */
  readonly serial: Int32Array;
  /** It includes the class, so that dumps of two processes do not match by chance. */
  readonly check: Int32Array;
}

function keysOf(heap: Heap): Keys {
  const classes = Int32Array.from(heap.shapes, (shape) => hash(shape.class, 0, LOW));
  const serial = new Int32Array(heap.count);
  const check = new Int32Array(heap.count);
  for (let object = 0; object < heap.count; object++) {
    const id = heap.id(object);
    let sum = 0;
    for (let at = 0; at < id.length; at++) sum = (Math.imul(sum, 11) + id.charCodeAt(at)) | 0;
    serial[object] = sum;
    check[object] = hash(id, classes[heap.shapeOf[object]], HIGH);
  }
  return { serial, check };
}
