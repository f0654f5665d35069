// How a program's elapsed time divides into CPU time, collection and waiting.
import { formatValue, isIdle, type Stacks, totalsOf } from "@profpipe/core";
import { cached, sumOfTotals } from "@profpipe/core/internal";

/** Of the busiest thread, in nanoseconds. The parts add up to `total`. */
export interface Elapsed {
  readonly total: number;
  readonly cpu: number;
  readonly collection: number;
  /** Sampled as running, beyond the CPU time that the system counted. */
  readonly offCpu: number;
  readonly waiting: number;
  /** Its name, if others have samples too. */
  readonly thread?: string;
}

/** The labels that {@link divideElapsed} needs. */
export const THREAD_STATES: readonly string[] = ["process", "thread", "state"];

/** Undefined where the profiler does not tell waiting from running, or a filter has left only a part. */
export function divideElapsed({
  metrics,
  entries,
  origins,
  accounts = [],
  captures = [],
}: Stacks): Elapsed | undefined {
  const column = metrics.findIndex(({ name }) => name === "time");
  const totals = sumOfTotals(captures.map(totalsOf));
  const seesWaiting = totals.cpu !== undefined || entries.some(isIdle);
  if (column < 0 || !seesWaiting || !accounts.every(({ isWhole }) => isWhole)) return undefined;

  const threads = new Map<string, Record<"running" | "collection" | "idle", number>>();
  const processes = new Set<unknown>();
  for (const entry of entries) {
    const { process, thread, state } = entry.labels;
    if (state === undefined || entry.values[column] === 0) continue;
    processes.add(process);
    const name = process === undefined ? `thread ${thread ?? 1}` : `${process} (${thread})`;
    const sums = cached(threads, name, () => ({ running: 0, collection: 0, idle: 0 }));
    sums[isIdle(entry) ? "idle" : state === "gc" ? "collection" : "running"] +=
      entry.values[column];
  }
  const [busiest] = [...threads].sort(([, a], [, b]) => b.running - a.running);
  if (threads.size === 0) return undefined;
  const [thread, { running, collection, idle }] = busiest;

  const per = origins.at(0)?.per?.count ?? 1;
  const {
    elapsed,
    cpu = Infinity,
    otherPrograms = 0,
    otherThreads = 0,
    runtimeThreads = 0,
  } = totals;
  // A process may live for only a part of a command, and so may a worker.
  const isThroughout = elapsed !== undefined && processes.has(undefined);
  const total = Math.max(
    running + collection,
    isThroughout ? elapsed / per : running + collection + idle,
  );
  const uncounted = Math.min(
    running,
    running + collection - (cpu - otherPrograms - otherThreads - runtimeThreads) / per,
  );
  const offCpu = uncounted > total / 10 ? uncounted : 0;
  const parts = {
    cpu: running - offCpu,
    collection,
    offCpu,
    waiting: total - running - collection,
  };
  return { total, ...parts, ...(threads.size > 1 && { thread }) };
}

export function elapsedText({ total, cpu, collection, offCpu, waiting, thread }: Elapsed): string {
  const part = (time: number, what: string): string =>
    `${formatValue(time, "nanoseconds")} ${what} (${Math.round((100 * time) / total)}%)`;
  const parts = [
    part(cpu, "on the CPU"),
    part(collection, "collecting garbage"),
    ...(offCpu > 0 ? [part(offCpu, "in blocking calls or without a core")] : []),
  ];
  const who = thread === undefined ? "It" : `Its busiest thread, ${thread},`;
  return `${who} spent ${parts.join(", ")} and ${part(waiting, "waiting")}.`;
}
