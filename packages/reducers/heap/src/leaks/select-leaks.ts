import { EdgeKind } from "@profpipe/core";
import type { PathGroup } from "../paths/groups.js";
import { belongsToRuntime } from "../paths/machinery.js";
import type { Census, Fresh } from "./census.js";
import { findCoHolders } from "./co-holders.js";
import type { History } from "./history.js";
import { rank } from "./ranking.js";
import type { Survey } from "./survey.js";
import { addPart, change, createSuspect, newMembers, type Suspect } from "./suspects.js";

export interface Leak {
  readonly suspect: Suspect;
  readonly coHolders: readonly PathGroup[];
  readonly gainOf: Gain;
}

/** How many more objects are at a path, less those that have only come to be reached by it. */
export type Gain = (history: History) => number;

/** By default less growth is noise: so many bytes or, in a small heap, this share of it. */
const NOISE_BYTES = 4096;
const NOISE_SHARE = 1 / 500;
/** Records that grow by this share of the heap are listed, whoever holds them. */
const LARGE_SHARE = 1 / 100;
/** So many more members are not noise, however small they are. */
const MANY_MEMBERS = 10;
/** A holder with no more members than before must grow by this share to be more than churn. */
const CHURN = 0.1;

/**
 * The suspects whose growth is neither noise, churn nor old objects with a new path, worst first;
 * and the bytes of those that were left out as the runtime's own.
 */
export function selectLeaks(
  suspects: readonly Suspect[],
  last: Survey,
  census: Census | undefined,
  { min, internal }: { readonly min?: number; readonly internal?: boolean },
): { found: Leak[]; machinery: number } {
  const heapBytes = last.groups.all[0].totalBytes;
  const floor = min ?? Math.min(NOISE_BYTES, heapBytes * NOISE_SHARE);
  const fresh = census?.freshIn(last);
  // As a doubly linked list grows at one end, old links come to be nearer to the other.
  const gainOf: Gain = ({ group, count }) =>
    fresh && !isLink(group) ? Math.min(change(count), fresh.get(group)?.count ?? 0) : change(count);
  const growing = suspects
    .map((each) => (fresh ? withoutDeparted(each, fresh) : each))
    .filter((suspect) => {
      const growth = change(suspect.bytes);
      const members = suspect.members.reduce((sum, member) => sum + gainOf(member), 0);
      if (growth <= 0 || (members <= 0 && growth < suspect.bytes[0] * CHURN)) return false;
      if (growth < floor && (min !== undefined || members < MANY_MEMBERS)) return false;
      const isChain = members >= MANY_MEMBERS && suspect.members.some(({ group }) => isLink(group));
      if (!fresh || isChain) return true;
      return freshBytes(suspect, fresh).all >= Math.max(Math.min(floor, growth / 2), growth / 20);
    });

  const isOwn = (suspect: Suspect): boolean => isMachinery(suspect, heapBytes, gainOf, fresh);
  const machinery = new Set(internal ? [] : growing.filter(isOwn));
  const ranked = rank(growing.filter((suspect) => !machinery.has(suspect)));
  const coHolders = findCoHolders(last.heap, last.groups, ranked);
  const byHolder = new Map(suspects.map((suspect) => [suspect.holder.group, suspect]));
  return {
    found: ranked
      .map((suspect, position) => ({ suspect, coHolders: coHolders[position], gainOf }))
      .filter((leak) => !onlyChangedPath(leak, byHolder)),
    machinery: [...machinery].reduce((sum, { bytes }) => sum + change(bytes), 0),
  };
}

/**
 * Old objects can come to be reached by another path, and what they take along would hide a leak.
 * So a container that has only gained members is not charged with what has left it.
 */
function withoutDeparted(suspect: Suspect, fresh: ReadonlyMap<PathGroup, Fresh>): Suspect {
  const { holder, members, parts, bytes } = suspect;
  if (newMembers(suspect) < MANY_MEMBERS) return suspect;
  const growing = members.filter(({ count }) => change(count) >= MANY_MEMBERS);
  const hasKeptAll = growing.every(
    ({ group, count }) => (fresh.get(group)?.count ?? 0) * (1 - CHURN) <= change(count),
  );
  const stayed = parts.filter((part) => change(part.bytes) >= 0);
  const gross = stayed.reduce((sum, part) => sum + change(part.bytes), 0);
  if (growing.length === 0 || !hasKeptAll || change(bytes) * 2 >= gross) return suspect;
  const trimmed = { ...createSuspect(holder), members };
  for (const part of stayed) addPart(trimmed, part);
  return trimmed;
}

/** True when what grew is mostly the runtime's own, such as the code that a function compiled to. */
function isMachinery(
  suspect: Suspect,
  heapBytes: number,
  gainOf: Gain,
  fresh: ReadonlyMap<PathGroup, Fresh> | undefined,
): boolean {
  const { holder, parts, members, bytes } = suspect;
  // The runtime may hold the program's objects in a way that no importer has a name for.
  const isLarge = change(bytes) >= heapBytes * LARGE_SHARE;
  const multiplies = (member: History): boolean =>
    gainOf(member) >= MANY_MEMBERS &&
    (!belongsToRuntime(member.group) || (isLarge && isRecord(member.group)));
  if (members.some(multiplies)) return false;
  // Scopes that are found on a list of roots gain a little as the runtime loads its own modules.
  if (holder.group.step.internal && change(bytes) < heapBytes * NOISE_SHARE) return true;
  // Old functions that have come to be reached through the holder are compiled as any others.
  const { all = 0, runtime = 0 } = fresh ? freshBytes(suspect, fresh) : {};
  if (all > 0 && runtime * 2 > all) return true;
  const own = parts.filter(({ group }) => belongsToRuntime(group));
  return own.reduce((sum, part) => sum + change(part.bytes), 0) * 2 > change(bytes);
}

/** The bytes that are new in the parts of a suspect, and those of them that are the runtime's. */
function freshBytes(
  { parts }: Suspect,
  fresh: ReadonlyMap<PathGroup, Fresh>,
): { all: number; runtime: number } {
  const sums = { all: 0, runtime: 0 };
  for (const { group } of parts) {
    const { bytes = 0, internalBytes = 0 } = fresh.get(group) ?? {};
    sums.all += bytes;
    sums.runtime += bytes !== 0 && belongsToRuntime(group) ? bytes : internalBytes;
  }
  return sums;
}

/** True for the links of a chain of the program's. */
function isLink({ step }: PathGroup): boolean {
  return step.repeats && !step.internal;
}

function isRecord({ step, children }: PathGroup): boolean {
  return !step.internal && children.some((child) => child.step.kind === EdgeKind.field);
}

/** True when others that still hold its new members seem to have lost as much: only paths changed. */
function onlyChangedPath({ suspect, coHolders }: Leak, byHolder: Map<PathGroup, Suspect>): boolean {
  let lost = 0;
  for (const holder of coHolders) lost -= Math.min(0, change(byHolder.get(holder)?.bytes ?? [0]));
  return lost >= change(suspect.bytes) * (1 - CHURN);
}
