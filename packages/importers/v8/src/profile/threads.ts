// A recording's threads follow each other in the file, each with nodes of its own.
import type { Labels, Stack } from "@profpipe/core";
import type { Interner } from "./call-tree.js";
import type { SitesOf } from "./hot-lines.js";
import type { RecordedThread, Recording } from "./recording.js";

/** Adds the labels of the thread in whose samples a node is. */
export function withThreads(
  sitesOf: SitesOf,
  samples: ArrayLike<number>,
  recording: Recording | undefined,
  interner: Interner,
): SitesOf {
  if (!recording) return sitesOf;
  const { threads, totals } = recording;
  const hasOthers = threads.length > 1 || totals.otherPrograms !== undefined;
  const owners = new Map<number, Labels>();
  let i = 0;
  for (const { labels, length } of threads) {
    for (const end = Math.min(i + length, samples.length); i < end; i++)
      owners.set(samples[i], labels);
  }
  return (id, count) => {
    const sites = sitesOf(id, count);
    const [[{ stack, labels: own }]] = sites;
    const state = hasOthers && waitsForAnother(stack) ? "sleeping" : own.state;
    const labels = interner.labels({ ...owners.get(id), state });
    return sites.map(([site, share]) => [{ stack: site.stack, labels }, share]);
  };
}

/** In a recording, the samples or the totals of those that it waits for have that time. */
const WAITS = new Set([
  "spawnSync node:internal/child_process",
  "makeSyncRequest node:internal/modules/esm/hooks",
  "waitForWorker node:internal/modules/esm/hooks",
]);

/** True where a thread waits for a child or for its module hooks. */
export function waitsForAnother(stack: Stack): boolean {
  const func = (stack?.frame.func.file ? stack : stack?.parent)?.frame.func;
  return WAITS.has(`${func?.name} ${func?.file}`);
}

/** Moves each thread's ticks from their place in the file to when they were, and gives their ends. */
export function placeTicks(
  times: Float64Array,
  endTime: number,
  threads: readonly RecordedThread[],
): Float64Array {
  const ends = times.map((_, i) => (i + 1 < times.length ? times[i + 1] : endTime));
  let i = 0;
  for (const { start = 0, length } of threads) {
    const shift = start - times[i];
    for (const end = Math.min(i + length, times.length); i < end; i++) {
      times[i] += shift;
      ends[i] += shift;
    }
  }
  return ends;
}
