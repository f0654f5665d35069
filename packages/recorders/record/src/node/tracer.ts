// Traces allocations through the inspector, where Node.js's own flag does not reach.
import { setTimeout as sleep } from "node:timers/promises";
import type { DumpedThread } from "./dumped-thread.js";

const IDLE_POLL_MS = 250;
const IDLE_POLLS = 2;
const ENDING_MS = 1000;

/** V8's tracer has a timer, which would keep a thread alive for ever once its work is done. */
export class Tracer {
  readonly #thread: DumpedThread;
  #endsBy = 0;

  constructor(thread: DumpedThread) {
    this.#thread = thread;
  }

  /** True if the thread is about to end, and has had its last dump while it was still traced. */
  get isEnding(): boolean {
    return performance.now() < this.#endsBy;
  }

  async start(): Promise<void> {
    const { session } = this.#thread.reader;
    await session.post("HeapProfiler.startTrackingHeapObjects", { trackAllocations: true });
  }

  async stopWhenIdle(): Promise<void> {
    const thread = this.#thread;
    try {
      for (let idle = 0; idle < IDLE_POLLS;) {
        await sleep(IDLE_POLL_MS, null, { ref: false });
        if (thread.isComplete || thread.reader.session.isClosed) return;
        // To give up at one failed look would leave the thread running for ever.
        idle = (await thread.reader.isHeldByTracer().catch(() => false)) ? idle + 1 : 0;
      }
      this.#endsBy = Infinity;
      await thread.dump(true).catch(() => (this.#endsBy = 0));
      await thread.reader.session.post("HeapProfiler.stopTrackingHeapObjects");
    } catch {
      // The thread has ended.
    }
    this.#endsBy &&= performance.now() + ENDING_MS;
  }
}
