import { EdgeKind } from "@profpipe/core";
import type { PathGroup } from "../paths/groups.js";
import { belongsToRuntime } from "../paths/machinery.js";
import { change, newMembers, type Suspect } from "./blame.js";
import type { Census } from "./census.js";
import { findCoHolders } from "./co-holders.js";
import type { History } from "./history.js";
import { rank } from "./ranking.js";
import type { Survey } from "./survey.js";

export interface Culprit {
  readonly suspect: Suspect;
  readonly coHolders: readonly PathGroup[];
}

/** By default less growth is noise: so many bytes or, in a small heap, this share of it. */
const NOISE_BYTES = 4096;
const NOISE_SHARE = 1 / 500;
/** Records that grow by this share of the heap are listed, whoever holds them. */
const LARGE_SHARE = 1 / 100;
/** So many more members are no noise, however small they are. */
const MANY_MEMBERS = 10;
/** A holder with no more members than before must grow by this share to be more than churn. */
const CHURN = 0.1;

/**
 * The suspects whose growth is neither noise, churn nor old objects with a new path, worst first;
 * and the bytes of those that were left out as the runtime's own.
 */
export function convict(
  suspects: readonly Suspect[],
  last: Survey,
  census: Census | undefined,
  { min, internal }: { readonly min?: number; readonly internal?: boolean },
): { culprits: Culprit[]; machinery: number } {
  const heapBytes = last.groups.all[0].totalBytes;
  const floor = min ?? Math.min(NOISE_BYTES, heapBytes * NOISE_SHARE);
  const newBytes = census?.newBytes(last);
  const growing = suspects.filter((suspect) => {
    const growth = change(suspect.bytes);
    const members = newMembers(suspect);
    if (growth <= 0 || (members <= 0 && growth < suspect.bytes[0] * CHURN)) return false;
    if (growth < floor && (min !== undefined || members < MANY_MEMBERS)) return false;
    // As a doubly linked list grows at one end, old links come to be nearer to the other.
    const isChain =
      members >= MANY_MEMBERS && suspect.members.some(({ group }) => group.step.repeats);
    if (!newBytes || isChain) return true;
    const fresh = suspect.parts.reduce((sum, { group }) => sum + (newBytes.get(group) ?? 0), 0);
    return fresh >= Math.max(Math.min(floor, growth / 2), growth / 20);
  });

  const machinery = new Set(internal ? [] : growing.filter((each) => isMachinery(each, heapBytes)));
  const ranked = rank(growing.filter((suspect) => !machinery.has(suspect)));
  const coHolders = findCoHolders(last.heap, last.groups, ranked);
  const byHolder = new Map(suspects.map((suspect) => [suspect.holder.group, suspect]));
  return {
    culprits: ranked
      .map((suspect, position) => ({ suspect, coHolders: coHolders[position] }))
      .filter((culprit) => !tookOver(culprit, byHolder)),
    machinery: [...machinery].reduce((sum, { bytes }) => sum + change(bytes), 0),
  };
}

/** True when what grew is mostly the runtime's own, such as the code that a function compiled to. */
function isMachinery({ holder, parts, members, bytes }: Suspect, heapBytes: number): boolean {
  // The runtime may hold the program's objects in a way that no importer has a name for.
  const isLarge = change(bytes) >= heapBytes * LARGE_SHARE;
  const multiplies = ({ group, count }: History): boolean =>
    change(count) >= MANY_MEMBERS && (!belongsToRuntime(group) || (isLarge && isRecord(group)));
  if (members.some(multiplies)) return false;
  // Scopes that are found on a list of roots gain a little as the runtime loads its own modules.
  if (holder.group.step.internal && change(bytes) < heapBytes * NOISE_SHARE) return true;
  const own = parts.filter(({ group }) => belongsToRuntime(group));
  return own.reduce((sum, part) => sum + change(part.bytes), 0) * 2 > change(bytes);
}

function isRecord({ step, children }: PathGroup): boolean {
  return !step.internal && children.some((child) => child.step.kind === EdgeKind.field);
}

/** True when others that still hold its new members seem to have lost as much: only paths changed. */
function tookOver({ suspect, coHolders }: Culprit, byHolder: Map<PathGroup, Suspect>): boolean {
  let lost = 0;
  for (const holder of coHolders) lost -= Math.min(0, change(byHolder.get(holder)?.bytes ?? [0]));
  return lost >= change(suspect.bytes) * (1 - CHURN);
}
