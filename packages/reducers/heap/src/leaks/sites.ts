import { cached } from "@profpipe/core/internal";
import {
  addSites,
  type AllocatedAt,
  linesOf,
  type SiteOptions,
  type SiteSums,
} from "../sites/allocated-at.js";
import type { Census } from "./census.js";
import { nearestGroups, type Survey } from "./survey.js";
import { change, type Suspect } from "./suspects.js";

/** With less of the growth, a line has only made what the objects share, such as their shape. */
const LEAST_SHARE = 0.01;

/**
 * For each suspect, the lines that made its growth. That of each path is shared among the objects
 * that are new there or, where ids do not tell, among all. Undefined if the heap has no sites.
 */
export function findSites(
  last: Survey,
  suspects: readonly Suspect[],
  census: Census | undefined,
  options: SiteOptions,
): AllocatedAt[][] | undefined {
  const { heap, groups, origin } = last;
  const { sites } = heap;
  if (!sites) return undefined;
  const growing = suspects.map(({ parts }) =>
    parts.filter(({ group, bytes }) => groups.all[group.index] === group && change(bytes) > 0),
  );
  const byGroup = new Map(growing.flat().map(({ group }) => [group.index, new Map() as SiteSums]));
  const [groupOf, isNew] = [nearestGroups(last), census?.newIn(heap)];
  for (let object = 0; object < heap.count; object++) {
    const sums = byGroup.get(groupOf[object]);
    if (sums && (!isNew || isNew(object))) addSites(sums, sites.of(object), heap.bytes[object]);
  }

  const isSampled = sites.basis === "sampled";
  return growing.map((parts, i) => {
    const gross = parts.reduce((sum, { bytes }) => sum + change(bytes), 0);
    const net = Math.min(1, change(suspects[i].bytes) / gross);
    const all: SiteSums = new Map();
    for (const { group, bytes } of parts) {
      const sums = [...cached(byGroup, group.index, () => new Map() as SiteSums)];
      const total = sums.reduce(
        (sum, [list, size]) => sum + size * (isSampled ? (list.at(0)?.weight ?? 0) : 1),
        0,
      );
      const scale = net * Math.min(isSampled ? Infinity : 1, change(bytes) / total);
      if (total > 0) for (const [list, size] of sums) addSites(all, list, size * scale);
    }
    const least = change(suspects[i].bytes) * LEAST_SHARE;
    return linesOf(all, sites, origin, options).filter(({ bytes }) => bytes >= least);
  });
}
