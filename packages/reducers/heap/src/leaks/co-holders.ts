import { type Heap, PairIndex } from "@profpipe/core";
import type { PathGroup, PathGroups } from "../paths/groups.js";
import { skipPlumbing } from "../paths/machinery.js";
import { change, newMembers, type Suspect } from "./suspects.js";

const MOST_CO_HOLDERS = 3;

/**
 * For each suspect, what else refers to its new objects in the last dump. Growth is attributed to the
 * shortest path, but the memory stays until every holder lets go.
 */
export function findCoHolders(
  heap: Heap,
  { all, groupOf }: PathGroups,
  suspects: readonly Suspect[],
): PathGroup[][] {
  const suspectOf = new Int32Array(all.length).fill(-1);
  const multiplies = new Uint8Array(all.length);
  suspects.forEach((suspect, position) => {
    const many = Math.max(2, newMembers(suspect) / 2);
    for (const { group, count } of suspect.parts) {
      if (all[group.index] !== group) continue;
      suspectOf[group.index] = position;
      multiplies[group.index] = Number(change(count) >= many);
    }
  });

  // How many objects of one group another refers to, by pair of groups.
  const pairs = new PairIndex();
  const counts: number[] = [];
  const countedFor = new Int32Array(heap.count).fill(-1);
  const { edges } = heap;
  for (let holder = 0; holder < heap.count; holder++) {
    const from = groupOf[holder];
    if (from < 0 || all[from].step.internal) continue;
    for (let edge = edges.first[holder]; edge < edges.first[holder + 1]; edge++) {
      const target = edges.targets[edge];
      const to = groupOf[target];
      if (to < 0 || !multiplies[to] || suspectOf[from] === suspectOf[to]) continue;
      if (edges.isWeak(edge) || countedFor[target] === from || all[from] === all[to].holder)
        continue;
      countedFor[target] = from;
      const pair = pairs.intern(from, to);
      counts[pair] = (counts[pair] ?? 0) + 1;
    }
  }

  const found = suspects.map(() => new Set<PathGroup>());
  counts.forEach((count, pair) => {
    const to = all[pairs.second(pair)];
    // Half of them or fewer are more likely the ones that are still in use.
    if (count * 2 <= to.count) return;
    const holder = skipPlumbing(all[pairs.first(pair)]);
    if (holder !== suspects[suspectOf[to.index]].holder.group)
      found[suspectOf[to.index]].add(holder);
  });
  return found.map((holders) => [...holders].slice(0, MOST_CO_HOLDERS));
}
