// Dumps one thread's heap: in turn, at a new high and near its limit.
import { randomUUID } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { freemem } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FIRST_DUMP_MS } from "../options.js";
import { copyWithMember, type DumpFiles } from "./dump-files.js";
import type { Lines } from "./dump-lines.js";
import type { DumpMeter } from "./dump-meter.js";
import { HeapReader, type Memory } from "./heap-reader.js";
import { HighWater, type Threshold } from "./high-water.js";
import { LiveBytes } from "./live-bytes.js";
import { MemoryLog } from "./memory-log.js";
import type { Session } from "./session.js";

const POLL_MS = 25;
/** A look that finds only garbage has cost a full collection, and the next waits this many times as long. */
const REST_PER_PAUSE = 15;
/** Near the limit, a long rest could outlast the program. */
const REST_NEAR_LIMIT = 1;
const [LEAST_WEIGHING_REST_MS, WEIGHING_STEP] = [200, 2 ** 18];
/** A dump takes up to so many times the heap's size in further memory. */
const DUMP_FACTOR = 4;

export interface Dumping {
  readonly pid: number;
  readonly drafts: string;
  readonly files: DumpFiles;
  readonly meter: DumpMeter;
  /** The tracer's own memory grows with the heap, so resident memory then says nothing of the program. */
  readonly isTraced: boolean;
  readonly endsWithRecording: boolean;
  readonly lines: (() => Promise<Lines>) | undefined;
}

export class DumpedThread {
  readonly reader: HeapReader;
  /** True once the program's end has been dumped, or the recording's. */
  isComplete: boolean = false;
  water: HighWater | undefined;
  readonly #dumping: Dumping;
  readonly #log = new MemoryLog();
  #allocated = 0;
  #peakAt = -Infinity;
  readonly #live = new LiveBytes();
  #weighsAt = performance.now() + FIRST_DUMP_MS;
  #isExiting = false;
  /** The program runs on while a dump is saved, and may then fill its heap, so saves wait apart. */
  #queue: Promise<unknown> = Promise.resolve();
  #saving: Promise<unknown> = Promise.resolve();

  constructor(session: Session, dumping: Dumping) {
    this.reader = new HeapReader(session);
    this.#dumping = dumping;
  }

  /** Settles when no dump is on its way. */
  get idle(): Promise<unknown> {
    return this.#queue.then(() => this.#saving);
  }

  /** The milliseconds since the last dump out of turn. */
  async sincePeak(): Promise<number> {
    await this.#queue;
    return performance.now() - this.#peakAt;
  }

  /** With a threshold, it is out of turn, and may not be taken. */
  dump(atExit: boolean, threshold?: Threshold): Promise<boolean> {
    this.#isExiting ||= atExit;
    const attempt = async (): Promise<boolean> => {
      const taken = this.#queue.then(() => this.#dump(atExit, threshold));
      this.#queue = taken.catch(() => {});
      const dump = await taken;
      if (!threshold) await dump?.saved;
      return dump !== undefined;
    };
    // The program may remove the folder just then.
    return attempt().catch((error: Error) =>
      error.message.includes("ENOENT") ? attempt() : Promise.reject(error),
    );
  }

  /** Reads the memory until the thread or the recording ends. */
  async watch(): Promise<void> {
    let fruitless = { endedAt: 0, ms: 0 };
    while (!this.reader.session.isClosed && !this.isComplete) {
      try {
        const threshold = await this.#look();
        const start = performance.now();
        const restMs = fruitless.ms * (threshold?.used ? REST_NEAR_LIMIT : REST_PER_PAUSE);
        // A heap settles once, so that look need not wait.
        const mayLook = this.water?.hasSettled || start >= fruitless.endedAt + restMs;
        if (threshold && mayLook && !this.isComplete) {
          const isTaken = await this.dump(false, threshold);
          if (!isTaken) {
            this.water?.onGarbage();
            fruitless = { endedAt: performance.now(), ms: performance.now() - start };
          }
        }
        if (this.#dumping.endsWithRecording && start >= this.#weighsAt) await this.#weigh();
      } catch {
        // A thread that is starting or ending runs no code. The dumps in turn report any other failure.
      }
      await sleep(POLL_MS, null, { ref: false });
    }
  }

  async #weigh(): Promise<void> {
    await this.#queue;
    if (this.#isExiting || this.#live.most < this.#live.least + WEIGHING_STEP) return;
    const start = performance.now();
    const { inUse } = await this.reader.collect();
    if (!this.#isExiting) this.#live.onCollection(inUse);
    const restMs = REST_PER_PAUSE * (performance.now() - start);
    this.#weighsAt = start + Math.max(LEAST_WEIGHING_REST_MS, restMs);
  }

  async #look(): Promise<Threshold | undefined> {
    await this.#queue;
    const memory = await this.reader.look();
    this.#allocated = memory.allocated;
    if (!this.#isExiting) this.#live.onReading(memory.inUse);
    this.water ??= new HighWater(await this.reader.limit(), memory);
    await this.#queue;
    this.#note({
      ...memory,
      resident: Math.max(memory.heap, memory.resident - this.#dumping.meter.overhead),
    });
    const threshold = this.water.thresholdAt(memory);
    const room = Math.min(freemem(), (process.constrainedMemory() || Infinity) - memory.resident);
    return room > DUMP_FACTOR * memory.old ? threshold : undefined;
  }

  #note({ resident, used, external }: Memory): void {
    this.#log.add(this.#dumping.isTraced ? null : resident, used, external);
  }

  async #dump(
    atExit: boolean,
    threshold: Threshold | undefined,
  ): Promise<{ saved: Promise<void> } | undefined> {
    const { pid, drafts, files, meter, isTraced, lines } = this.#dumping;
    const [plain, draft] = [randomUUID(), randomUUID()].map((name) => join(drafts, name));
    const cleanUp = (): Promise<unknown> =>
      Promise.allSettled([plain, draft].map((path) => rm(path, { force: true })));
    const { least, most, garbage } = this.#live;
    const hasLetGo = atExit && (await this.reader.hasLoopEnded());
    const atEnd = hasLetGo ? Math.max(most, (await this.reader.read()).inUse) : 0;
    // A heap that climbs must not be kept waiting.
    const early = threshold ? undefined : await lines?.();
    await mkdir(drafts, { recursive: true });
    const measured = await meter
      .dump(this.reader, plain, threshold)
      .catch(async (error: unknown) => {
        await cleanUp();
        throw error;
      });
    if (!measured) return undefined;

    const { memory, overhead, threads } = measured;
    const { resident, heap, external, inUse } = memory;
    this.#live.onCollection(inUse);
    this.#note(memory);
    this.water?.onDump(memory, threshold !== undefined);
    if (threshold) this.#peakAt = performance.now();
    const member = {
      ...{ version: 1, pid, atExit, threads },
      ...{ limit: this.water?.limit, allocated: this.#allocated },
      ...(isTraced
        ? { totals: { heap, external } }
        : { totals: { resident, heap, external }, overhead }),
      ...(hasLetGo && { unweighed: Math.max(0, atEnd - Math.max(least, inUse)), garbage }),
      memory: this.#log.since(this.#log.startUs),
    };
    async function save(): Promise<void> {
      const unseen = atExit ? await files.beforeExit(least, inUse) : undefined;
      await copyWithMember(plain, draft, { ...member, unseen, lines: early ?? (await lines?.()) });
      await files.add(draft, inUse, threshold !== undefined);
    }
    const saved = this.#saving.then(save).finally(cleanUp);
    this.#saving = saved.catch(() => {});
    return { saved };
  }
}
