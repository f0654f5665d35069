import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { dumpName } from "../dump-folder.js";
import { KeptFiles } from "../kept-files.js";
import { FIRST_DUMP_MS, type Recording } from "../options.js";
import type { Collector, ThreadLabels } from "./process.js";
import type { Occasion } from "./thread.js";

/** These only start the program, so their heaps are of no interest. */
const LAUNCHER = /^(npm|npx|pnpm|pnpx|yarn|corepack|nodemon|tsx|cross-env)($|[/ ])/;

/** The second way is for Node.js before 20.16. */
const V8_MODULE = 'process.getBuiltinModule?.("v8") ?? process.mainModule.require("v8")';

/** Takes heap snapshots of each thread that runs the program. */
export function heapDumps(
  { target, drafts, everyMs }: Recording,
  { isAttached }: { isAttached: boolean },
): Collector {
  const kept = new KeptFiles();
  let isFirst = true;
  function folderFor({ process, pid, thread }: ThreadLabels): string {
    const name = isFirst ? "" : `${pid} ${process} ${thread}`.match(/[\w.]+/g)?.join("-");
    isFirst = false;
    return join(target, name ?? "");
  }

  return {
    probe(session, labels) {
      const isLauncher = !isAttached && LAUNCHER.test(labels.process);
      if (isLauncher || labels.thread.endsWith("(module hooks)")) return undefined;
      const folder = folderFor(labels);
      const draft = join(drafts, randomUUID());
      let count = 0;

      // The inspector's own command waits for the event loop, which may never turn again.
      async function dump(): Promise<void> {
        await mkdir(drafts, { recursive: true });
        await session.callOn(await session.evaluate(V8_MODULE), "writeHeapSnapshot", draft);
        await mkdir(folder, { recursive: true });
        let number = count + 1;
        while (existsSync(join(folder, dumpName(number)))) number++;
        await kept.hold(join(folder, dumpName(number)), draft);
        count = number;
      }

      async function save(occasion?: Occasion): Promise<number> {
        try {
          // The program may remove the folder just then.
          await dump().catch((error: Error) =>
            error.message.includes("ENOENT") ? dump() : Promise.reject(error),
          );
        } catch (error) {
          await rm(draft, { force: true }).catch(() => {});
          // A thread that is being stopped runs no more code, but a system error is a failure.
          if (occasion !== "last" || /\bE[A-Z]+\b/.test(String(error))) throw error;
        }
        return everyMs;
      }
      return { start: isAttached ? save : async () => Math.min(everyMs, FIRST_DUMP_MS), save };
    },
    patienceMs: 300_000,
    hasWork: () => true,
    write: async (warnings) => [...warnings, ...(await kept.restore())],
  };
}
