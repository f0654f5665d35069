import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ProfpipeError } from "@profpipe/core";
import type { Launch } from "./adapter.js";
import { Descendants, GRACE_MS, MARK, signal as sendSignal } from "./descendants.js";
import { stdioWith } from "./descriptors.js";
import type { Ending } from "./options.js";
import type { Watchdog } from "./scratch.js";
import { onSignals } from "./signals.js";

interface RunOptions {
  readonly signal?: AbortSignal;
  readonly forwardSignals?: boolean;
  readonly timeoutMs?: number;
  readonly descriptors?: readonly number[];
  readonly stdin: "inherit" | "ignore";
}

/** Those that a signal reached together with the program get this long to end of it. */
const LINGER_MS = 2000;
const FOLLOW_MS = 100;

/** Runs a program on our own standard streams. Once it was told to end, nothing of it outlives it. */
export async function runProgram(
  program: string,
  launch: Launch,
  { signal, forwardSignals, timeoutMs, descriptors = [], stdin }: RunOptions,
  watchdog: Watchdog,
): Promise<{ ending: Ending; timedOut: boolean }> {
  const detached = launch.isDetached === true && process.platform !== "win32";
  let child: ChildProcess | undefined;
  let descendants: Descendants | undefined;
  let lingerMs: number | undefined;
  let expiry: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let waiting = 0;

  async function send(name: NodeJS.Signals, wentToGroup: boolean): Promise<void> {
    lingerMs = wentToGroup ? LINGER_MS : 0;
    descendants?.follow();
    // Whoever sends a second signal meanwhile does not want to wait.
    if (waiting++ === 0) await launch.beforeSignal?.();
    waiting--;
    if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    if (detached && wentToGroup) sendSignal(-child.pid, name);
    // Many programs take a second Ctrl-C for "quit at once".
    else if (!wentToGroup) child.kill(name);
  }
  const onAbort = (): void => void send("SIGTERM", false);

  async function endAll(): Promise<void> {
    await Promise.race([launch.beforeSignal?.(), sleep(GRACE_MS, null, { ref: false })]);
    if (process.platform === "linux") return descendants?.end();
    if (child?.kill()) setTimeout(() => child?.kill("SIGKILL"), GRACE_MS).unref();
  }

  const forwarding = forwardSignals ? onSignals(send) : undefined;
  const follower = setInterval(() => descendants?.follow(), FOLLOW_MS);
  try {
    const env = { ...process.env, ...launch.env, [MARK]: watchdog.mark };
    let ending: Ending;
    try {
      child = spawn(program, launch.args, { env, stdio: stdioWith(descriptors, stdin), detached });
      if (child.pid !== undefined) {
        watchdog.watch(child.pid);
        descendants = new Descendants(watchdog.mark, child.pid);
        launch.onSpawn?.(child.pid);
      }
      signal?.addEventListener("abort", onAbort);
      if (signal?.aborted) onAbort();
      if (timeoutMs !== undefined) timer = setTimeout(() => void (expiry = endAll()), timeoutMs);
      const [status, diedOf] = (await once(child, "exit")) as [number, NodeJS.Signals | null];
      ending = diedOf ?? status;
    } catch (error) {
      throw cannotRun(program, error as NodeJS.ErrnoException);
    } finally {
      clearTimeout(timer);
    }
    await forwarding?.flush();
    if (expiry) await expiry;
    else if (lingerMs !== undefined && !(await descendants?.haveEnded(lingerMs))) await endAll();
    return { ending, timedOut: expiry !== undefined };
  } finally {
    clearInterval(follower);
    watchdog.watch("none");
    signal?.removeEventListener("abort", onAbort);
    forwarding?.stop();
  }
}

/**
 * What to call a program in a message. Arguments may be secret, and a first word such as `TOKEN=x`
 * or a whole quoted line holds some.
 */
export function programName(program: string): string {
  return /[\s=]|:\/\//.test(program) ? "the command" : basename(program);
}

/** Not with Node.js's message, nor with its error as the cause, for they have the arguments. */
function cannotRun(program: string, { code }: NodeJS.ErrnoException): ProfpipeError {
  const reasons: NodeJS.Dict<string> = {
    ENOENT: "there is no such program",
    EACCES: "it may not be executed",
  };
  const hint = /[\s=]/.test(program)
    ? "Its first word has to be the program. For a line of shell, use: sh -c 'LINE'"
    : undefined;
  const reason = `cannot run ${programName(program)}: ${reasons[code ?? ""] ?? code}`;
  return new ProfpipeError("usage", reason, { hint });
}
