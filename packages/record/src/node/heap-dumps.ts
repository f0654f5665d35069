import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { dumpName } from "../dump-folder.js";
import { FIRST_DUMP_MS, type Recording } from "../options.js";
import type { Collector, ThreadLabels } from "./process.js";
import type { Occasion } from "./thread.js";

/** These only start the program, so their heaps are of no interest. */
const LAUNCHER = /^(npm|npx|pnpm|pnpx|yarn|corepack|nodemon|tsx|cross-env)($|[/ ])/;

/** The second way is for Node.js before 20.16. */
const V8_MODULE = 'process.getBuiltinModule?.("v8") ?? process.mainModule.require("v8")';

/** Takes heap snapshots of each thread that runs the program. */
export function heapDumps(
  { target, everyMs }: Recording,
  { isAttached }: { isAttached: boolean },
): Collector {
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
      const draft = join(folder, ".draft");
      let count = 0;

      // The inspector's own command waits for the event loop, which may never turn again.
      async function save(occasion?: Occasion): Promise<number> {
        await mkdir(folder, { recursive: true });
        try {
          const v8 = await session.evaluate(V8_MODULE);
          await session.callOn(v8, "writeHeapSnapshot", draft);
          await rename(draft, join(folder, dumpName(++count)));
        } catch (error) {
          await rm(draft, { force: true });
          // A thread that is being stopped runs no more code, but a system error is a failure.
          if (occasion !== "last" || /\bE[A-Z]+\b/.test(String(error))) throw error;
        }
        return everyMs;
      }
      return { start: isAttached ? save : async () => Math.min(everyMs, FIRST_DUMP_MS), save };
    },
    patienceMs: 300_000,
    hasWork: () => true,
    write: async (warnings) => warnings,
  };
}
