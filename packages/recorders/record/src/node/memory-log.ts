// A thread's memory over time.
import type { MemoryReading } from "@profpipe/importer-v8";
import { clockMs } from "../preload/protocol.js";
import { EVALUATED, type RemoteValue, type Session } from "./session.js";
import type { Probe } from "./thread.js";

/** With more readings than this, each of so many stretches keeps only its extremes. */
const [MOST_READINGS, STRETCHES] = [2000, 250];

export class MemoryLog {
  #readings: MemoryReading[] = [];

  /** Null is for what is not known. */
  add(resident: number | null, heap: number | null, external: number | null): void {
    const time = Math.round(clockMs() * 1000);
    if (this.#readings.push([time, resident, heap, external]) > MOST_READINGS) this.#thin();
  }

  /** By the machine's monotonic clock, in microseconds. */
  get startUs(): number {
    return this.#readings.at(0)?.[0] ?? Infinity;
  }

  since(startUs: number): MemoryReading[] {
    return this.#readings.map(([time, ...bytes]) => [Math.max(0, time - startUs), ...bytes]);
  }

  #thin(): void {
    const all = this.#readings;
    const width = (all[all.length - 1][0] - this.startUs + 1) / STRETCHES;
    const stretches = Array.from({ length: STRETCHES }, (): MemoryReading[] => []);
    for (const reading of all)
      stretches[Math.floor((reading[0] - this.startUs) / width)].push(reading);
    const extremes = stretches.flatMap((stretch) =>
      [1, 2, 3].flatMap((column) => {
        const sorted = stretch
          .filter((each) => each[column] !== null)
          .sort((a, b) => Number(a[column]) - Number(b[column]));
        return [sorted[0], sorted.at(-1)];
      }),
    );
    const kept = new Set([all[0], ...extremes, all.at(-1)]);
    this.#readings = all.filter((reading) => kept.has(reading));
  }
}

const READER = `({
  read() {
    const { rss, heapUsed, external } = process.memoryUsage();
    return [rss, heapUsed, external, process.resourceUsage().maxRSS * 1024];
  },
})`;

/** A smaller excess of the system's high-water mark is its lag in counting. */
const LEAST_MISSED_BYTES = 4 * 2 ** 20;

/**
 * Reads the memory with each slice of a probe.
 *
 * @param isAfter - True to read once the slice has ended, and its garbage is collected.
 */
export function withMemory(
  probe: Probe,
  session: Session,
  owner: { readonly memory: MemoryLog },
  { isMain, isAfter }: { isMain: boolean; isAfter: boolean },
): Probe {
  let reader: RemoteValue | undefined;
  let highest = Infinity;
  let hasSlice = false;

  async function read(): Promise<void> {
    reader ??= await session.evaluate(`${READER}\n//# sourceURL=${EVALUATED}`);
    const [resident, heap, external, most] = await session.callOn<number[]>(reader, "read");
    // The system knows of a peak that has passed since the last reading.
    if (isMain && most > Math.max(highest, resident + LEAST_MISSED_BYTES))
      owner.memory.add(most, null, null);
    highest = most;
    owner.memory.add(isMain ? resident : null, heap, external);
  }
  // A worker that is starting or ending runs no code.
  const attempt = (): Promise<void> => read().catch(() => {});

  return {
    async start() {
      // The probe goes first, since a process that we attached to does not wait.
      const [restMs] = await Promise.all([probe.start(), isMain && attempt()]);
      return restMs;
    },
    async save(occasion) {
      const [restMs] = await Promise.all([probe.save(occasion), isAfter || attempt()]);
      // At its end a program has let go of its data, which would make a leak look like a peak.
      if (isAfter && (occasion !== "last" || !hasSlice)) await attempt();
      hasSlice = true;
      return restMs;
    },
  };
}
