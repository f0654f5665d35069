// Programs that measure themselves. Our figures and verdicts are held to those of the same run.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { collectStacks, read } from "@profpipe/core";
import { v8 } from "@profpipe/importer-v8";
import { lastValueFrom } from "rxjs";
import { describe, expect, it, onTestFinished } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith, startRecording } from "../support/recording.js";
import { tool } from "../support/tools.js";

const scratch = scratchFolder();
const MS = 1e6;
const MIB = 2 ** 20;

/** Each program has these. `tell` adds to its truth, in nanoseconds and bytes. */
const TOOLS = `
  const fs = process.getBuiltinModule("fs");
  const tell = (truth) => fs.appendFileSync("truth", JSON.stringify(truth) + "\\n");
  const cpuOf = (task = "thread-self") => parseInt(fs.readFileSync("/proc/" + task + "/schedstat", "utf8"));
  const now = () => performance.now() * 1e6;
  function spin(ms) {
    let sum = 0;
    for (const end = cpuOf() + ms * 1e6; cpuOf() < end; ) for (let i = 0; i < 3e6; i++) sum += Math.sqrt(i);
    return sum;
  }
  function garbage(count) { for (let i = 0; i < count; i++) globalThis.last = new Array(1000).fill(i); }
  /** So few arrays fit between two collections, and one of several tries has none. */
  function bytesOfGarbage(count) {
    const used = () => process.getBuiltinModule("v8").getHeapStatistics().used_heap_size;
    const tries = Array.from({ length: 9 }, () => -used() + (garbage(20), used()));
    return (tries.sort((a, b) => a - b)[4] / 20) * (count + 180);
  }
  const isNew = process.argv[2] === "new";`;

const PROGRAMS = {
  "plain.cjs": `
    const [start, cpu] = [now(), cpuOf()];
    (function work() { spin(300); })();
    tell({ wall: now() - start, cpu: cpuOf() - cpu });
    const nap = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    setTimeout(() => (nap(), tell({ elapsed: now() - start })), 300);`,
  "pool.cjs": `
    const poolCpu = () => fs.readdirSync("/proc/self/task")
      .filter((id) => fs.readFileSync("/proc/self/task/" + id + "/comm", "utf8") === "libuv-worker\\n")
      .reduce((sum, id) => sum + cpuOf("self/task/" + id), 0);
    (function hash() {
      require("crypto").pbkdf2("a", "b", 3e5, 32, "sha256", () => (poolCpu() < 400e6 ? hash() : tell({ pool: poolCpu() })));
    })();`,
  "workers.cjs": `
    const { Worker, isMainThread } = require("worker_threads");
    if (isMainThread) for (let i = 0; i < 2; i++) new Worker(__filename);
    else { const cpu = cpuOf(); spin(200); tell({ cpu: cpuOf() - cpu }); }`,
  "deep.cjs": `
    const plain = (n) => (n ? plain(n - 1) + 1 : isNew ? garbage(1e4) : spin(150));
    const each = (n) => (n ? new Set([n - 1]).forEach(each) : plain(0));
    (function handler() { const start = now(); plain(400); each(400); tell({ wall: now() - start }); })();`,
  "garbage.cjs": `
    const count = isNew ? 4e4 : 2e4;
    tell({ heap: bytesOfGarbage(count) });
    garbage(count);`,
  "buffers.cjs": `
    const kept = [];
    for (let i = 0; i < 200; i++) {
      const { buffer } = Buffer.alloc(isNew ? 2 ** 20 : 8192);
      if (i % 4 === 0) kept.push(buffer);
      tell({ external: buffer.byteLength });
    }
    tell({ heap: bytesOfGarbage(2000) });
    garbage(2000);`,
  "family.cjs": `
    const { Worker, parentPort, workerData } = require("worker_threads");
    const role = workerData ?? process.argv[2];
    if (role) {
      tell({ heap: bytesOfGarbage(5000), external: 0 });
      garbage(5000);
      for (let i = 0; i < 4; i++) tell({ external: Buffer.alloc(2e7).length });
      fs.writeFileSync(role, "");
      if (role === "terminated" || role === "left") setInterval(() => parentPort.postMessage(0), 10);
    } else {
      const start = (role) => new Worker(__filename, { workerData: role });
      start("terminated").once("message", function () { this.terminate(); });
      start("left").once("message", function () { this.unref(); });
      start("ends");
      require("child_process").execSync("node family.cjs child; until [ -e ends ]; do sleep 0.05; done");
    }`,
  "churn.cjs": `
    tell({ heap: bytesOfGarbage(2e4) });
    let turns = 0;
    const timer = setInterval(() => { garbage(4000); if (++turns === 5) clearInterval(timer); }, 10);`,
  "awaits.mjs": `
    const query = () => new Promise((resolve) => setTimeout(resolve, 50));
    const start = now();
    if (isNew) for (let i = 0; i < 40; i++) await query();
    else await Promise.all(Array.from({ length: 40 }, query));
    spin(30);
    tell({ elapsed: now() - start });`,
  "fetch.cjs": `
    const server = require("http").createServer((_, response) => {
      for (let i = 0; i < 300; i++) response.setHeader("x-" + i, "some value");
      response.end();
    });
    server.listen(0, "127.0.0.1", async () => {
      for (let i = 0; i < 60; i++) await (await fetch("http://127.0.0.1:" + server.address().port)).text();
      process.exit();
    });`,
  // The recording has begun when it listens for the exit.
  "attached.cjs": `
    const listeners = process.listenerCount("exit");
    console.log(process.pid);
    const timer = setInterval(() => {
      if (process.listenerCount("exit") === listeners) return;
      garbage(100);
      tell({ external: Buffer.alloc(5e7).length });
      clearInterval(timer);
    }, 100);`,
  "server.cjs": `
    const { Worker, isMainThread, parentPort } = require("worker_threads");
    if (isMainThread) {
      globalThis.data = Array.from({ length: 5e5 }, (_, i) => ({ i }));
      gc();
      new Worker(__filename).once("message", () => console.log(process.pid));
    } else {
      const word = new Int32Array(new SharedArrayBuffer(4));
      parentPort.postMessage(0);
      Atomics.wait(word, 0, 0);
    }`,
};

/** Its time goes to many programs, each too short to be seen. `times` gives that of the shell's children. */
const SHORT_PROGRAMS = `node -e 0
  (for i in $(seq 40); do head -c 3000000 /dev/zero | sha256sum; done >/dev/null; times >times)`;

const unplacedIn = (rows, why: string) => rows.find(({ name }) => name === why)?.self ?? 0;

function expectNear(actual: number, truth: number, share: number, slack = 0) {
  expect(Math.abs(actual - truth), `${actual} for ${truth}`).toBeLessThanOrEqual(
    truth * share + slack,
  );
}

describe.each(["node-oldest", "node-current"])("on %s", (release) => {
  const node = realpathSync(tool(release));
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  const files = Object.entries(PROGRAMS).map(([name, text]) => [name, TOOLS + text]);
  const project = () =>
    folderWith(scratch, { ...Object.fromEntries(files), "short.sh": SHORT_PROGRAMS });

  async function resultIn(cwd: string, stderr: string) {
    const capture = join(cwd, "capture");
    const truth: Record<string, number> = {};
    const told = existsSync(join(cwd, "truth")) ? readFileSync(join(cwd, "truth"), "utf8") : "";
    for (const line of told.split("\n").filter(Boolean)) {
      for (const [key, value] of Object.entries<number>(JSON.parse(line)))
        truth[key] = (truth[key] ?? 0) + value;
    }
    const from = read(capture, v8());
    const stacks = await lastValueFrom(from.pipe(collectStacks({ accounts: true, from })));
    const [account] = stacks.accounts;
    const parts = [...account.rests, ...account.unplaced];
    return {
      ...account,
      cwd,
      capture,
      stderr,
      truth,
      part: (name: string) => parts.find((each) => each.name === name)?.weight ?? 0,
      top: (...flags: string[]) => profpipeJson(["top", capture, "-n", "1000", ...flags]).rows,
      check: (...flags: string[]) => profpipe(["check", capture, ...flags]).status,
    };
  }

  async function recordIn(cwd: string, words: string[]) {
    const args = [bin, "record", "-o", "capture", ...words];
    return resultIn(cwd, (await promisify(execFile)(node, args, { cwd, env })).stderr);
  }

  // Figures and verdicts are of the same recordings.
  const results = new Map<string, ReturnType<typeof recordIn>>();
  function record(line: string) {
    if (!results.has(line)) results.set(line, recordIn(project(), line.split(" ")));
    return results.get(line);
  }

  async function serve(script: string) {
    const cwd = project();
    const server = spawn(node, ["--inspect-port=0", "--expose-gc", "--no-memory-reducer", script], {
      cwd,
      env,
    });
    onTestFinished(() => void server.kill("SIGKILL"));
    await once(server.stdout, "data");
    return { cwd, server };
  }

  function childrenNs(cwd: string) {
    const times = readFileSync(join(cwd, "times"), "utf8").matchAll(/(\d+)m([\d.]+)s/g);
    return [...times].reduce(
      (sum, [, minutes, seconds]) => sum + (60 * +minutes + +seconds) * 1e9,
      0,
    );
  }

  describe("time", () => {
    it("of an ordinary program is all in its samples, and its waiting is not busy", async () => {
      const { totals, rests, truth, top } = await record("node plain.cjs");
      expectNear(totals.cpu - totals.runtimeThreads, truth.cpu, 0.25, 40 * MS);
      expect(rests.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(20 * MS);
      expect(totals.elapsed).toBeGreaterThan(truth.elapsed);
      const busy = top("--busy");
      expectNear(busy.find(({ name }) => name === "work").total, truth.wall, 0.4);
      const [longest] = top("--focus", "nap", "--by", "state");
      expect(longest.name).toBe("sleeping");
    });

    it("in the thread pool is counted", async () => {
      const { part, truth } = await record("node pool.cjs");
      expectNear(part("(other threads)"), truth.pool, 0.05, 10 * MS);
    });

    it("of workers is not counted twice", async () => {
      const { part, totals, truth } = await record("node workers.cjs");
      expect(totals.cpu).toBeGreaterThan(0.7 * truth.cpu);
      expect(part("(other threads)") + part("(not sampled)")).toBeLessThan(0.25 * truth.cpu);
    });

    it("of short programs after Node.js is counted", async () => {
      const { part, cwd } = await record("bash short.sh");
      expectNear(part("(other programs)"), childrenNs(cwd), 0.1, 100 * MS);
    });

    it("in stacks that V8 cut is unplaced", async () => {
      const { part, top } = await record("node deep.cjs");
      const spin = top().find(({ name }) => name === "spin").total;
      expect(part("cut stacks")).toBeGreaterThan(0.9 * spin);
      expect(unplacedIn(top("--by", "unplaced"), "cut stacks")).toBeGreaterThan(0.9 * spin);
    });

    it("of queries that were made serial is in the elapsed time", async () => {
      const { totals, truth, sampled } = await record("node awaits.mjs new");
      expect(totals.elapsed).toBeGreaterThan(truth.elapsed);
      expect(sampled).toBeLessThan(totals.elapsed - 1000 * MS);
    });

    it("in Node.js's own WebAssembly is not the user's", async () => {
      const { top, cwd } = await record("node fetch.cjs");
      expect(top().some(({ file }) => file?.includes("wasm/"))).toBe(true);
      const own = top("--own").filter(({ self, file }) => self > 0 && file);
      expect(new Set(own.map(({ file }) => file))).toEqual(new Set([join(cwd, "fetch.cjs")]));
    });

    it("of an idle server is not busy when we attach to it", async () => {
      const { cwd, server } = await serve("server.cjs");
      const { sampled, totals, rests } = await recordIn(cwd, [
        "--pid",
        `${server.pid}`,
        "--duration",
        "1s",
      ]);
      expect(sampled).toBeLessThan(0.05 * totals.elapsed);
      expect(rests.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(20 * MS);
    });
  });

  describe("allocations", () => {
    it.each([
      "garbage.cjs old",
      "garbage.cjs new",
      "buffers.cjs old",
      "buffers.cjs new",
      "family.cjs",
    ])("of %s are counted, in the heap and outside it", async (program) => {
      const { totals, sampled, truth } = await record(`--allocations node ${program}`);
      expectNear(totals.allocated, truth.heap, 0.03, 4 * MIB);
      expectNear(totals.allocatedExternal, truth.external ?? 0, 0.01, MIB / 2);
      expectNear(sampled, truth.heap, 0.1, 6 * MIB);
    });

    it("of a script that V8 may collect are its own, or unplaced", async () => {
      const { top, truth, cwd } = await record("--allocations node churn.cjs");
      const own = top().filter(
        ({ name, file }) => name === "garbage" && file === join(cwd, "churn.cjs"),
      );
      const unplaced = unplacedIn(top("--by", "unplaced"), "collected scripts");
      const total = own.reduce((sum, row) => sum + row.total, unplaced);
      expect(total).toBeGreaterThan(0.8 * truth.heap);
    });

    it("in stacks that V8 cut are unplaced", async () => {
      const { part, totals } = await record("--allocations node deep.cjs new");
      expectNear(part("cut stacks"), totals.allocated, 0.1);
    });

    it("are no estimate when all are sampled", async () => {
      const { stderr, sampled, totals } = await record("--sample-bytes 1 node buffers.cjs old");
      expect(stderr).not.toContain("Estimated");
      expectNear(sampled, totals.allocated, 0.1);
    });

    it("of a process that we attached to are counted until it exits", async () => {
      const { cwd, server } = await serve("attached.cjs");
      const { totals, truth } = await recordIn(cwd, ["--pid", `${server.pid}`, "--allocations"]);
      expectNear(totals.allocatedExternal, truth.external, 0.01);
    });
  });

  describe("a capture that lacks an end has no totals to pass on, and is refused", () => {
    async function expectRefused(cwd: string) {
      const { totals, check } = await resultIn(cwd, "");
      expect(totals.allocated).toBeUndefined();
      expect(check("--max", "100GiB")).toBe(2);
    }
    const ENDLESS = `${TOOLS} garbage(1000); console.log(process.pid); setInterval(() => garbage(1), 10);`;
    const start = (cwd: string, ...command: string[]) =>
      startRecording(["--allocations", "-o", "capture", ...command], { cwd, env }, node);

    it("after Ctrl-C", async () => {
      const cwd = folderWith(scratch, { "app.cjs": ENDLESS });
      const { child, nextPid, ending } = start(cwd, "node", "app.cjs");
      await nextPid();
      process.kill(-child.pid, "SIGINT");
      await ending;
      await expectRefused(cwd);
    });

    it("when a worker has no preload to count its Buffers", async () => {
      const cwd = folderWith(scratch, {
        "app.cjs": `new (require("worker_threads").Worker)("Buffer.alloc(1e8); setTimeout(() => {}, 500)", { eval: true, env: {} })`,
      });
      await start(cwd, "node", "app.cjs").ending;
      await expectRefused(cwd);
    });

    it("when a process outlives the command", async () => {
      const cwd = folderWith(scratch, { "app.cjs": `${ENDLESS} tell({});` });
      const { nextPid, ending } = start(
        cwd,
        "sh",
        "-c",
        "node app.cjs & until [ -e truth ]; do sleep 0.05; done",
      );
      await nextPid();
      await ending;
      await expectRefused(cwd);
    });
  });

  describe("verdicts", () => {
    const ms = (ns: number) => `${Math.round(ns / MS)}ms`;
    const bytes = (count: number) => `${Math.round(count)}B`;

    it("pass an ordinary program's function within its budget, and only then", async () => {
      const { check, truth } = await record("node plain.cjs");
      expect(check("--max", `work=${ms(1.5 * truth.wall)}`)).toBe(0);
      expect(check("--max", `work=${ms(truth.cpu / 3)}`)).toBe(1);
    });

    it("do not pass time in the pool, in other programs or in cut stacks", async () => {
      const [pool, short, deep] = [
        await record("node pool.cjs"),
        await record("bash short.sh"),
        await record("node deep.cjs"),
      ];
      // Under load the samples have more than their CPU time, and alone they must not break the budget.
      expect(pool.check("--max", ms(pool.sampled + pool.truth.pool / 2))).toBe(1);
      expect(short.check("--max", ms(short.sampled + childrenNs(short.cwd) / 2))).toBe(1);
      expect(deep.check("--max", `handler=${ms(deep.truth.wall / 2)}`)).not.toBe(0);
    });

    it.each(["garbage.cjs old", "buffers.cjs new", "family.cjs"])(
      "hold %s to its bytes",
      async (program) => {
        const { check, truth } = await record(`--allocations node ${program}`);
        const all = truth.heap + (truth.external ?? 0);
        expect([check("--max", bytes(0.9 * all)), check("--max", bytes(1.1 * all))]).toEqual([
          1, 0,
        ]);
      },
    );

    it("do not pass a script that V8 may have collected", async () => {
      const { check, truth } = await record("--allocations node churn.cjs");
      expect(check("--max", `churn.cjs=${bytes(0.8 * truth.heap)}`)).not.toBe(0);
    });

    it.each([
      ["--allocations node garbage.cjs", "heap"],
      ["--allocations node buffers.cjs", "external"],
      ["node awaits.mjs", "elapsed"],
    ])("fail the growth of %s", async (line, figure) => {
      const [before, after] = [await record(`${line} old`), await record(`${line} new`)];
      expect(after.truth[figure]).toBeGreaterThan(1.5 * before.truth[figure]);
      expect(after.check("--baseline", before.capture, "--max-growth", "10%")).toBe(1);
      expect(before.check("--baseline", before.capture, "--max-growth", "10%")).toBe(0);
    });
  });
});
