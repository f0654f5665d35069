import type { PathGroup } from "../paths/groups.js";
import { belongsToRuntime } from "../paths/machinery.js";
import { change, type Suspect } from "./blame.js";
import type { History } from "./history.js";

/** `steady` if a holder grew from each dump to the next. */
export type Trend = "steady" | "uneven" | "stopped";

/** So many more members are worth a row, however small they are. */
const MANY_MEMBERS = 10;
/** A holder with no more members than before must grow by this share to be more than churn. */
const CHURN = 0.1;
/** Steady growth goes first, unless it is less than this share of the largest. */
const TRICKLE = 0.01;

/** The growth that is too little to report, by default, in a heap of this size. */
export function noiseFloor(heapBytes: number): number {
  return Math.min(4096, heapBytes / 500);
}

/** The suspects that grew by more than noise and churn, worst first. */
export function rank(suspects: readonly Suspect[], floor: number, isStrict: boolean): Suspect[] {
  const growing = suspects.filter((suspect) => {
    const growth = change(suspect.bytes);
    const members = newMembers(suspect);
    if (members <= 0 && growth < suspect.bytes[0] * CHURN) return false;
    return growth > 0 && (growth >= floor || (!isStrict && members >= MANY_MEMBERS));
  });
  const largest = growing.reduce((most, { bytes }) => Math.max(most, change(bytes)), 0);
  const tier = (suspect: Suspect): number => {
    const trend = trendOf(suspect);
    if (trend === "stopped") return 2;
    return trend === "steady" && change(suspect.bytes) >= largest * TRICKLE ? 0 : 1;
  };
  return growing.sort((a, b) => tier(a) - tier(b) || change(b.bytes) - change(a.bytes));
}

/** True when a suspect's growth is old objects that have come to be reached through it. */
export function onlyMoved(
  suspect: Suspect,
  newBytes: Map<PathGroup, number>,
  floor: number,
): boolean {
  const fresh = suspect.parts.reduce((sum, { group }) => sum + (newBytes.get(group) ?? 0), 0);
  const growth = change(suspect.bytes);
  return fresh < Math.max(Math.min(floor, growth / 2), growth / 20);
}

export function newMembers({ members }: Suspect): number {
  return members.reduce((sum, { count }) => sum + change(count), 0);
}

export function trendOf({ bytes }: Suspect): Trend {
  // A hundredth of the whole growth is no step: a cache that has filled up still wobbles.
  const least = change(bytes) / 100 / bytes.length;
  const grew = bytes.slice(1).map((size, dump) => size - bytes[dump] > least);
  if (!grew.includes(false)) return "steady";
  return grew.lastIndexOf(true) === 0 ? "stopped" : "uneven";
}

/** True when what grew is mostly the runtime's own, such as the code that a function compiled to. */
export function isMachinery({ parts, members, bytes }: Suspect): boolean {
  const multiplies = ({ group, count }: History): boolean =>
    change(count) >= MANY_MEMBERS && !belongsToRuntime(group);
  if (members.some(multiplies)) return false;
  const own = parts.filter(({ group }) => belongsToRuntime(group));
  return own.reduce((sum, part) => sum + change(part.bytes), 0) * 2 > change(bytes);
}
