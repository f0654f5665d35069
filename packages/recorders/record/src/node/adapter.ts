import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { type Adapter, notRecorded } from "../adapter.js";
import { asset } from "../assets.js";
import { changesFor, preloadFlag } from "../launch/environment.js";
import { type Settings, VARIABLE } from "../preload/protocol.js";
import { Family } from "./family.js";
import { heapDumps } from "./heap-dumps.js";
import { profiles } from "./profiles.js";

const FOLDER_REMOVED =
  "profpipe's temporary folder was removed, so processes that began after that are not recorded.";

const NOT_NODE =
  "the command started no Node.js, and is not julia, luau or hl. For other programs, `profpipe formats` says how to capture.";

/** Each Node.js process of the command loads the preload, which connects it to a socket of ours. */
export const node: Adapter = {
  name: "Node.js",
  outputs: {
    cpu: "profpipe.cpuprofile",
    allocations: "profpipe.heapprofile",
    heap: "profpipe-heaps",
  },
  allocationOption: "sampleBytes",
  extras: ["waits", "onPeriod"],
  async prepare(words, recording) {
    const { mode, scratch, periods, sites } = recording;
    const collector = (mode === "heap" ? heapDumps : profiles)(recording, { isAttached: false });
    let family: Family | undefined;
    const isWindows = process.platform === "win32";
    const settings: Settings = {
      socket: join(isWindows ? "\\\\?\\pipe" : "", scratch, "socket"),
      preload: asset("generated/record-preload.cjs"),
      notes: join(scratch, "notes"),
      mode,
      sites,
    };
    const own = process.env.NODE_OPTIONS;
    const env = {
      NODE_OPTIONS: preloadFlag(settings) + (own === undefined ? "" : ` ${own}`),
      [VARIABLE]: JSON.stringify(settings),
    };
    const changes = changesFor({ words, env, cwd: "." }, settings);
    const server = createServer((connection) => family?.accept(connection)).listen(settings.socket);
    await once(server, "listening");

    return {
      args: words.slice(1),
      env: { ...env, ...changes },
      // Samples are saved as they come, but the last dump can only be taken before the signal.
      isDetached: mode === "heap",
      onSpawn(pid) {
        const members = (family = new Family(collector, pid));
        periods?.start(async (path) => {
          const { warnings, ...outcome } = await members.endPeriod(settings);
          return collector.write(warnings, outcome, path);
        });
      },
      beforeSignal: async () => family?.save("signal"),
      async finish(ending, timeout) {
        await periods?.stop();
        const isRemoved = !existsSync(isWindows ? scratch : settings.socket);
        if (!family) return void server.close();
        const { warnings, ...outcome } = await family
          .finish(settings)
          .finally(() => server.close());
        if (isRemoved) warnings.push(notRecorded(FOLDER_REMOVED));
        if (family.isEmpty) {
          const isExplained = ending === undefined || warnings.some((each) => each.incomplete);
          return isExplained ? warnings : [...warnings, notRecorded(NOT_NODE)];
        }
        // Killed as it began, it leaves nothing that is worth an older capture.
        if (ending === "SIGKILL" && !collector.hasWork() && !timeout) return [];
        return collector.write(timeout ? [timeout, ...warnings] : warnings, outcome);
      },
    };
  },
};
