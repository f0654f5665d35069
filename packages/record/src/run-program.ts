import { spawn } from "node:child_process";
import { once } from "node:events";
import { ProfpipeError } from "@profpipe/core";
import type { Launch } from "./adapter.js";
import type { Ending } from "./options.js";
import { onSignals } from "./signals.js";

/** Runs a program on our own standard streams. */
export async function runProgram(
  program: string,
  launch: Launch,
  { signal, forwardSignals }: { readonly signal?: AbortSignal; readonly forwardSignals?: boolean },
  stdin: "inherit" | "ignore",
): Promise<Ending> {
  const detached = launch.isDetached === true && process.platform !== "win32";
  let waiting = 0;

  async function send(name: NodeJS.Signals, wentToGroup: boolean): Promise<void> {
    // Whoever sends a second signal meanwhile does not want to wait.
    if (waiting++ === 0) await launch.beforeSignal?.();
    waiting--;
    const isRunning = child.exitCode === null && child.signalCode === null;
    if (detached && isRunning && wentToGroup) process.kill(-(child.pid as number), name);
    // Many programs take a second Ctrl-C for "quit at once".
    else if (!wentToGroup) child.kill(name);
  }
  const onAbort = (): void => void send("SIGTERM", false);

  const stopForwarding = forwardSignals ? onSignals(send) : undefined;
  const env = { ...process.env, ...launch.env };
  const child = spawn(program, launch.args, {
    env,
    stdio: [stdin, "inherit", "inherit"],
    detached,
  });
  signal?.addEventListener("abort", onAbort);
  if (signal?.aborted) onAbort();
  if (child.pid !== undefined) launch.onSpawn?.(child.pid);

  try {
    const [status, diedOf] = (await once(child, "exit")) as [number, NodeJS.Signals | null];
    return diedOf ?? status;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "ENOENT" ? "there is no such program" : message;
    throw new ProfpipeError("usage", `cannot run "${program}": ${reason}`, { cause });
  } finally {
    signal?.removeEventListener("abort", onAbort);
    stopForwarding?.();
  }
}
