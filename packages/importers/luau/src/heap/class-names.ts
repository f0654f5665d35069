// Luau's classes are metatables, which are known only by what the program calls them.
import type { Output } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { Dump } from "./dump.js";
import { Field, Type } from "./fields.js";
import type { UpvalueNames } from "./upvalues.js";

/** Not `mt`, `self` or `M`. */
const CLASS_NAME = /^[A-Z]\w+$/;
const FILTER_BITS = 16;

/** The names of the metatables that have one: their own, or the commonest of the variables and keys that hold them. */
export function nameMetatables(
  dump: Dump,
  metatables: readonly number[],
  upvalues: UpvalueNames,
  out: Output,
): Map<number, string> {
  const parentOf = (table: number): number => dump.valueUnder(table, "__index");
  const votes = new Map(
    metatables
      .flatMap((each) => [each, parentOf(each)])
      .map((each) => [each, new Map<string, number>()]),
  );
  votes.delete(-1);
  function vote(table: number, name: string | undefined): void {
    const names = votes.get(table);
    if (names && name && CLASS_NAME.test(name) && out.key(name) === name)
      names.set(name, (names.get(name) ?? 0) + 1);
  }

  // Most references are ruled out by their address, without a look-up.
  const { entries, types, first } = dump;
  const slotOf = (low: number): number => (low >>> 3) & (2 ** FILTER_BITS - 1);
  const mayBe = new Uint8Array(2 ** FILTER_BITS);
  for (const table of votes.keys()) mayBe[slotOf(dump.addresses.lowOf(table))] = 1;
  for (let object = 0; object < dump.count && votes.size > 0; object++) {
    if (types[object] === Type.table) {
      for (
        let key = first[object];
        key < first[object + 1] && entries.field(key) === Field.pairs;
        key += 2
      ) {
        if (mayBe[slotOf(entries.low(key + 1))] && votes.has(dump.target(key + 1)))
          vote(dump.target(key + 1), dump.text(dump.contentsOf(dump.target(key))));
      }
    } else if (types[object] === Type.function) {
      for (const each of upvalues.of(object)) if (each) vote(each.value, each.name);
    } else if (types[object] === Type.thread) {
      const [slots, names, end] = [Field.stack, Field.stacknames, Field.stacknames + 1].map(
        (field) => dump.lowerBound(object, field),
      );
      for (let i = 0; slots + i < names && names + i < end; i++)
        vote(dump.target(slots + i), dump.text(names + i));
    }
  }

  const known = new Map<number, string | undefined>();
  const nameOf = (table: number): string | undefined =>
    table < 0 || types[table] !== Type.table
      ? undefined
      : cached(
          known,
          table,
          () =>
            ownName(table) ??
            [...(votes.get(table) ?? [])]
              .sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1))
              .at(0)?.[0],
        );
  function ownName(table: number): string | undefined {
    const name = dump.stringUnder(table, "__name") ?? dump.stringUnder(table, "ClassName");
    return name && out.key(name) === name ? name : undefined;
  }
  return new Map(
    metatables.flatMap((table) => {
      const name = nameOf(table) ?? nameOf(parentOf(table));
      return name ? [[table, name] as const] : [];
    }),
  );
}
