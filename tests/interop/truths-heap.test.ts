// Programs that measure their own growth, and the default report of `record --heap` held to that.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { devtoolsSizes } from "../support/devtools.js";
import { root, scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";
import { tool } from "../support/tools.js";

const MiB = 2 ** 20;
const OUTSIDE = "(outside the JavaScript heap)";
const scratch = scratchFolder();

/** `leak` takes half a MiB, and `inUse` is what the C library has handed out. */
const ADDON = `
  #include <malloc.h>
  #include <node_api.h>
  #include <string.h>
  void *volatile kept;
  static napi_value leak(napi_env env, napi_callback_info call) {
    kept = memset(malloc(1 << 19), 1, 1 << 19);
    return NULL;
  }
  static napi_value in_use(napi_env env, napi_callback_info call) {
    napi_value bytes;
    napi_create_double(env, mallinfo2().uordblks + mallinfo2().hblkhd, &bytes);
    return bytes;
  }
  NAPI_MODULE_INIT() {
    napi_property_descriptor all[] = { { "leak", NULL, leak }, { "inUse", NULL, in_use } };
    napi_define_properties(env, exports, 2, all);
    return exports;
  }`;
let addon: string;
beforeAll(() => {
  const cwd = folderWith(scratch, { "addon.c": ADDON });
  const headers = join(realpathSync(tool("node-current")), "../../include/node");
  execFileSync("gcc", ["-shared", "-fPIC", "-I", headers, "addon.c", "-o", "addon.node"], { cwd });
  addon = join(cwd, "addon.node");
});

const AFTER_DUMP = `
  const afterDump = async (number, folder = () => "") => {
    const fs = process.getBuiltinModule("fs");
    while (!fs.existsSync(\`profpipe-heaps/\${folder(fs)}/000\${number}.heapsnapshot\`))
      await new Promise((resolve) => setTimeout(resolve, 20));
  };`;

/** Does its work between the first dump and the last, and prints what that added. */
const measuring = (work: string, folder = "") => `${AFTER_DUMP}
  const addon = require(${JSON.stringify(addon)});
  const read = () => (gc(), gc(), { ...process.memoryUsage(), native: addon.inUse() });
  globalThis.kept = [];
  afterDump(1, ${folder}).then(() => {
    const before = read();
    ${work};
    const after = read();
    const grown = (name) => after[name] - before[name];
    console.log(JSON.stringify({ heap: grown("heapUsed"), buffers: grown("arrayBuffers"), native: grown("native") }));
  });`;

function record(files: Record<string, string>, ...args: string[]) {
  const cwd = folderWith(scratch, files);
  symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  const { status, stdout, stderr } = profpipe(["record", "--heap", ...args], { cwd });
  expect(status, stderr).toBe(0);
  return { cwd, stdout, stderr, leaks: () => profpipeJson(["leaks", "profpipe-heaps"], { cwd }) };
}

function expectNear(bytes: number, truth: number, share: number) {
  expect(Math.abs(bytes / truth - 1), `${bytes} against ${truth}`).toBeLessThan(share);
}

describe.each(["node-oldest", "node-current"])("in %s", (node) => {
  const run = (work: string) => {
    const args = ["--every", "60min", tool(node), "--expose-gc", "app.cjs"];
    const recorded = record({ "app.cjs": measuring(work) }, ...args);
    return { ...recorded, truth: JSON.parse(recorded.stdout) };
  };

  test("a native leak is the first row, at its size", () => {
    const { truth, stderr, leaks } = run("for (let i = 0; i < 400; i++) addon.leak()");
    expect(stderr).toMatch(/Resident memory grew by \d+ MiB[^]*\+\d+ MiB .*\(outside the Java/);
    expect(stderr).not.toContain("No holder grew");
    const { rows, resident } = leaks();
    expect(rows[0]).toMatchObject({ path: OUTSIDE, rest: true, bytes: resident.outside });
    expectNear(rows[0].bytes, truth.native, 0.1);
  });

  test("objects and Buffers are their holder's, and what their dump takes is no native leak", () => {
    const { truth, leaks } = run(`
      for (let i = 0; i < 50_000; i++) kept.push({ i, name: "n" + i });
      for (let i = 0; i < 500; i++) kept.push(Buffer.alloc(100_000, 1))`);
    const { rows, rests, resident } = leaks();
    expect([rows[0].path, rests]).toEqual(["globalThis.kept", []]);
    expectNear(rows[0].bytes, truth.heap + truth.buffers, 0.05);
    expectNear(resident.delta, truth.heap + truth.buffers, 0.15);
    expect(resident.overhead).toBeGreaterThan(32 * MiB);
  });
});

test("of two processes, the one that grew is reported, though its dumps are the smaller", () => {
  const own = `(fs) => fs.readdirSync("profpipe-heaps").find((name) => name.includes("child"))`;
  const files = {
    "child.cjs": measuring("for (let i = 0; i < 50; i++) kept.push(Array(2 ** 17).fill(0))", own),
    "parent.cjs": `${AFTER_DUMP}
      require("child_process").fork("child.cjs");
      afterDump(1).then(() => (globalThis.log = Array.from({ length: 10_000 }, (_, i) => ({ i }))));`,
  };
  const args = ["--every", "60min", "node", "--expose-gc", "parent.cjs"];
  const { stdout, stderr, leaks } = record(files, ...args);
  expect(stderr).toMatch(/50 × Array +globalThis\.kept/);
  const { rows, related } = leaks();
  expectNear(rows[0].bytes, JSON.parse(stdout).heap, 0.05);
  expect(related.at(-1).rows).toMatchObject([
    { path: "globalThis.kept" },
    { folder: "profpipe-heaps", growth: expect.toSatisfy((bytes) => bytes < MiB) },
  ]);
});

test("a short program that lets go at exit shows its leak by default, and its folder does too", () => {
  const app = `${AFTER_DUMP}
    class Visitor { history = Array(500).fill(0); }
    globalThis.recent = [];
    afterDump(1).then(async () => {
      for (let i = 0; i < 1200; i++) recent.push(new Visitor());
      // The wait for the second dump begins only when the first has been saved.
      await afterDump(2);
      recent.length = 0;
    });`;
  const { cwd, stderr } = record({ "app.cjs": app }, "node", "app.cjs");
  const { stdout } = profpipe(["leaks", "profpipe-heaps"], { cwd });
  expect(stdout).toMatch(/last dump is left out[^]*1,200 × Visitor/);
  expect(stderr).toContain(stdout);
});

test("a listener under vitest has the line of its source", () => {
  const source = `import { test } from "vitest";
    interface Options {
      a: number;
    }
    const listeners = ((globalThis as any).listeners = []);
    function join(_?: Options) {
      const data = Array(500).fill(0);
      listeners.push(function onX() { return data; });
    }
    ${AFTER_DUMP}
    test("joins", async () => {
      await afterDump(1);
      for (let i = 0; i < 4000; i++) join();
    }, 600_000);`;
  const vitest = join(root, "node_modules/vitest/vitest.mjs");
  const { leaks } = record({ "a.test.ts": source }, "--every", "60min", "node", vitest, "run");
  expect(leaks().rows[0].gained).toBe("4,000 × onX (a.test.ts:8)");
});

test("a dump taken by --pid has the process's totals, and opens in DevTools", async () => {
  const code = `console.log(process.memoryUsage.rss()); setInterval(() => {}, 1000)`;
  const server = spawn(process.execPath, ["--inspect-port=0", "-e", code]);
  onTestFinished(() => void server.kill());
  const rss = Number(await once(server.stdout, "data"));
  const { cwd } = record({}, "--pid", `${server.pid}`, "--duration", "100ms");
  const dump = join(cwd, "profpipe-heaps/0002.heapsnapshot");
  const { profpipe: member, node_count } = JSON.parse(readFileSync(dump, "utf8")).snapshot;
  expect(member).toMatchObject({ version: 1, atExit: false });
  expectNear(member.totals.resident, rss, 0.4);
  expect((await devtoolsSizes(dump)).size).toBe(node_count);
});

test.each([
  [
    "slices keep their parent strings",
    `globalThis.titles ??= []; titles.push(Buffer.alloc(20_000, 97 + (i % 20)).toString().slice(10, 40))`,
    /slices in globalThis\.titles keep their whole parent strings/,
  ],
  [
    "the listener of a combined signal is named",
    `globalThis.shutdown ??= new AbortController();
    AbortSignal.any([shutdown.signal, new AbortController().signal]).addEventListener("abort", function cancel() { return i; })`,
    /cancel \(app\.cjs:\d+\)/,
  ],
])("%s", (_, step, expected) => {
  const cwd = folderWith(scratch, {
    "app.cjs": `for (const name of ["a", "b"]) {
      for (let i = 0; i < 300; i++) { ${step} }
      require("v8").writeHeapSnapshot(name);
    }`,
  });
  execFileSync(process.execPath, ["app.cjs"], { cwd });
  expect(profpipe(["leaks", "a", "b"], { cwd }).stdout).toMatch(expected);
});
