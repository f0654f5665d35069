// What runs in a thread whose heap is dumped.
import type { Level, Threshold } from "./high-water.js";
import { inject } from "./inject.js";
import { EVALUATED, type RemoteValue, type Session } from "./session.js";

export interface Memory extends Level {
  readonly resident: number;
  /** What the heap has resident. */
  readonly heap: number;
  readonly external: number;
}

/** A log of collections slows a program that has many, so it is kept between only some of the looks.
 * Those between count as the lesser of their neighbours, so that one burst is not multiplied. */
const COUNTED_ONE_IN = 7;

/** V8's own limit includes the young generation. */
const READER = `
  const v8 = require("v8");
  // Loaded later, these would look like leaks.
  const { report } = process;
  const { nodeTiming } = require("perf_hooks").performance;
  function read() {
    const { total_physical_size: heap, used_heap_size: used, external_memory: external } = v8.getHeapStatistics();
    const old = used - v8.getHeapSpaceStatistics().find((each) => each.space_name === "new_space").space_used_size;
    return { resident: process.memoryUsage.rss(), heap, used, external, old, inUse: used + external, idleMs: nodeTiming.idleTime };
  }
  let [looks, allocated, earlier, since, profiler] = [0, 0, 0, 0];
  function look() {
    const memory = read();
    if (profiler) {
      const freed = profiler.stop().statistics.reduce(
        (sum, { beforeGC, afterGC }) => sum + beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize, 0);
      const counted = Math.max(0, memory.used - since + freed);
      allocated += counted + ${COUNTED_ONE_IN - 1} * Math.min(counted, earlier);
      earlier = counted;
    }
    profiler = ++looks % ${COUNTED_ONE_IN} === 0 && v8.GCProfiler && new v8.GCProfiler();
    if (profiler) profiler.start();
    since = read().used;
    return { ...memory, allocated };
  }
  function limit() {
    const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
    const given = flags.match(/(?<=max.old.space.size[= ])\\d+/g)?.at(-1);
    const mebibytes = given ?? require("worker_threads").resourceLimits?.maxOldGenerationSizeMb;
    return Math.min(mebibytes * 2 ** 20 || Infinity, v8.getHeapStatistics().heap_size_limit);
  }
  function dump(request) {
    const { path, used, inUse } = JSON.parse(request);
    const before = read();
    const isDue = (used ?? inUse) === undefined || before.used >= used || before.inUse >= inUse;
    return isDue ? (v8.writeHeapSnapshot(path), [before, read()]) : [before];
  }
  function setFlags(request) {
    const { prefix, flags } = JSON.parse(request);
    for (const [flag, since] of flags) if (parseInt(process.versions.node) >= since) v8.setFlagsFromString(prefix + flag);
  }
  const loopAge = () => (nodeTiming.loopStart < 0 ? 0 : nodeTiming.duration - nodeTiming.loopStart);
  const hasLoopEnded = () => nodeTiming.loopExit >= 0;
  function isHeldByTracer() {
    // This list is cheap, but has streams that are not being read.
    if (!process.getActiveResourcesInfo().every((name) => /^(TTY|Pipe)Wrap$/.test(name))) return false;
    const holders = report.getReport().libuv.filter((each) => each.is_active && each.is_referenced);
    return holders.length === 1 && holders[0].type === "timer";
  }
  return { read, look, limit, dump, setFlags, loopAge, hasLoopEnded, isHeldByTracer };
//# sourceURL=${EVALUATED}`;

/** One of V8's, and the release of Node.js from which it is on. */
type Flag = readonly [name: string, since: number];

/** An unrolled loop may never answer the inspector, and so run out of memory unseen. */
export const UNROLLING: readonly Flag[] = [["turboshaft-loop-unrolling", 22]];
/**
 * V8 charges what an inlined function allocates to its caller, and forgets where an object was
 * allocated when it moves one that has been in a dump.
 */
export const SPOILS_TRACES: readonly Flag[] = [
  ["turbo-inlining", 0],
  ["maglev-inlining", 22],
  ["compact", 0],
];

export class HeapReader {
  readonly session: Session;
  #remote: RemoteValue | undefined;

  constructor(session: Session) {
    this.session = session;
  }

  async read(): Promise<Memory> {
    return this.session.callOn(await this.ready(), "read");
  }

  /** At even intervals, it also estimates the bytes that have been allocated. */
  async look(): Promise<Memory & { readonly allocated: number }> {
    return this.session.callOn(await this.ready(), "look");
  }

  async limit(): Promise<number> {
    return this.session.callOn(await this.ready(), "limit");
  }

  async setOptimizations(flags: readonly Flag[], areOn: boolean): Promise<void> {
    const request = JSON.stringify({ flags, prefix: areOn ? "--" : "--no-" });
    return this.session.callOn(await this.ready(), "setFlags", request);
  }

  /** The milliseconds since the event loop began, or 0. */
  async loopAge(): Promise<number> {
    return this.session.callOn(await this.ready(), "loopAge");
  }

  /** True if the thread ends because it has no more to do, and not by `process.exit()`. */
  async hasLoopEnded(): Promise<boolean> {
    return this.session.callOn(await this.ready(), "hasLoopEnded");
  }

  /** True if only a timer that is not the program's keeps the thread alive. */
  async isHeldByTracer(): Promise<boolean> {
    return this.session.callOn(await this.ready(), "isHeldByTracer");
  }

  /** Collects garbage, and gives the memory then. */
  async collect(): Promise<Memory> {
    return this.#afterCollection("read");
  }

  /** Collects garbage, and gives the memory then and, unless that is under the threshold, after a dump. */
  async dump(path: string, threshold?: Threshold): Promise<[before: Memory, after?: Memory]> {
    return this.#afterCollection("dump", JSON.stringify({ path, ...threshold }));
  }

  async #afterCollection<Result>(method: string, argument?: string): Promise<Result> {
    const { session } = this;
    const remote = await this.ready();
    // This query collects garbage at once, so that what a dump frees does not hide what it takes.
    // The inspector's commands to collect and to dump wait for an event loop that may never turn.
    const objectGroup = "profpipe";
    session.tell("Runtime.queryObjects", { prototypeObjectId: remote.objectId, objectGroup });
    session.tell("Runtime.releaseObjectGroup", { objectGroup });
    return session.callOn(remote, method, argument);
  }

  async ready(): Promise<RemoteValue> {
    return (this.#remote ??= await inject(this.session, READER));
  }
}
