import { setTimeout as sleep } from "node:timers/promises";
import { POLL_MS, until } from "../until.js";
import { closeInspector } from "./connect.js";
import { asInspector, type Inspector, loggedUrl, logSize } from "./find-inspector.js";
import type { Listener, Target } from "./target.js";

/** By now Node.js's thread for the signal has woken the main thread. */
const DELIVERY_MS = 2000;
/** By now a main thread that has taken up the request has opened the inspector, or failed to. */
const OPENING_MS = 500;
const CLOSING_MS = 2000;
/** A process may be stuck for days. */
const SLOW_POLL_AFTER_MS = 30_000;
const SLOW_POLL_MS = 500;

/**
 * Closes the inspectors that a SIGUSR1 opens in one process. Node.js acts on the signal twice: when
 * JavaScript next runs, and when the event loop next turns. So a blocked process opens its inspector
 * late, and a busy one opens it again after it was closed.
 */
export class Watch {
  readonly target: Target;
  readonly #known: Set<string>;
  readonly #logStart: number | undefined;
  #signalledAt = performance.now();
  #caughtUpAt: number | undefined;
  #hasOpened = false;
  /** The inspector that the signal opened, until it has been dealt with. */
  inspector: Inspector | undefined;
  /** While true, the inspector is in use and stays open. */
  isHeld = false;
  /** True once the signal can open no more. */
  isSpent = false;
  leftOpen: string | undefined;

  constructor(target: Target, before: readonly Listener[]) {
    this.target = target;
    this.#known = new Set(before.map(({ socket }) => socket));
    this.#logStart = logSize(target.pid);
  }

  /** True until its event loop has turned since the signal. */
  get isBusy(): boolean {
    return this.#caughtUpAt === undefined && !this.isSpent;
  }

  get isDone(): boolean {
    return this.isSpent && !this.inspector;
  }

  /** @param mayComeAgain - True while a further signal may be on its way. */
  async run(mayComeAgain: () => boolean = () => false): Promise<void> {
    const startedAt = performance.now();
    while (!this.isDone) {
      await sleep(performance.now() - startedAt > SLOW_POLL_AFTER_MS ? SLOW_POLL_MS : POLL_MS);
      if (mayComeAgain()) {
        [this.#signalledAt, this.#caughtUpAt] = [performance.now(), undefined];
        this.#hasOpened = false;
      }
      if (!this.isSpent) await this.#look();
      if (this.inspector && !this.isHeld) await this.#close(this.inspector);
    }
  }

  async #look(): Promise<void> {
    const { target } = this;
    if (!target.isAlive) return void (this.isSpent = true);
    const now = performance.now();
    let isLast = now - (this.#caughtUpAt ?? now) > OPENING_MS;
    for (const listener of target.listeners().filter(({ socket }) => !this.#known.has(socket))) {
      try {
        const found = await asInspector(listener);
        this.#known.add(listener.socket);
        if (!found) continue;
        const url = found.url ?? (await loggedUrl(target.pid, listener, this.#logStart));
        [this.inspector, this.#hasOpened] = [{ ...found, url }, true];
      } catch {
        // An inspector answers at once, unless its process has been stopped.
        if (target.isStopped) isLast = false;
        else this.#known.add(listener.socket);
      }
    }
    const isDelivered = this.#hasOpened || now - this.#signalledAt > DELIVERY_MS;
    if (isDelivered && target.hasCaughtUp) this.#caughtUpAt ??= performance.now();
    this.isSpent = isLast;
  }

  async #close({ socket, host, port, url }: Inspector): Promise<void> {
    const { target } = this;
    const wasLocked = target.isLocked;
    // Another recording may be using it.
    if (!wasLocked && !(await target.lock())) return;
    const isClosed = (): boolean => !target.listeners().some((each) => each.socket === socket);
    if (url) await closeInspector(url);
    if (!(await until(isClosed, url ? CLOSING_MS : 0))) {
      const why = url ? "it stayed open when asked to close" : "it does not publish its id";
      this.leftOpen =
        `the inspector of process ${target.pid} is now open on ${host}:${port}, and profpipe cannot close it: ${why}. ` +
        "Restart the process, or connect a debugger to the ws:// address that Node.js printed on its standard error and run process._debugEnd().";
    }
    this.inspector = undefined;
    if (!wasLocked) target.unlock();
  }
}
