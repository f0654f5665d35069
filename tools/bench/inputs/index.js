import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { encodeText, write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { from } from "rxjs";
import { writeFile } from "node:fs/promises";
import { root } from "../../build/workspace.js";
import { exactLog } from "./exact-log.js";
import { juliaJson } from "./julia-json.js";
import { luauHeap } from "./luau-heap.js";
import { HEAP_SHAPES, STACK_SHAPES, TIMED_SHAPES } from "./shapes.js";
import { fleetCaptures, randomSamples, runWithOwnNames } from "./stacks.js";
import { cpuProfile, mappedBundle, plainFunctions } from "./timed.js";
import { chromeTrace, perfScript } from "./traces.js";

/** The generated inputs. Each is made once, kept in `folder`, and given as its path. */
export function inputsIn(folder) {
  async function once(name, make) {
    const path = join(folder, name);
    if (existsSync(path)) return path;
    console.error(`making ${path}`);
    mkdirSync(folder, { recursive: true });
    await make(`${path}.part`);
    renameSync(`${path}.part`, path);
    return path;
  }
  const fromText = (name, pieces) => once(name, (path) => writeFile(path, encodeText(pieces)));
  const workload = join(import.meta.dirname, "v8-workload.js");
  const snapshot = (sessions, paths) =>
    execFileSync(process.execPath, [
      "--max-old-space-size=16000",
      workload,
      `${sessions}`,
      ...paths,
    ]);

  return {
    luauHeap: (objects) => fromText(`luau-${objects}.json`, luauHeap(objects)),
    exactLog: (events) => fromText(`exact-${events}.proflog`, exactLog(events)),
    juliaJson: (bytes) => fromText(`julia-${bytes}.json`, juliaJson(bytes)),
    shapedStacks: (shape, size, run = 0) =>
      fromText(`${shape}-${size}-${run}.stacks`, STACK_SHAPES[shape](size, run)),
    shapedHeap: (shape, size, run = 0) =>
      fromText(`${shape}-${size}-${run}.heap`, HEAP_SHAPES[shape](size, run)),
    timed: (samples, idleShare) =>
      fromText(
        `timed-${samples}-${idleShare}.cpuprofile`,
        cpuProfile(plainFunctions(5000), 50_000, samples, { idleShare }),
      ),
    shapedTimes: (shape, size, run = 0) =>
      fromText(`${shape}-${size}-${run}.cpuprofile`, TIMED_SHAPES[shape](size, run)),
    async mapped() {
      const bundle = await once("mapped", (path) => {
        mkdirSync(path, { recursive: true });
        return mappedBundle(path, join(folder, "mapped"));
      });
      return join(bundle, "bundle.cpuprofile");
    },
    chromeTrace: (bytes, tasksPerChunk) =>
      fromText(`trace-${bytes}-${tasksPerChunk}.json`, chromeTrace(bytes, tasksPerChunk)),
    perfScript: (samples) => fromText(`perf-${samples}.txt`, perfScript(samples)),
    /** The TypeScript compiler, as it checks core. */
    compilerProfile: () =>
      once("tsc.cpuprofile", (path) => {
        const profiling = [
          "--cpu-prof",
          `--cpu-prof-dir=${folder}`,
          `--cpu-prof-name=${basename(path)}`,
        ];
        const checking = [
          "-p",
          "packages/core",
          "--noEmit",
          "--isolatedDeclarations",
          "false",
          "--composite",
          "false",
          "--incremental",
          "false",
          "--tsBuildInfoFile",
          "null",
        ];
        execFileSync(
          process.execPath,
          [...profiling, "node_modules/typescript/bin/tsc", ...checking],
          { cwd: root },
        );
      }),
    tiny: () => fromText("tiny.out", ["120 a.luau,work,3;a.luau,,1\n30 a.luau,,1\n"]),
    pprof: (stacks, run = 0) =>
      once(`stacks-${stacks}-${run}.pb.gz`, (path) =>
        write(from(randomSamples(stacks, run)), pprof(), path),
      ),
    /** A folder with a file for each run. */
    runs: (side, count) =>
      once(`runs-${side}-${count}`, async (path) => {
        mkdirSync(path, { recursive: true });
        for (let run = 0; run < count; run++)
          await writeFile(join(path, `${run}.folded`), runWithOwnNames(side, run));
      }),
    fleet: () =>
      once("fleet", async (path) => {
        mkdirSync(path, { recursive: true });
        for (const { name, events } of fleetCaptures())
          await write(from(events), pprof(), join(path, name));
      }),
    v8Snapshot: (sessions) =>
      once(`v8-${sessions}.heapsnapshot`, (path) => snapshot(sessions, [path])),
    /** Three snapshots of one process that leaks. */
    async v8Series(sessions) {
      const filesIn = (series) => [1, 2, 3].map((round) => join(series, `${round}.heapsnapshot`));
      const series = await once(`v8-${sessions}-series`, (path) => {
        mkdirSync(path, { recursive: true });
        snapshot(sessions, filesIn(path));
      });
      return filesIn(series);
    },
  };
}
