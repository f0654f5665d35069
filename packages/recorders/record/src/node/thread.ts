import type { Session } from "./session.js";

/** `periodic` is on the timer, `period` ends a capture, `signal` may be the last, and after `last` a probe is off. */
export type Occasion = "periodic" | "period" | "signal" | "last";

/** What is recorded of one thread. Both methods give the milliseconds until the next save. */
export interface Probe {
  start(): Promise<number>;
  save(occasion: Occasion): Promise<number>;
}

/** Runs a probe, and saves its data now and then, since the thread may die without notice. */
export class Thread {
  readonly #session: Session;
  readonly #probe: Probe;
  readonly #leastRestMs: number;
  #queue: Promise<void>;
  #timer: NodeJS.Timeout | undefined;
  #isFinishing = false;
  #saved: { at: number; occasion?: Occasion } = { at: performance.now() };
  #closedAt: number | undefined;
  readonly started: Promise<void>;
  /** What went wrong, other than its death. */
  failure: Error | undefined;

  constructor(session: Session, probe: Probe, leastRestMs: number) {
    this.#session = session;
    this.#probe = probe;
    this.#leastRestMs = leastRestMs;
    session.on("close", () => {
      clearTimeout(this.#timer);
      this.#closedAt = performance.now();
    });
    this.started = this.#queue = this.#run(() => probe.start());
  }

  /** Saves run one after the other. This never fails. */
  save(occasion: Occasion): Promise<void> {
    if (this.#isFinishing) return this.#queue;
    this.#isFinishing = occasion === "last";
    const step = async (): Promise<number> => {
      const at = performance.now();
      const restMs = await this.#probe.save(occasion);
      this.#saved = { at, occasion };
      return restMs;
    };
    clearTimeout(this.#timer);
    return (this.#queue = this.#queue.then(() => this.#run(step)));
  }

  /** The most that can be missing from its end. A thread that was saved for a signal died of it. */
  get missingMs(): number {
    const { at, occasion = "periodic" } = this.#saved;
    return occasion === "signal" || occasion === "last"
      ? 0
      : (this.#closedAt ?? performance.now()) - at;
  }

  get hasEnded(): boolean {
    return this.#closedAt !== undefined;
  }

  async #run(step: () => Promise<number>): Promise<void> {
    clearTimeout(this.#timer);
    if (this.failure) return;
    try {
      const restMs = Math.max(await step(), this.#leastRestMs);
      if (this.#isFinishing || this.#session.isClosed) return;
      this.#timer = setTimeout(() => void this.save("periodic"), restMs);
    } catch (error) {
      if (!this.#session.isClosed) this.failure = error as Error;
    }
  }
}
