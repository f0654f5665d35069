import { callTotalsOf } from "../call-graph/call-totals.js";
import { capturesOf, type Origin } from "../events/origin.js";

/** The counter of a capture whose calls fit other stacks as well. */
export const INFERRED_STACKS = "inferred_stacks";

const INFERRED = "The stacks are inferred from callers and callees";

/** What every report on these captures has to say. An export has stacks alone, and no calls. */
export function notesOn(
  origins: readonly Origin[],
  reader: "report" | "export" = "report",
): string[] {
  const inferred = capturesOf(origins).filter(({ counters }) => counters[INFERRED_STACKS] > 0);
  const notes = new Set(origins.flatMap((origin) => origin.notes ?? []));
  if (inferred.length > 0)
    notes.add(
      reader === "report" && inferred.every(callTotalsOf)
        ? `${INFERRED}. Self is exact, and so are the totals of top, callers and source without filters.`
        : `${INFERRED}, so paths and totals with callees are guesses.`,
    );
  return [...notes];
}
