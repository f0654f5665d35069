import { basename, isAbsolute } from "node:path";
import { unescape } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { formatValue, type Warning } from "@profpipe/core";
import { cached, npmPackageOf } from "@profpipe/core/internal";
import { notRecorded } from "../adapter.js";
import { STARTED } from "../preload/protocol.js";
import type { Outcome } from "./counter.js";
import type { ThreadLabels } from "./samples.js";
import { onWorkers, type Session } from "./session.js";
import { type Occasion, type Probe, Thread } from "./thread.js";

/** Where the threads' data goes. */
export interface Collector {
  /** Gives nothing for a thread that is not worth recording. */
  probe(session: Session, labels: ThreadLabels, threadId: number): Probe | undefined;
  /** How long a save may hold up a signal, in case the thread is stuck in a blocking call. */
  readonly patienceMs: number;
  /** False until a function of the program has been seen. */
  hasWork(): boolean;
  /**
   * Writes what is not yet written. The warnings are stored with it, and it may add its own.
   *
   * @param path - That of a period's capture, if the recording goes on.
   */
  write(warnings: readonly Warning[], outcome: Outcome, path?: string): Promise<readonly Warning[]>;
}

const EVALUATES = /^(-e|-p|-pe|--eval|--print)(=|$)/;

/**
 * `app.js` for a script, `npm/npm-cli.js` for one of a package, and `tsc` for a package's command.
 * Node.js makes a script's path absolute. Otherwise `argv[1]` is an argument, which may be secret,
 * as it is when code is evaluated, or when a URL has slipped into the script's place.
 */
export function scriptName(script: string = "", execArgv: readonly string[] = []): string {
  const isArgument = execArgv.some((flag) => EVALUATES.test(flag)) || /\w\w:[/\\]/.test(script);
  if (isArgument || !isAbsolute(script)) return "node";
  const owner = npmPackageOf(script);
  return owner ? `${owner}/${basename(script)}` : basename(script);
}

/** Node.js can abort when a message reaches a worker that is just ending, so such workers get few. */
const UNHELD_REST_MS = 30_000;

/** A worker that has not shown itself by now has failed to start. */
const WORKER_PATIENCE_MS = 2000;

interface Start {
  readonly promise: Promise<void>;
  readonly resolve: () => void;
}

/** A Node.js process, with its main thread and its workers. */
export class RecordedProcess {
  readonly session: Session;
  readonly pid: number;
  readonly name: string;
  readonly #collector: Collector;
  readonly #threads = new Map<number, { name: string; thread: Thread }>();
  readonly #workers: Session[] = [];
  /** For each worker's thread id, a promise of the start of its recording. */
  readonly #starts = new Map<number, Start>();
  #isEnding = false;

  constructor(session: Session, pid: number, name: string, collector: Collector) {
    this.session = session;
    this.pid = pid;
    this.name = name;
    this.#collector = collector;
  }

  /**
   * @param isPreloaded - Workers then wait for us as they start and end. Without the preload, the
   * main thread could exit first, and wait for a worker that waits for it.
   */
  async start(isPreloaded: boolean): Promise<void> {
    await this.#add(this.session, "main", 0)?.started;
    await onWorkers(this.session, (session, url, threadId) => {
      const { resolve } = this.#startOf(threadId);
      session.on("close", resolve);
      if (url.endsWith("record-relay.cjs") || this.#isEnding) return session.close();
      const name = `worker ${this.#workers.push(session)}${workerName(url)}`;
      if (!isPreloaded) return void this.#add(session, name, threadId, UNHELD_REST_MS);

      session.tell("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true });
      const thread = this.#add(session, name, threadId);
      const expression = `void Object.defineProperty(globalThis, Symbol.for("${STARTED}"), {})`;
      void Promise.resolve(thread?.started)
        .then(() => session.post("Runtime.evaluate", { expression }))
        .then(resolve, resolve);
      session.on("NodeRuntime.waitingForDisconnect", () => {
        void Promise.resolve(thread?.save("last")).then(() => session.close());
      });
    });
  }

  async workerStarted(threadId: number): Promise<void> {
    const { promise } = this.#startOf(threadId);
    await Promise.race([promise, sleep(WORKER_PATIENCE_MS, null, { ref: false })]);
  }

  async saveWorker(threadId: number): Promise<void> {
    const saved = this.#threads.get(threadId)?.thread.save("signal");
    await Promise.race([saved, sleep(this.#collector.patienceMs, null, { ref: false })]);
  }

  async save(occasion: Occasion): Promise<void> {
    this.#isEnding ||= occasion === "last";
    await Promise.all([...this.#threads.values()].map(({ thread }) => thread.save(occasion)));
  }

  /** One for each thread whose end is missing. If the recording goes on, a running one lacks nothing. */
  warnings(goesOn: boolean = false): Warning[] {
    return [...this.#threads.values()].flatMap(({ name, thread }): Warning[] => {
      const { failure, missingMs } = thread;
      const who = `${this.name} (process ${this.pid}, ${name})`;
      if (failure) return [notRecorded(`recording ${who} failed: ${failure.message}`)];
      if (missingMs === 0 || (goesOn && !thread.hasEnded)) return [];
      const time = formatValue(missingMs * 1e6, "nanoseconds");
      const message = `${who} ended without notice, so up to its last ${time} are missing.`;
      return [notRecorded(message)];
    });
  }

  #startOf(threadId: number): Start {
    return cached(this.#starts, threadId, () => {
      let resolve = (): void => {};
      const promise = new Promise<void>((settle) => (resolve = settle));
      return { promise, resolve };
    });
  }

  #add(session: Session, name: string, threadId: number, leastRestMs = 0): Thread | undefined {
    const labels = { process: this.name, pid: this.pid, thread: name };
    const probe = this.#collector.probe(session, labels, threadId);
    const thread = probe && new Thread(session, probe, leastRestMs);
    if (thread) this.#threads.set(threadId, { name, thread });
    return thread;
  }
}

function workerName(url: string): string {
  if (url.startsWith("node:") || url.startsWith("internal/")) return " (module hooks)";
  return url.startsWith("file:") ? ` (${scriptName(unescape(new URL(url).pathname))})` : "";
}
