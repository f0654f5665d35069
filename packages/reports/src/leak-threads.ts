// A recording has a series of dumps for each thread. Its leak report is that of the worst, and lists the others.
import { formatValue, type InputSource, type Table } from "@profpipe/core";
import { parseDumpName } from "@profpipe/core/internal";
import type { LeaksReport, Thread, ThreadReport } from "./leak-series.js";

/** The threads of a recording that was named by its folder. Any other dumps are one series. */
export function threadsIn(groups: readonly (readonly InputSource[])[]): Thread[] {
  const byFolder = new Map<string, InputSource[]>();
  for (const dump of groups.flat()) {
    const folder = groups.length === 1 ? parseDumpName(dump)?.folder : undefined;
    if (folder === undefined) return [{ folder: "", dumps: groups.flat() }];
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), dump]);
  }
  return [...byFolder].map(([folder, dumps]) => ({ folder, dumps }));
}

export function worstOfThreads(threads: readonly ThreadReport[]): LeaksReport {
  // Threads share their process's resident memory, so its rest picks a process, and holders a thread.
  const byProcess = new Map<string | number, number>();
  for (const thread of threads) {
    const growth = Math.max(holdersOf(thread), 0) + restOf(thread);
    byProcess.set(processOf(thread), Math.max(growth, byProcess.get(processOf(thread)) ?? -1));
  }
  const ofProcess = (thread: ThreadReport): number =>
    thread.table ? (byProcess.get(processOf(thread)) ?? 0) : -1;
  const ranked = threads.toSorted(
    (a, b) =>
      Number(b.table?.outOfMemory ?? 0) - Number(a.table?.outOfMemory ?? 0) ||
      ofProcess(b) - ofProcess(a) ||
      holdersOf(b) - holdersOf(a),
  );
  const worst = ranked[0].table as LeaksReport;
  if (threads.length === 1) return worst;

  const unseen = threads.filter(({ table }) => !table).length;
  const [, next] = ranked;
  const nextGrowth = Math.max(holdersOf(next), restOf(next));
  const notes = [
    `Of ${threads.length} threads, this is the one that grew most. For another, give leaks its folder.`,
    ...(nextGrowth > 0 ? [`Next is ${next.folder}, by ${formatValue(nextGrowth, "bytes")}.`] : []),
    ...(unseen > 0
      ? [`Not compared: ${unseen} with only one dump, which cannot show a leak.`]
      : []),
    ...(worst.notes ?? []),
  ];
  return { ...worst, notes, related: [...(worst.related ?? []), tableOf(ranked)] };
}

function holdersOf({ table }: ThreadReport): number {
  const atPeak = table?.peak?.rows.reduce((sum, { bytes }) => sum + bytes, 0) ?? -1;
  return Math.max(table?.growth ?? -1, atPeak);
}

function restOf({ table }: ThreadReport): number {
  return table?.rests.reduce((sum, { weight }) => sum + weight, 0) ?? 0;
}

function processOf({ table, folder }: ThreadReport): string | number {
  return table?.captures?.at(0)?.counters.dump_process_id ?? folder;
}

function tableOf(threads: readonly ThreadReport[]): Table {
  return {
    kind: "table",
    name: "Each thread",
    origins: [],
    columns: [
      { key: "growth", title: "holders", unit: "bytes", signed: true },
      { key: "resident", title: "resident", unit: "bytes", signed: true },
      { key: "dumps", title: "dumps", unit: "count" },
      { key: "folder", title: "folder" },
      { key: "path", title: "worst" },
    ],
    rows: threads.map(({ folder, dumps, table }) => ({
      folder,
      dumps: dumps.length,
      growth: table?.growth,
      resident: table?.resident?.delta,
      path: table?.rows.at(0)?.path,
    })),
  };
}
