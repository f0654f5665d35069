// A collection is reached through code that many functions share, and is far larger than the rest of
// that. Shared out in proportion, most of it would look like work of the function that set it off.
import type { Place, Routine } from "@profpipe/importer-callgrind";
import { groupBy } from "@profpipe/core/internal";

/** Valgrind has to name a collector with this many callers, to reach a function of the program. */
export const CALLERS: number = 12;

/** The function and its callers, without the level of a recursion. */
const chainOf = ({ name }: Routine): string[] =>
  name.split("'").filter((piece) => !/^\d+$/.test(piece));

/** Makes each call of the collector one of the program's function that led to it. */
export function hoistCollections(
  places: readonly Place[],
  collector: RegExp,
  program: RegExp,
): readonly Place[] {
  const nameOf = ({ name }: Routine): string => name.split("'", 1)[0];
  const collections = places.filter(({ callee }) => callee && collector.test(nameOf(callee)));
  if (collections.length === 0) return places;
  const calls = groupBy(
    places.filter(({ callee }) => callee),
    ({ callee }) => nameOf(callee as Routine),
  );
  const hoisted = collections.flatMap((collection) => {
    const chain = chainOf(collection.callee as Routine);
    const top = chain.findIndex((name) => program.test(name));
    if (top < 2 || chain.slice(1, top).some((name) => collector.test(name))) return [];
    const isAt = (routine: Routine, at: number): boolean =>
      chainOf(routine).every((name, i) => name === (chain[at + i] ?? name));
    const cost = collection.values[0];
    let taken: Place[] = [];
    for (let at = 1; at < top; at++) {
      const between = (calls.get(chain[at]) ?? []).filter(
        ({ routine, callee }) => isAt(callee as Routine, at) && isAt(routine, at + 1),
      );
      taken = takeFrom(between, cost);
    }
    for (const { values } of taken) collection.values[0] -= values[0];
    return taken.map((call) => ({ ...call, callee: collection.callee }));
  });
  return [...places, ...hoisted];
}

/** Lowers calls by a cost, the largest first, and gives what each has lost. */
function takeFrom(calls: Place[], cost: number): Place[] {
  calls.sort((a, b) => b.values[0] - a.values[0]);
  return calls.flatMap((call) => {
    const part = Math.min(cost, call.values[0]);
    call.values[0] -= part;
    cost -= part;
    return part > 0 ? { ...call, values: [part] } : [];
  });
}
