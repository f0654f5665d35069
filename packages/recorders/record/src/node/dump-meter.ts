// A dump leaves about ten times its file's size resident: V8 frees it, but the allocator keeps it.
// The next dump uses that memory again, and so does the program, which a leak then seems not to need.
import { stat } from "node:fs/promises";
import { cached } from "@profpipe/core/internal";
import type { HeapReader, Memory } from "./heap-reader.js";
import type { Threshold } from "./high-water.js";
import type { Session } from "./session.js";

/** The most that a dump needs for each byte of its file. Node.js 20 and 26 need up to 14. */
const NEED = 20;
/** A dump does not fit exactly into what the last one freed, by up to this share of its file. */
const MISFIT = 1.5;

export interface Measured {
  /** After the dump's full collection. `resident` is without `overhead`. */
  readonly memory: Memory;
  /** The resident memory that the process's dumps have left behind so far. */
  readonly overhead: number;
  /** How many threads the process has had. */
  readonly threads: number;
}

/** What one thread's dumps have left resident. */
export class Overhead {
  bytes: number = 0;
  #first: { bytes: number; fileBytes: number } | undefined;
  #largestFile = 0;

  /**
   * Resident memory also rises during a dump when the program has taken what the last one freed.
   * So only as much counts as a larger dump can have needed.
   */
  add(rise: number, fileBytes: number): void {
    const bytes = Math.max(0, this.bytes + rise);
    const first = (this.#first ??= { bytes, fileBytes });
    const largest = (this.#largestFile = Math.max(this.#largestFile, fileBytes));
    const most = first.bytes + NEED * (largest - first.fileBytes) + MISFIT * largest;
    this.bytes = Math.round(Math.min(bytes, most));
  }
}

/** Writes the dumps of one process, and measures its memory as it would be without them. */
export class DumpMeter {
  readonly #threads = new Map<Session, Overhead>();
  readonly #firsts = new Map<Session, Memory & { overhead: number }>();
  #queue: Promise<unknown> = Promise.resolve();

  addThread(session: Session): void {
    this.#threads.set(session, new Overhead());
  }

  /** What the process's dumps had left resident at the last of them. */
  overhead: number = 0;

  /** Gives nothing if, without its garbage, the heap is under the threshold. */
  async dump(
    reader: HeapReader,
    path: string,
    threshold?: Threshold,
  ): Promise<Measured | undefined> {
    // Threads take turns, since they share one resident size. A blocked one holds up no other.
    await reader.read();
    const turn = this.#queue.then(() => this.#dump(reader, path, threshold));
    this.#queue = turn.catch(() => {});
    return turn;
  }

  async #dump(
    reader: HeapReader,
    path: string,
    threshold: Threshold | undefined,
  ): Promise<Measured | undefined> {
    const { session } = reader;
    const [before, after] = await reader.dump(path, threshold);
    if (!after) return undefined;
    this.#threads.get(session)?.add(outside(after) - outside(before), (await stat(path)).size);
    const estimate = [...this.#threads.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    const first = cached(this.#firsts, session, () => ({ ...after, overhead: estimate }));
    const overhead = (this.overhead = withoutKnownGrowth(estimate, first, after));
    const resident = Math.max(after.heap, after.resident - overhead);
    return { memory: { ...after, resident }, overhead, threads: this.#threads.size };
  }
}

/** What the heap and Buffers have gained is the program's, also where it lies in what a dump has freed. */
function withoutKnownGrowth(
  estimate: number,
  first: Memory & { overhead: number },
  now: Memory,
): number {
  return Math.min(estimate, first.overhead + Math.max(0, outside(now) - outside(first)));
}

function outside({ resident, heap, external }: Memory): number {
  return resident - heap - external;
}
