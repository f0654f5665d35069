import { setTimeout as sleep } from "node:timers/promises";
import type { Warning } from "@profpipe/core";
import { notRecorded } from "./adapter.js";
import { node } from "./node/adapter.js";
import type { Outcome } from "./node/counter.js";
import { heapDumps } from "./node/heap-dumps.js";
import { openInspector } from "./node/inspector.js";
import { RecordedProcess, scriptName } from "./node/process.js";
import { checkIsNode, checkSamplerIsFree, isRunning, refusal } from "./node/proc.js";
import { profiles } from "./node/profiles.js";
import type { CaptureOptions, Recorded } from "./options.js";
import { withOutput } from "./output.js";
import { descendantsMs } from "./procfs.js";

export interface AttachOptions extends CaptureOptions {
  /** How long to record. Without it, until `signal` is aborted or the process ends. */
  readonly durationMs?: number;
}

/**
 * Records a Node.js process that is already running, with its workers, through its inspector. If
 * that was not open, it is closed again, even if the caller is killed. The process runs on. A second
 * recording of it is refused meanwhile. This needs Linux.
 *
 * @example
 * ```ts
 * const { output } = await attach(server.pid, { mode: "allocations", durationMs: 10_000 });
 * ```
 */
export async function attach(pid: number, options: AttachOptions = {}): Promise<Recorded> {
  await checkIsNode(pid);
  if (options.mode === "allocations") checkSamplerIsFree(pid);
  const { onStart, ...others } = options;
  return withOutput(node, [], others, async (recording) => {
    const collector = (recording.mode === "heap" ? heapDumps : profiles)(recording, {
      isAttached: true,
    });
    const { session, close } = await openInspector(pid, options.signal);
    const timer = new AbortController();
    let warnings: Warning[];
    let outcome: Outcome;
    let leftOpen: Warning[];
    try {
      // Only now, since the process may have been refused.
      onStart?.();
      const ending = new Promise((resolve) => {
        session.on("NodeRuntime.waitingForDisconnect", resolve).on("close", () => resolve(null));
        options.signal?.addEventListener("abort", resolve, { signal: timer.signal });
        if (options.signal?.aborted) resolve(null);
      });
      session.tell("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true });
      const { value } = await session.evaluate(
        "JSON.stringify([process.argv[1] ?? '', process.execArgv])",
      );
      const name = scriptName(...(JSON.parse(String(value)) as [string, string[]]));
      const recorded = new RecordedProcess(session, pid, name, collector);
      await recorded.start(false);
      const [startMs, childrenMs] = [performance.now(), descendantsMs(pid)];
      const outcomeNow = (): Outcome => ({
        elapsedMs: performance.now() - startMs,
        otherProgramsMs: Math.max(0, descendantsMs(pid) - childrenMs),
      });
      recording.periods?.start(async (path) => {
        const soFar = outcomeNow();
        await Promise.race([
          recorded.save("period"),
          sleep(collector.patienceMs, null, { ref: false }),
        ]);
        return collector.write(recorded.warnings(true), soFar, path);
      });
      const { durationMs } = options;
      await (durationMs === undefined
        ? ending
        : Promise.race([ending, sleep(durationMs, null, timer)]));
      await recording.periods?.stop();
      const { elapsedMs, otherProgramsMs } = outcomeNow();
      await recorded.save("last");
      const cutOff = `process ${pid} runs on, but its inspector hung up, so the end of the recording is missing.`;
      warnings = session.isClosed && isRunning(pid) ? [notRecorded(cutOff)] : recorded.warnings();
      outcome = warnings.length > 0 ? { elapsedMs } : { elapsedMs, otherProgramsMs };
    } catch (error) {
      if (!session.isClosed) throw error;
      throw refusal(`the connection to process ${pid} ended before the recording began`);
    } finally {
      timer.abort();
      leftOpen = await close();
    }
    return { warnings: [...(await collector.write(warnings, outcome)), ...leftOpen] };
  });
}
