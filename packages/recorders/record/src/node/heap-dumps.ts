import { join } from "node:path";
import { formatValue, type Warning } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { KeptFiles } from "../kept-files.js";
import { FIRST_DUMP_MS, type Recording } from "../options.js";
import { OUT_OF_MEMORY, watchMemoryKills } from "../out-of-memory.js";
import { DumpFiles } from "./dump-files.js";
import { trackLines } from "./dump-lines.js";
import { DumpMeter } from "./dump-meter.js";
import { DumpedThread } from "./dumped-thread.js";
import { SPOILS_TRACES, UNROLLING } from "./heap-reader.js";
import type { Collector } from "./process.js";
import type { ThreadLabels } from "./samples.js";
import type { Occasion } from "./thread.js";
import { Tracer } from "./tracer.js";

/** These only start the program, so their heaps are of no interest. */
const LAUNCHER = /^(npm|npx|pnpm|pnpx|yarn|corepack|nodemon|tsx|cross-env)($|[/ ])/;
/** This one runs the tests in workers or in other processes, while it loads and compiles them. */
const TEST_RUNNER = /^vitest(\/vitest\.mjs)?( #\d+)?$/;

const MOST_POSTPONEMENTS = 8;

/** Takes heap snapshots of each thread that runs the program. */
export function heapDumps(
  { target, drafts, everyMs, earlyMs, sourceMaps = true, sites = false }: Recording,
  { isAttached }: { isAttached: boolean },
): Collector {
  const kept = new KeptFiles();
  const meters = new Map<number, DumpMeter>();
  const endings: (() => Promise<Warning[]>)[] = [];
  const wasKilled = watchMemoryKills();
  let isFirst = true;
  function folderFor({ process, pid, thread }: ThreadLabels): string {
    const name = isFirst ? "" : `${pid} ${process} ${thread}`.match(/[\w.]+/g)?.join("-");
    isFirst = false;
    return join(target, name ?? "");
  }

  return {
    probe(session, labels, threadId) {
      const { pid } = labels;
      const meter = cached(meters, pid, () => new DumpMeter());
      meter.addThread(session);
      const isRunner = labels.thread === "main" && TEST_RUNNER.test(labels.process);
      const isLauncher = !isAttached && (isRunner || LAUNCHER.test(labels.process));
      if (isLauncher || labels.thread.endsWith("(module hooks)")) return undefined;
      const files = new DumpFiles(folderFor(labels), kept);
      const lines = sourceMaps ? trackLines(session) : undefined;
      const thread = new DumpedThread(session, {
        pid,
        drafts,
        files,
        meter,
        lines,
        isTraced: sites,
        endsWithRecording: !isAttached,
      });
      const waits = isAttached ? [] : [...earlyMs];
      // A process that we attached to usually outlives the recording.
      let endsWithRecording = !isAttached;
      session.on("NodeRuntime.waitingForDisconnect", () => (endsWithRecording = true));

      const { reader } = thread;
      const hindrances = [...UNROLLING, ...(sites ? SPOILS_TRACES : [])];
      // A command's main thread has Node.js's own flag for this, which costs far less.
      const tracer = sites && (isAttached || threadId !== 0) ? new Tracer(thread) : undefined;
      let postponements = sites && !isAttached ? MOST_POSTPONEMENTS : 0;

      async function save(occasion?: Occasion): Promise<number> {
        if (tracer?.isEnding) {
          thread.isComplete ||= occasion === "last";
          return FIRST_DUMP_MS;
        }
        // A traced program takes seconds to load, and what it loads is no leak.
        if (
          occasion === "periodic" &&
          postponements-- > 0 &&
          (await reader.loopAge()) < FIRST_DUMP_MS
        )
          return FIRST_DUMP_MS / 2;
        postponements = 0;
        // One that came right after a peak's would have the peak too, as if it were a leak.
        const pause = Math.min(everyMs, FIRST_DUMP_MS);
        if (occasion === "periodic" && (await thread.sincePeak()) < pause) return pause;
        try {
          if (occasion === "last" && isAttached && threadId === 0)
            await reader.setOptimizations(hindrances, true);
          await thread.dump(occasion === "last" && endsWithRecording);
          thread.isComplete ||= occasion === "last";
        } catch (error) {
          // A thread that is being stopped runs no more code, but a system error is a failure.
          if (occasion !== "last" || /\bE[A-Z]+\b/.test(String(error))) throw error;
        }
        return waits.shift() ?? everyMs;
      }

      endings.push(async () => {
        await thread.idle;
        const { water, isComplete } = thread;
        if (isComplete || !(water?.isRunningOut || wasKilled())) return [];
        await files.markOutOfMemory();
        const how = water?.isRunningOut
          ? `its heap reached the limit of ${formatValue(water.limit, "bytes")}`
          : "the system killed it";
        const message = `${labels.process} (process ${pid}, ${labels.thread}) ran out of memory: ${how}.`;
        return [{ code: OUT_OF_MEMORY, message }];
      });

      return {
        async start() {
          if (threadId === 0) await reader.setOptimizations(hindrances, false);
          await tracer?.start();
          // Node.js can abort when a message reaches a worker that it does not hold at its end.
          if (!isAttached || threadId === 0) {
            void thread.watch();
            void tracer?.stopWhenIdle();
          }
          return isAttached ? save() : Math.min(everyMs, FIRST_DUMP_MS);
        },
        save,
      };
    },
    patienceMs: 300_000,
    hasWork: () => true,
    async write(warnings) {
      const crashes = await Promise.all(endings.map((end) => end()));
      // Of a thread that crashed, it is no news that its end is missing.
      const whos = crashes.flat().map(({ message }) => message.split(" ran out of")[0]);
      const others = warnings.filter(({ message }) => !whos.some((who) => message.startsWith(who)));
      return [...crashes.flat(), ...others, ...(await kept.restore())];
    },
  };
}
