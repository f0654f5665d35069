import { setTimeout as sleep } from "node:timers/promises";
import { node } from "./node/adapter.js";
import { heapDumps } from "./node/heap-dumps.js";
import { openInspector } from "./node/inspector.js";
import { checkIsNode } from "./node/proc.js";
import { RecordedProcess, scriptName } from "./node/process.js";
import { profiles } from "./node/profiles.js";
import type { CaptureOptions, Recorded } from "./options.js";
import { withOutput } from "./output.js";

export interface AttachOptions extends CaptureOptions {
  /** How long to record. Without it, until `signal` is aborted or the process ends. */
  readonly durationMs?: number;
}

/**
 * Records a Node.js process that is already running, with its workers, through its inspector. If
 * that was not open, it is closed again. The process runs on. This needs Linux.
 *
 * @example
 * ```ts
 * const { output } = await attach(server.pid, { mode: "allocations", durationMs: 10_000 });
 * ```
 */
export async function attach(pid: number, options: AttachOptions = {}): Promise<Recorded> {
  await checkIsNode(pid);
  return withOutput(node, [], options, async (recording) => {
    const collector = (recording.mode === "heap" ? heapDumps : profiles)(recording, {
      isAttached: true,
    });
    const { session, close } = await openInspector(pid);
    const timer = new AbortController();
    let recorded: RecordedProcess;
    try {
      const ending = new Promise((resolve) => {
        session.on("NodeRuntime.waitingForDisconnect", resolve).on("close", () => resolve(null));
        options.signal?.addEventListener("abort", resolve, { signal: timer.signal });
        if (options.signal?.aborted) resolve(null);
      });
      session.tell("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true });
      const script = await session.evaluate('process.argv[1] ?? ""');
      recorded = new RecordedProcess(session, pid, scriptName(String(script.value)), collector);
      await recorded.start(false);
      const { durationMs } = options;
      await (durationMs === undefined
        ? ending
        : Promise.race([ending, sleep(durationMs, null, timer)]));
      await recorded.save("last");
      recorded.leaveWorkers();
    } finally {
      timer.abort();
      await close();
    }
    return { warnings: await collector.write(recorded.warnings(false)) };
  });
}
