// Timers and listeners are held by the runtime, so only their callback leads to a line of the program.
import { EdgeKind } from "@profpipe/core";
import { isPlumbing } from "../paths/machinery.js";
import { parseTitle } from "../paths/step.js";
import type { History } from "./history.js";
import type { Survey } from "./survey.js";
import { addPart, change, createSuspect, newMembers, type Suspect } from "./suspects.js";

/** One suspect for each callback that multiplies in the holder's plumbing, and one for the rest. */
export function splitByCallback(suspect: Suspect): Suspect[] {
  const { holder, parts } = suspect;
  if (holder.count.some((each) => each > 1)) return [suspect];
  const byTitle = new Map<string, Suspect>();
  const suspectOf = new Map<History | undefined, Suspect>();
  const plumbing = new Set<History | undefined>([holder]);
  for (const part of parts) {
    const { title } = part.group.step;
    let own = suspectOf.get(part.holder);
    if (!own && plumbing.has(part.holder) && isPlumbing(part.group)) {
      if (isCallback(title) && change(part.count) > 1) {
        byTitle.set(title, (own = byTitle.get(title) ?? createSuspect(holder)));
        own.members.push(part);
      } else plumbing.add(part);
    }
    if (own) suspectOf.set(part, own);
  }
  if (byTitle.size === 0) return [suspect];

  // The lists on the way go to the most frequent callback in them.
  const split = [...byTitle.values()].sort((a, b) => newMembers(a) - newMembers(b));
  for (const each of split) {
    for (const member of each.members) {
      for (let list = member.holder; list && list !== holder; list = list.holder)
        suspectOf.set(list, each);
    }
  }
  // Where those multiply too, so does all else that they hold, such as the promise of a reaction.
  for (const part of parts) {
    const above = part.holder && change(part.holder.count) > 1 && suspectOf.get(part.holder);
    if (above && !suspectOf.has(part)) suspectOf.set(part, above);
  }
  const rest = {
    ...createSuspect(holder),
    members: suspect.members.filter((each) => !suspectOf.has(each)),
  };
  for (const part of parts) addPart(suspectOf.get(part) ?? rest, part);
  return [...split, rest];
}

/** How many of a group's objects are asked, and how many of those must agree. */
const SAMPLE = 200;
const LEAST_SHARE = 0.2;

/**
 * For each suspect, the functions that its new entries have in a field, as a timer has its callback.
 * Paths do not show a function that all the entries share.
 */
export function findCallbacks(
  { heap, groups: { all, groupOf } }: Survey,
  suspects: readonly Suspect[],
): string[][] {
  const votes = new Map<number, { left: number; titles: Map<string, number> }>();
  const entries = suspects.map((suspect) =>
    entriesOf(suspect)
      .filter(({ group }) => all[group.index] === group)
      .map(({ group: { index, count } }) => {
        const titles = new Map<string, number>();
        votes.set(index, { left: 0, titles });
        return { count, titles };
      }),
  );

  const { first, targets } = heap.edges;
  for (let object = 0; object < heap.count && votes.size > 0; object++) {
    const vote = votes.get(groupOf[object]);
    if (!vote || vote.left-- > 0) continue;
    const stride = Math.ceil(all[groupOf[object]].count / SAMPLE);
    vote.left = stride - 1;
    const held = new Set<string>();
    for (let edge = first[object]; edge < first[object + 1]; edge++) {
      if (heap.edges.kind(edge) === EdgeKind.field) held.add(heap.name(targets[edge]) ?? "");
    }
    for (const title of held) vote.titles.set(title, (vote.titles.get(title) ?? 0) + stride);
  }

  return entries.map((groups) => {
    const common = groups.flatMap(({ count, titles }) =>
      [...titles].filter(([title, times]) => isCallback(title) && times >= count * LEAST_SHARE),
    );
    return [...new Set(common.sort(([, a], [, b]) => b - a).map(([title]) => title))];
  });
}

/** The parts without a name of their own that multiply as the members do: timers, or their lists. */
function entriesOf({ members, parts }: Suspect): History[] {
  const entries = new Map<History | undefined, History>();
  const isMember = new Set(members);
  for (const part of parts) {
    const member = isMember.has(part) ? part : entries.get(part.holder);
    const more = change(part.count);
    if (member && part.group.step.title === "" && more > 1 && more * 2 > change(member.count))
      entries.set(part, member);
  }
  return parts.filter((part) => entries.has(part));
}

/** A function with a place in the program's source. Those of Node.js itself lead nowhere. */
function isCallback(title: string): boolean {
  return parseTitle(title).file?.startsWith("node:") === false;
}
