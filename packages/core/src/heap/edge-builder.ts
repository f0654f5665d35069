import { Column } from "../util/column.js";
import type { EdgeKind, HeapEdges } from "./heap.js";

const KIND_MASK = 0b111;
export const WEAK = 0b1000;
const INTERNED_NAME = 0b1_0000;

/** Packs edges by holder. They may come in any order, but holder by holder is the cheapest. */
export class EdgeBuilder {
  readonly #targets = new Column(Uint32Array);
  readonly #flags = new Column(Uint8Array);
  readonly #names = new Column(Uint32Array);
  readonly #strings = new Map<string, number>();
  /** Where each holder's edges begin, for as long as holders come in order. */
  readonly #first = new Column(Uint32Array);
  /** Each edge's holder, kept only once the order has been broken. */
  #holders: Column<Uint32Array> | undefined;

  reserve(count: number): void {
    this.#targets.reserve(count);
    this.#flags.reserve(count);
    this.#names.reserve(count);
  }

  add(from: number, to: number, kind: EdgeKind, name: string | number, weak: boolean): void {
    if (this.#holders === undefined && from < this.#first.length - 1) this.#listHolders();
    if (this.#holders) this.#holders.push(from);
    else while (this.#first.length <= from) this.#first.push(this.#targets.length);

    this.#targets.push(to);
    const isString = typeof name === "string";
    this.#flags.push(kind | (weak ? WEAK : 0) | (isString ? INTERNED_NAME : 0));
    this.#names.push(isString ? this.#intern(name) : name);
  }

  build(objectCount: number, nameOf: (kind: EdgeKind, key: number) => string): HeapEdges {
    const { first, targets, flags, names } = this.#holders
      ? this.#sorted(this.#holders.view(), objectCount)
      : this.#inOrder(objectCount);
    if (first.length !== objectCount + 1 || first[objectCount] !== targets.length) {
      throw new RangeError("an edge starts at an object that was never added");
    }
    for (let edge = 0; edge < targets.length; edge++) {
      if (targets[edge] >= objectCount) {
        throw new RangeError(`an edge leads to object ${targets[edge]}, which was never added`);
      }
    }
    return viewEdges({ first, targets, flags, names }, [...this.#strings.keys()], nameOf);
  }

  #intern(name: string): number {
    let key = this.#strings.get(name);
    if (key === undefined) this.#strings.set(name, (key = this.#strings.size));
    return key;
  }

  #listHolders(): void {
    const count = this.#targets.length;
    const first = this.#first.view();
    const holders = new Column(Uint32Array, this.#targets.data.length);
    first.forEach((start, holder) => {
      holders.data.fill(holder, start, holder + 1 < first.length ? first[holder + 1] : count);
    });
    holders.length = count;
    this.#holders = holders;
  }

  #inOrder(objectCount: number): EdgeColumns {
    while (this.#first.length <= objectCount) this.#first.push(this.#targets.length);
    return {
      first: this.#first.view(),
      targets: this.#targets.view(),
      flags: this.#flags.view(),
      names: this.#names.view(),
    };
  }

  // A counting sort, which keeps each holder's edges in the order given.
  #sorted(holders: Uint32Array, objectCount: number): EdgeColumns {
    const count = holders.length;
    const first = new Uint32Array(objectCount + 1);
    for (let edge = 0; edge < count; edge++) first[holders[edge] + 1]++;
    for (let object = 0; object < objectCount; object++) first[object + 1] += first[object];

    const next = first.slice();
    const targets = new Uint32Array(count);
    const flags = new Uint8Array(count);
    const names = new Uint32Array(count);
    for (let edge = 0; edge < count; edge++) {
      const at = next[holders[edge]]++;
      targets[at] = this.#targets.data[edge];
      flags[at] = this.#flags.data[edge];
      names[at] = this.#names.data[edge];
    }
    return { first, targets, flags, names };
  }
}

export interface EdgeColumns {
  readonly first: Uint32Array;
  readonly targets: Uint32Array;
  readonly flags: Uint8Array;
  readonly names: Uint32Array;
}

export function viewEdges(
  { first, targets, flags, names }: EdgeColumns,
  strings: readonly string[],
  nameOf: (kind: EdgeKind, key: number) => string,
): HeapEdges {
  const kind = (edge: number): EdgeKind => (flags[edge] & KIND_MASK) as EdgeKind;
  return {
    count: targets.length,
    first,
    targets,
    kind,
    isWeak: (edge) => (flags[edge] & WEAK) !== 0,
    name: (edge) =>
      flags[edge] & INTERNED_NAME ? strings[names[edge]] : nameOf(kind(edge), names[edge]),
    nameKey: (edge) => (flags[edge] & INTERNED_NAME ? -1 - names[edge] : names[edge]),
  };
}
