// Counts what a thread allocates, by V8's own figures. The preload runs this, and `attach` evaluates it.
import { GCProfiler, getHeapStatistics, setFlagsFromString } from "node:v8";
import { isMainThread } from "node:worker_threads";
import type { Allocated } from "./protocol.js";

/** Both give the bytes so far, or null in a Node.js that cannot count them. */
export interface Meter {
  read(): Allocated | null;
  stop(): Allocated | null;
}

/** Otherwise Buffers are freed between collections, where new ones would hide it. */
const SWEEPING = "concurrent-array-buffer-sweeping";
const SWEEPS_AT_ONCE = /single.threaded|predictable|no.?concurrent.array.buffer.sweeping/;

interface Level extends Allocated {
  /** The bytes of live ArrayBuffers. Unlike `external`, this has the shared ones. */
  readonly buffers: number;
}

function level(): Level {
  const statistics = getHeapStatistics();
  return {
    heap: statistics.used_heap_size,
    external: statistics.external_memory,
    buffers: process.memoryUsage().arrayBuffers,
  };
}

export function startMeter(): Meter {
  if (!GCProfiler) return { read: () => null, stop: () => null };
  setFlagsFromString(`--no-${SWEEPING}`);
  const profiler = new GCProfiler();
  const sum = { heap: 0, external: 0, resident: 0 };
  const firstResident = process.memoryUsage.rss();
  let since: Level | undefined;

  function begin(): void {
    profiler.start();
    since = level();
  }

  /**
   * Between two collections memory only grows, so each rise is what was allocated. Newer releases
   * have `total_allocated_bytes`, but that can be a tenth too high.
   */
  function end(start: Level): void {
    const now = level();
    const { statistics } = profiler.stop();
    const rise = { heap: 0, external: 0 };
    let last: Allocated = start;
    function riseTo({ heap, external }: Allocated): void {
      rise.heap += Math.max(0, heap - last.heap);
      rise.external += Math.max(0, external - last.external);
    }
    for (const { beforeGC, afterGC } of statistics) {
      const [before, after] = [beforeGC.heapStatistics, afterGC.heapStatistics];
      riseTo({ heap: before.usedHeapSize, external: before.externalMemory });
      last = { heap: after.usedHeapSize, external: after.externalMemory };
    }
    riseTo(now);
    sum.heap += rise.heap;
    sum.external += Math.max(rise.external, now.buffers - start.buffers);
    if (isMainThread)
      sum.resident = Math.max(sum.resident, process.memoryUsage.rss() - firstResident);
  }

  function take(goesOn: boolean): Allocated {
    // The inspector can interrupt one reading with another.
    const start = since;
    since = undefined;
    if (start) end(start);
    if (start && goesOn) begin();
    return { ...sum };
  }

  begin();
  return { read: () => take(true), stop: () => take(false) };
}

/** For a process that runs on afterwards, and should then be as it was. */
export function attachMeter(onExit: (json: string) => void): Meter {
  const inner = startMeter();
  // If profpipe is killed, nothing may hold the meter, whose log of collections would grow for ever.
  const listener = exitListener(new WeakRef(inner), onExit);
  process.on("exit", listener);
  return {
    read: () => inner.read(),
    stop() {
      process.off("exit", listener);
      if (!SWEEPS_AT_ONCE.test(process.execArgv.join(" "))) setFlagsFromString(`--${SWEEPING}`);
      return inner.stop();
    },
  };
}

function exitListener(meter: WeakRef<Meter>, onExit: (json: string) => void): () => void {
  return function profpipeCall() {
    onExit(JSON.stringify(meter.deref()?.stop() ?? null));
  };
}
