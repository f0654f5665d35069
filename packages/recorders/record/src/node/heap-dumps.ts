import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cached } from "@profpipe/core/internal";
import { dumpName } from "../dump-folder.js";
import { KeptFiles } from "../kept-files.js";
import { FIRST_DUMP_MS, type Recording } from "../options.js";
import { trackLines } from "./dump-lines.js";
import { DumpMeter } from "./dump-meter.js";
import type { Collector } from "./process.js";
import type { ThreadLabels } from "./samples.js";
import type { Occasion } from "./thread.js";

/** These only start the program, so their heaps are of no interest. */
const LAUNCHER = /^(npm|npx|pnpm|pnpx|yarn|corepack|nodemon|tsx|cross-env)($|[/ ])/;
/** This one runs the tests in workers or in other processes, while it loads and compiles them. */
const TEST_RUNNER = /^vitest(\/vitest\.mjs)?( #\d+)?$/;

/** Takes heap snapshots of each thread that runs the program. */
export function heapDumps(
  { target, drafts, everyMs, earlyMs, sourceMaps = true }: Recording,
  { isAttached }: { isAttached: boolean },
): Collector {
  const kept = new KeptFiles();
  const meters = new Map<number, DumpMeter>();
  let isFirst = true;
  function folderFor({ process, pid, thread }: ThreadLabels): string {
    const name = isFirst ? "" : `${pid} ${process} ${thread}`.match(/[\w.]+/g)?.join("-");
    isFirst = false;
    return join(target, name ?? "");
  }

  return {
    probe(session, labels) {
      const { pid } = labels;
      const meter = cached(meters, pid, () => new DumpMeter());
      meter.addThread(session);
      const isRunner = labels.thread === "main" && TEST_RUNNER.test(labels.process);
      const isLauncher = !isAttached && (isRunner || LAUNCHER.test(labels.process));
      if (isLauncher || labels.thread.endsWith("(module hooks)")) return undefined;
      const folder = folderFor(labels);
      const [plain, draft] = [randomUUID(), randomUUID()].map((name) => join(drafts, name));
      const currentLines = sourceMaps ? trackLines(session) : undefined;
      const waits = isAttached ? [] : [...earlyMs];
      let count = 0;
      // A process that we attached to usually outlives the recording.
      let endsWithRecording = !isAttached;
      session.on("NodeRuntime.waitingForDisconnect", () => (endsWithRecording = true));

      async function dump(atExit: boolean): Promise<void> {
        const lines = await currentLines?.();
        await mkdir(drafts, { recursive: true });
        const measured = await meter.dump(session, plain);
        await copyWithMember(plain, draft, { version: 1, ...measured, pid, atExit, lines });
        await mkdir(folder, { recursive: true });
        let number = count + 1;
        while (existsSync(join(folder, dumpName(number)))) number++;
        await kept.hold(join(folder, dumpName(number)), draft);
        count = number;
      }

      async function save(occasion?: Occasion): Promise<number> {
        const atExit = occasion === "last" && endsWithRecording;
        try {
          // The program may remove the folder just then.
          await dump(atExit).catch((error: Error) =>
            error.message.includes("ENOENT") ? dump(atExit) : Promise.reject(error),
          );
        } catch (error) {
          // A thread that is being stopped runs no more code, but a system error is a failure.
          if (occasion !== "last" || /\bE[A-Z]+\b/.test(String(error))) throw error;
        } finally {
          for (const path of [plain, draft]) await rm(path, { force: true }).catch(() => {});
        }
        return waits.shift() ?? everyMs;
      }
      return { start: isAttached ? save : async () => Math.min(everyMs, FIRST_DUMP_MS), save };
    },
    patienceMs: 300_000,
    hasWork: () => true,
    write: async (warnings) => [...warnings, ...(await kept.restore())],
  };
}

/** Puts our member into the header, behind the `meta` by which readers know the format. */
function copyWithMember(from: string, to: string, member: object): Promise<void> {
  async function* insert(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer | string> {
    let isFirst = true;
    for await (const chunk of chunks) {
      const at = isFirst ? chunk.indexOf('"node_count"') : -1;
      isFirst = false;
      if (at < 0) yield chunk;
      else
        yield* [chunk.subarray(0, at), `"profpipe":${JSON.stringify(member)},`, chunk.subarray(at)];
    }
  }
  // Node.js may have kept the dump from other users, since it holds all the program's data.
  const copy = createWriteStream(to, { mode: 0o600 });
  return pipeline(createReadStream(from, { highWaterMark: 2 ** 20 }), insert, copy);
}
