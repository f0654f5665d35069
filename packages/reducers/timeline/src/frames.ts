import { numberIn } from "@profpipe/core/internal";
import type { EventLog } from "./log.js";
import { MOST_SLICES } from "./slices.js";

export const GAME_FRAME = "game_frame";

/** Which game frames get a slice though they have no event: any, or those between two that have. */
export type EmptyFrames = "all" | "between" | "none";

/**
 * Adds the frames without events to the log's values. A game numbers its frames without gaps.
 *
 * @param marked - How many frames the capture says that there were, or 0.
 */
export function addEmptyFrames(log: EventLog, marked: number, which: EmptyFrames): void {
  const seen = new Set(log.values.slice(1).map((value) => numberIn(value) ?? NaN));
  if (which === "none" || ![...seen].every(Number.isSafeInteger)) return;
  let [first, last] = [Infinity, -Infinity];
  for (const frame of seen) [first, last] = [Math.min(first, frame), Math.max(last, frame)];
  // A capture that does not count its frames may have begun late in a game.
  if (which === "all" && (marked > 0 || first <= last - first))
    [first, last] = [Math.min(first, 1), Math.max(last, marked)];
  if (last - first > MOST_SLICES) return;
  for (let frame = first; frame <= last; frame++) if (!seen.has(frame)) log.values.push(frame);
}
