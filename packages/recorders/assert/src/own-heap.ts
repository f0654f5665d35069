// Dumps the heap of the thread that runs the test.
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { Session } from "node:inspector/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics, setFlagsFromString, writeHeapSnapshot } from "node:v8";
import { Worker } from "node:worker_threads";
import { scriptPath } from "@profpipe/core";
import type { Comparison, Growth } from "./compare.js";
import type { Container } from "./containers.js";

/** V8 charges what an inlined function allocates to its caller. Node.js 20 has only the first compiler. */
const INLINING = [
  "turbo-inlining",
  ...(parseInt(process.versions.node) > 20 ? ["maglev-inlining"] : []),
];
/** V8 forgets where an object was allocated if it moves one that its tracker has counted. */
const COMPACTING = "compact";
const SETTLE_MS = 10;
const STEP = "profpipeStep";

export class OwnHeap {
  readonly #folder: string;
  readonly #step: unknown;
  readonly #session = new Session();
  #count = 0;
  #isTraced = false;

  constructor(folder: string, step: unknown) {
    this.#step = step;
    this.#folder = folder;
    this.#session.connect();
    for (const flag of INLINING) setFlagsFromString(`--no-${flag}`);
  }

  /** The bytes in use, without garbage. */
  async weigh(): Promise<number> {
    // Finalizers and the hooks of test runners let go of things only in a turn after a collection.
    await sleep(SETTLE_MS);
    await this.#session.post("HeapProfiler.collectGarbage");
    await sleep(SETTLE_MS);
    const { used_heap_size: used, external_memory: external } = getHeapStatistics();
    return used + external;
  }

  async dump(): Promise<string> {
    await this.weigh();
    // From here the function is near a root, so paths begin at its variables and not in the test runner.
    Reflect.set(globalThis, STEP, this.#step);
    try {
      return writeHeapSnapshot(join(this.#folder, `${++this.#count}.heapsnapshot`));
    } finally {
      Reflect.deleteProperty(globalThis, STEP);
    }
  }

  async trace(): Promise<void> {
    this.#isTraced = true;
    setFlagsFromString(`--no-${COMPACTING}`);
    await this.#session.post("HeapProfiler.startTrackingHeapObjects", { trackAllocations: true });
  }

  /** In another thread, since the work would show in this one's next dump. */
  async compare(before: string, after: string, leastBytes: number = 0): Promise<Growth> {
    if (this.#isTraced) await this.#session.post("HeapProfiler.disable");
    const scripts = this.#isTraced ? await this.#compiledScripts() : new Map<string, string>();
    const workerData: Comparison = { dumps: [before, after], scripts, root: STEP, leastBytes };
    const worker = new Worker(new URL("./compare.js", import.meta.url), {
      workerData,
      execArgv: [],
      env: {},
    });
    const [message] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
    await rm(before);
    return message[0] as Growth;
  }

  /** How many entries each container of the last dump has now. One that has died has none. */
  async count(containers: readonly Container[]): Promise<number[]> {
    await this.weigh();
    const counts: number[] = [];
    for (const { id, isTable } of containers) {
      const found = await this.#session
        .post("HeapProfiler.getObjectByHeapObjectId", { objectId: id.replace("@", "") })
        .catch(() => undefined);
      const counted =
        found &&
        (await this.#session.post("Runtime.callFunctionOn", {
          objectId: found.result.objectId,
          functionDeclaration: `function () { return ${isTable ? "this.size" : "Object.keys(this).length"}; }`,
        }));
      counts.push(Number(counted?.result.value ?? 0));
    }
    return counts;
  }

  close(): void {
    this.#session.disconnect();
    for (const flag of [...INLINING, COMPACTING]) setFlagsFromString(`--${flag}`);
  }

  /** Test runners compile in memory, so only this thread has the maps of their scripts. */
  async #compiledScripts(): Promise<Map<string, string>> {
    const session = this.#session;
    const texts: Promise<[string, string]>[] = [];
    session.on(
      "Debugger.scriptParsed",
      ({ params: { scriptId, url, startColumn, sourceMapURL } }) => {
        if (!sourceMapURL?.startsWith("data:") || url.includes("node_modules")) return;
        const textOf = ({ scriptSource }: { scriptSource: string }): [string, string] => [
          scriptPath(url),
          // A negative start makes up for a wrapper.
          `${scriptSource.slice(Math.max(0, -startColumn))}\n//# sourceMappingURL=${sourceMapURL}`,
        ];
        texts.push(
          Promise.resolve()
            .then(() => session.post("Debugger.getScriptSource", { scriptId }))
            .then(textOf),
        );
      },
    );
    await session.post("Debugger.enable");
    return new Map(await Promise.all(texts));
  }
}
