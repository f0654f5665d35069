import { change, type Suspect } from "./suspects.js";

/** `steady` if a holder grew from each dump to the next; `stopped` if only to the second. */
export type Trend = "steady" | "uneven" | "stopped";

/** Steady growth goes first, unless it is less than this share of the largest. */
const LEAST_STEADY_SHARE = 0.01;

/** Worst first: steady growth before the rest, and then by bytes. */
export function rank(suspects: readonly Suspect[]): Suspect[] {
  const largest = suspects.reduce((most, { bytes }) => Math.max(most, change(bytes)), 0);
  const tier = (suspect: Suspect): number => {
    const trend = trendOf(suspect);
    if (trend === "stopped") return 2;
    return trend === "steady" && change(suspect.bytes) >= largest * LEAST_STEADY_SHARE ? 0 : 1;
  };
  return suspects.toSorted((a, b) => tier(a) - tier(b) || change(b.bytes) - change(a.bytes));
}

export function trendOf({ bytes }: { readonly bytes: readonly number[] }): Trend {
  // A tiny part of the whole growth is no step: a cache that has filled up still wobbles.
  const least = change(bytes) / 100 / bytes.length;
  const grew = bytes.slice(1).map((size, dump) => size - bytes[dump] > least);
  if (!grew.includes(false)) return "steady";
  return grew.lastIndexOf(true) === 0 ? "stopped" : "uneven";
}
