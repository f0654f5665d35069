import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Adapter, notRecorded } from "../adapter.js";
import { asset } from "../assets.js";
import { VARIABLE } from "../preload/protocol.js";
import { Family } from "./family.js";
import { heapDumps } from "./heap-dumps.js";
import { profiles } from "./profiles.js";

/** A socket's path has at most about a hundred bytes. */
const LONGEST_FOLDER = 70;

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
  async prepare(args, recording) {
    const { mode } = recording;
    const collector = (mode === "heap" ? heapDumps : profiles)(recording, { isAttached: false });
    const family = new Family(collector);
    const isWindows = process.platform === "win32";
    const parent = isWindows || Buffer.byteLength(tmpdir()) <= LONGEST_FOLDER ? tmpdir() : "/tmp";
    // Only its owner can enter this folder.
    const folder = await mkdtemp(join(parent, "profpipe-"));
    const socket = join(isWindows ? "\\\\?\\pipe" : "", folder, "socket");
    const server = createServer((connection) => family.accept(connection)).listen(socket);
    await once(server, "listening");
    const preload = asset("generated/record-preload.cjs").replace(/["\\]/g, "\\$&");
    let wasInterrupted = false;

    return {
      args,
      env: {
        NODE_OPTIONS: `--require "${preload}" ${process.env.NODE_OPTIONS ?? ""}`,
        [VARIABLE]: JSON.stringify({ socket, mode }),
      },
      // Samples are saved as they come, but the last dump can only be taken before the signal.
      isDetached: mode === "heap",
      onSpawn: (pid) => family.unrecorded.watch(pid),
      beforeSignal() {
        wasInterrupted = true;
        return family.save("signal");
      },
      async finish(ending) {
        server.close();
        await rm(folder, { recursive: true, force: true });
        const warnings = await family.finish(wasInterrupted);
        if (family.isEmpty && ending !== undefined) return [...warnings, notRecorded(NOT_NODE)];
        // Killed as it began, it leaves nothing that is worth an older capture.
        return ending === "SIGKILL" && !collector.hasWork() ? [] : collector.write(warnings);
      },
    };
  },
};
