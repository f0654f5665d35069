// Opens an inspector with SIGUSR1, and undoes all that the signal does.
import { setTimeout as sleep } from "node:timers/promises";
import { POLL_MS, until } from "../until.js";
import { isUsualLoopback } from "./find-inspector.js";
import { inspectorOptions } from "./inspector-options.js";
import { Refusal } from "./protocol.js";
import { type Listener, Target } from "./target.js";
import { Watch } from "./watch.js";

const OPENING_PATIENCE_MS = 10_000;
/** Node.js blocks signals for a moment while it starts, and while it starts another program. */
const UNBLOCKING_PATIENCE_MS = 1000;
const LAST_LOOK_MS = 1000;
const CLOSING_PATIENCE_MS = 10_000;

const NOT_ON_LOOPBACK = "not on loopback at 127.0.0.1 or ::1";

/** Refuses, from what can be known beforehand, a process that must not get the signal. */
export async function checkSigusr1(target: Target, who = `process ${target.pid}`): Promise<void> {
  const { host, publishesId } = inspectorOptions(target.pid);
  if (!isUsualLoopback(host)) {
    throw new Refusal(`the options of ${who} put its inspector on ${host}, ${NOT_ON_LOOPBACK}`);
  }
  if (!publishesId) {
    throw new Refusal(
      `the inspector of ${who} would not publish its id, so it could not be closed again`,
      "Start it without --inspect-publish-uid.",
    );
  }
  if (!(await until(() => target.takesSigusr1 || !target.isAlive, UNBLOCKING_PATIENCE_MS))) {
    throw new Refusal(
      `${who} does not let its inspector be opened`,
      "That is so with --disable-sigusr1, under the permission model, and for the runner of `node --test`.",
    );
  }
}

/** A signal to a process. The primary process of a cluster passes it on to each of its workers. */
export class Sigusr1 {
  readonly #main: Watch;
  readonly #workers = new Map<number, Watch>();

  /** Sends it. The guard then lives for as long as it may open an inspector. */
  constructor(target: Target, before: readonly Listener[], workers: readonly Target[]) {
    this.#main = new Watch(target, before);
    this.#main.isHeld = true;
    for (const worker of workers) this.#watchWorker(worker, worker.listeners());
    process.kill(target.pid, "SIGUSR1");
    void this.#main.run();
    void this.#watchNewWorkers();
  }

  /** The URL of the inspector, which stays open until `undo`. */
  async opened(signal: AbortSignal): Promise<string> {
    const main = this.#main;
    const who = `process ${main.target.pid}`;
    const isKnown = (): boolean => main.isSpent || main.inspector !== undefined;
    await until(() => isKnown() || signal.aborted, OPENING_PATIENCE_MS);
    // It may have opened since the last look.
    if (signal.aborted) await until(isKnown, LAST_LOOK_MS);
    if (main.inspector) {
      const { url, host } = main.inspector;
      if (url === undefined) throw new Refusal(`${who} was not recorded`);
      if (isUsualLoopback(host)) return url;
      throw new Refusal(
        `${who} was not recorded, since it opened its inspector on ${host}, ${NOT_ON_LOOPBACK}`,
        "The inspector is closed again.",
      );
    }
    if (!main.target.isAlive) throw new Refusal(`${who} ended after it got SIGUSR1`);
    if (main.isSpent) {
      throw new Refusal(
        `${who} did not open its inspector`,
        "The inspector's port may be taken, or the program may handle SIGUSR1 itself.",
      );
    }
    throw new Refusal(
      `${who} has not opened its inspector yet, and may be in a blocking call`,
      `If it opens later, process ${process.pid} closes it and then ends.`,
    );
  }

  /** Closes what is open, and gives a sentence for each inspector that stays so. */
  async undo(): Promise<string[]> {
    const main = this.#main;
    main.isHeld = false;
    await until(() => !main.inspector, Infinity);
    const all = (): Watch[] => [main, ...this.#workers.values()];
    // A loop that never turns is not waited for.
    const isSettled = (watch: Watch): boolean => (main.isBusy ? !watch.inspector : watch.isDone);
    await until(() => all().every(isSettled), CLOSING_PATIENCE_MS);
    return all().flatMap(({ leftOpen }) => leftOpen ?? []);
  }

  #watchWorker(worker: Target, before: readonly Listener[]): void {
    const watch = new Watch(worker, before);
    this.#workers.set(worker.pid, watch);
    void watch.run(() => this.#main.isBusy);
  }

  /** The signal also reaches a worker that starts before the primary process has acted on it. */
  async #watchNewWorkers(): Promise<void> {
    do {
      await sleep(10 * POLL_MS);
      for (const pid of this.#main.target.clusterWorkers()) {
        if (this.#workers.has(pid) || inspectorOptions(pid).opensAtStart) continue;
        this.#watchWorker(new Target(pid), []);
      }
    } while (this.#main.isBusy);
  }
}
