import { cached } from "@profpipe/core/internal";
import { type Dump, objectAt } from "./dump.js";
import { Field, Type } from "./fields.js";

/** The names of captured variables, which only profpipe.h writes. */
export class UpvalueNames {
  readonly #dump: Dump;
  /** By proto. Which upvalues hold objects may differ from closure to closure. */
  readonly #lists = new Map<number, (readonly string[])[]>();
  #sole: Set<string> | undefined;

  constructor(dump: Dump) {
    this.#dump = dump;
    for (const [address, names] of dump.extras?.upvalues ?? []) {
      const closure = objectAt(dump, address);
      const proto = closure < 0 ? -1 : this.#protoOf(closure);
      if (proto >= 0) cached(this.#lists, proto, () => []).push(names);
    }
  }

  /** For each of a closure's entries in `upvalues`, its name and the object that it holds. Empty if not known. */
  of(closure: number): ({ name: string; value: number } | undefined)[] {
    const dump = this.#dump;
    const lists = this.#lists.size > 0 && this.#lists.get(this.#protoOf(closure));
    if (!lists) return [];
    const values: number[] = [];
    const end = dump.lowerBound(closure, Field.upvalues + 1);
    for (let entry = dump.lowerBound(closure, Field.upvalues); entry < end; entry++) {
      const target = dump.target(entry);
      const isCell = target >= 0 && dump.types[target] === Type.upvalue;
      values.push(isCell ? dump.target(dump.entryOf(target, Field.object)) : target);
    }
    const count = values.filter((value) => value >= 0).length;
    const fitting = lists.filter(({ length }) => length === count);
    let next = 0;
    return fitting.length === 1
      ? values.map((value) => (value < 0 ? undefined : { name: fitting[0][next++], value }))
      : [];
  }

  /** True if every variable of this name holds the same object. */
  isSole(name: string): boolean {
    return (this.#sole ??= this.#findSole()).has(name);
  }

  #findSole(): Set<string> {
    const { types, count } = this.#dump;
    const [values, shared] = [new Map<string, number>(), new Set<string>()];
    for (let closure = 0; closure < count; closure++) {
      if (types[closure] !== Type.function) continue;
      for (const { name, value } of this.of(closure).filter((each) => each !== undefined)) {
        if (cached(values, name, () => value) !== value) shared.add(name);
      }
    }
    return new Set([...values.keys()].filter((name) => !shared.has(name) && name !== "self"));
  }

  #protoOf(closure: number): number {
    return this.#dump.target(this.#dump.entryOf(closure, Field.proto));
  }
}
