// Counts what a thread allocates, by V8's own figures. The preload runs this, and `attach` evaluates it.
import { GCProfiler, getHeapStatistics, setFlagsFromString } from "node:v8";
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
  /** V8's count of all heap bytes so far, in Node.js 25 and later. */
  readonly total: number | undefined;
  /** The bytes of live ArrayBuffers. Unlike `external`, this has the shared ones. */
  readonly buffers: number;
}

function level(): Level {
  const statistics = getHeapStatistics();
  return {
    heap: statistics.used_heap_size,
    external: statistics.external_memory,
    total: Reflect.get(statistics, "total_allocated_bytes") as number | undefined,
    buffers: process.memoryUsage().arrayBuffers,
  };
}

/** @param isTemporary - Puts V8's flag back at the end. It is one for all threads. */
export function startMeter(isTemporary: boolean): Meter {
  if (!GCProfiler) return { read: () => null, stop: () => null };
  const setsFlag = !SWEEPS_AT_ONCE.test(process.execArgv.join(" "));
  if (setsFlag) setFlagsFromString(`--no-${SWEEPING}`);
  const profiler = new GCProfiler();
  const sum = { heap: 0, external: 0 };
  let since: Level | undefined;

  function begin(): void {
    profiler.start();
    since = level();
  }

  /** Between two collections memory only grows, so each rise is what was allocated. */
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
    sum.heap += now.total === undefined ? rise.heap : now.total - (start.total ?? 0);
    sum.external += Math.max(rise.external, now.buffers - start.buffers);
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
  return {
    read: () => take(true),
    stop() {
      const all = take(false);
      if (setsFlag && isTemporary) setFlagsFromString(`--${SWEEPING}`);
      return all;
    },
  };
}
