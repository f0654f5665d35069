// profpipe evaluates this in each thread that it records with `waits`.
import { clearInterval, setInterval } from "node:timers";
import { clockMs } from "../preload/protocol.js";
import { now } from "./clock.js";
import { Log } from "./log.js";
import { Loop } from "./loop.js";
import type { Hook } from "./model.js";
import { Promises } from "./promises.js";
import { type Batch, type Follower, LAST_BATCH } from "./protocol.js";
import { Resources } from "./resources.js";
import { isFormatting } from "./traces.js";

/** If profpipe is killed, the program has to go on as it was, and the log must not grow for ever. */
const [CHECK_MS, MOST_CHECKS] = [10_000, 6];

export function followWaits(): Follower {
  let checks = 0;
  let failure: string | undefined;
  let runningHooks = 0;
  const watchdog = setInterval(() => {
    if (++checks >= MOST_CHECKS) giveUp("profpipe was held up for too long");
  }, CHECK_MS).unref();
  const log = new Log();
  const loop = new Loop((block) => log.addBlock(block));
  const promises = new Promises(loop, log, guard);
  const resources = new Resources(loop, log, promises, guard);
  const send = Reflect.get(globalThis, LAST_BATCH) as ((text: string) => void) | undefined;
  const sendLast = (): void => send?.(JSON.stringify(finish()));
  Reflect.deleteProperty(globalThis, LAST_BATCH);
  if (send) process.on("exit", sendLast);

  function stop(): void {
    clearInterval(watchdog);
    process.off("exit", sendLast);
    promises.stop();
    resources.stop();
  }

  function giveUp(reason: string): void {
    failure ??= reason;
    stop();
  }

  function guard<Args extends unknown[]>(hook: Hook<Args>): Hook<Args> {
    return (...args) => {
      runningHooks++;
      try {
        hook(...args);
      } catch (error) {
        giveUp(`following them failed (${(error as Error).name})`);
      } finally {
        runningHooks--;
      }
    };
  }

  function take(isLast: boolean): Batch {
    if (Object.isFrozen(Error)) giveUp("the program froze Error, so its stacks cannot be read");
    guard(() => {
      resources.flush(isLast);
      promises.logUnfinished(Reflect.get(process, "_exiting") === true);
    })();
    return { ...log.take(), originMs: clockMs() - now(), isServing: loop.isServing, failure };
  }

  function finish(): Batch {
    stop();
    return take(true);
  }

  /** The inspector interrupts anything, even a hook that has left our state half changed. */
  function atSafeMoment(give: () => Batch): Batch | undefined {
    checks = 0;
    loop.pause();
    const isSafe = runningHooks === 0 && (Object.isFrozen(Error) || !isFormatting());
    return isSafe ? give() : undefined;
  }

  return {
    read: () => atSafeMoment(() => take(false)),
    resume: () => loop.resume(),
    look: () => loop.look(),
    stop: () => atSafeMoment(finish),
  };
}
