import type { Slice } from "./slices.js";
import type { Run, Scale } from "./spikes.js";

/** A runtime takes a moment to reach the program. */
const EARLY_NANOSECONDS = 50e6;
/** A slice that is less busy than this share has the end of the start-up in it. */
const STILL_LOADING = 0.75;

/** Takes the start-up out of `runs`. Loading a program often outweighs the stall that is looked for. */
export function takeStartup(
  runs: Run[],
  slices: readonly Slice[],
  { full }: Scale,
): Run | undefined {
  const run = runs.at(0);
  if (!run) return undefined;
  const { start, end: ended } = slices[run.first];
  if (full === undefined) {
    // Slices that overlap, as threads do, have no first.
    const next = slices.find((slice, i) => i > 0 && slice.start !== null)?.start ?? Infinity;
    const isFirst = run.first === 0 && start === 0 && next >= Number(ended);
    return isFirst ? runs.shift() : undefined;
  }
  if (Number(start) >= EARLY_NANOSECONDS) return undefined;
  let end = run.first + 1;
  while (end < run.end && slices[end - 1].total >= STILL_LOADING * full) end++;
  if (end === run.end) return runs.shift();
  // A stall that follows at once is a spike all the same.
  const delta = (run.delta * (end - run.first)) / (run.end - run.first);
  runs[0] = { first: end, end: run.end, delta: run.delta - delta };
  return { first: run.first, end, delta };
}
