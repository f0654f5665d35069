// An event stops the sampler and starts it again. Where the two share a core, the thread then waits
// for milliseconds, and is sampled meanwhile.
import type { Frame, Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** A sample of one thread. Times are in nanoseconds. */
export interface Observed {
  readonly stack: Stack;
  readonly weight: number;
  /** NaN unless it is the first after an event. */
  readonly sinceEvent: number;
}

/** `mixed` is on a line that waits, and may also call the program's functions. */
export type Kind = "work" | "wait" | "mixed";

const SENDS_EVENT = /(^|\.)\$Profpipe\.(mark|endFrame|send)$/;
/** The program's own call of the profiler, which has a row under this name unless it is inlined. */
const HASHLINKS_EVENT = "hl.$Profile.event";
/** A sample that comes this soon after an event was caused by it. */
const PROMPT = 250e3;
const FEWEST_EVENTS = 5;

/** @param events - How many the thread has had. */
export function findWaits(samples: readonly Observed[], events: number, period: number): Kind[] {
  const isNamed = samples.map(({ stack }) => SENDS_EVENT.test(stack?.frame.func.name ?? ""));
  if (isNamed.includes(true)) return isNamed.map((named) => (named ? "wait" : "work"));
  const lines = eventLines(samples, events, period);
  const waiting = withoutWork(lines, samples);
  return samples.map(({ stack }) => {
    if (!stack || !lines.has(stack.frame)) return "work";
    return waiting.has(stack.frame) ? "wait" : "mixed";
  });
}

/**
 * An inlined call has no frame. But on a shared core most events are followed at
 * once by a sample, which is on the line of that call. Gives those lines, with their counts.
 */
function eventLines(
  samples: readonly Observed[],
  events: number,
  period: number,
): Map<Frame, number> {
  const counts = new Map<Frame, number>();
  for (const { stack, sinceEvent } of samples) {
    const isPrompt = sinceEvent < Math.min(PROMPT, period / 4);
    if (isPrompt && stack && stack.frame.func.name !== HASHLINKS_EVENT)
      counts.set(stack.frame, (counts.get(stack.frame) ?? 0) + 1);
  }
  const most = [...counts.values()].reduce((a, b) => Math.max(a, b), 0);
  const lines = [...counts].filter(([, count]) => count >= Math.max(FEWEST_EVENTS, most / 4));
  return new Map(lines.reduce((sum, [, count]) => sum + count, 0) > events / 2 ? lines : []);
}

/** The lines that do nothing else: none is seen to call anything, and they all take about as long. */
function withoutWork(lines: ReadonlyMap<Frame, number>, samples: readonly Observed[]): Set<Frame> {
  if (lines.size < 2) return new Set();
  const times = new Map<Frame, { sum: number }>();
  const callers = new Set<Frame | undefined>();
  let total = 0;
  for (const { stack, weight } of samples) {
    total += weight;
    callers.add(stack?.parent?.frame);
    if (stack && lines.has(stack.frame))
      cached(times, stack.frame, () => ({ sum: 0 })).sum += weight;
  }
  const meanOf = (line: Frame): number => Number(times.get(line)?.sum) / Number(lines.get(line));
  const least = [...lines.keys()].reduce((a, line) => Math.min(a, meanOf(line)), Infinity);
  const plain = [...times].filter(([line]) => !callers.has(line) && meanOf(line) < 1.5 * least);
  const waited = plain.reduce((all, [, { sum }]) => all + sum, 0);
  // If next to nothing is left, the program's work is on those lines.
  return new Set(plain.length > 1 && waited < 0.9 * total ? plain.map(([line]) => line) : []);
}
