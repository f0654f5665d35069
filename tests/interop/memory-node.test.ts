// Sites, peaks and crashes of real programs, on the oldest and a current Node.js.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf, root, scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";
import { tool } from "../support/tools.js";
import { useViewer } from "../support/viewer.js";

const MIB = 2 ** 20;
const scratch = scratchFolder();
const fixture = (name: string) => join(import.meta.dirname, "fixtures/memory", name);

/** It builds 100,000 cells of over 1,000 bytes, with a pause before they have a holder, and drops them after a while. */
const PEAK = `
let report;
function makeCell(i) { return { i, pad: new Array(125).fill(i) }; }
function build() {
  report = Array.from({ length: 100_000 }, (_, i) => (i === 90_000 && pause(), makeCell(i)));
  wait(20, () => { report = undefined; gc(); console.log("dropped"); wait(40, () => {}); });
}
function pause() { for (let i = 0; i < 100; i++) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10); }
// In turns of the loop, so that a dump's pause does not count.
function wait(turns, then) { turns > 0 ? setTimeout(wait, 50, turns - 1, then) : then(); }
wait(40, build);`;

/** Goes on once there are so many dumps in turn, so that a slow machine has as many. */
const AFTER_DUMPS = `
function afterDumps(count, then) {
  const has = require("node:fs").existsSync("out/000" + count + ".heapsnapshot");
  setTimeout(has ? then : () => afterDumps(count, then), 20);
}`;

const LATE_LEAK = `${AFTER_DUMPS}
const seen = [];
function leak() { if (seen.push(new Array(3000).fill(0)) < 400) setTimeout(leak, 10); }
afterDumps(2, leak);`;

/** It ends in the turn in which it leaks, before any collection can show that. */
const LAST_LEAK = `${AFTER_DUMPS}
const seen = [];
afterDumps(2, () => { seen.push(new Array(1 << 20).fill(0)); END });`;

const CHURN = `${AFTER_DUMPS}
const timer = setInterval(() => { for (let i = 0; i < 2000; i++) globalThis.last = new Array(50).fill(i); }, 1);
afterDumps(2, () => setTimeout(() => clearInterval(timer), 1000));`;

const BUFFERS = `${AFTER_DUMPS}
globalThis.uploads = [];
function readBody() { return Buffer.alloc(100_000, 1); }
function describe(id) { return { id, tags: new Array(50).fill(id) }; }
afterDumps(1, () => { for (let id = 0; id < 100; id++) uploads.push(Object.assign(describe(id), { body: readBody() })); });`;

const WORKER = `
const { Worker, isMainThread } = require("node:worker_threads");
function makeJob(id) { return { id, data: new Array(500).fill(id) }; }
function work() { for (let id = 0; id < 1000; id++) jobs.push(makeJob(id)); }
function waitForDump() {
  const has = require("node:fs").readdirSync("out", { recursive: true }).some((name) => /worker.*0001\\.heap/.test(name));
  setTimeout(has ? work : waitForDump, 20);
}
globalThis.jobs = [];
if (isMainThread) new Worker(__filename);
else waitForDump();`;

/** In compaction, V8 loses the site of an object that was in an earlier dump. */
const TRACING = ["--track-heap-objects", "--no-opt", "--no-compact"];
const TRACED = `
const v8 = require("node:v8");
{
  const kept = [];
  class Kept {}
  function keep() { return new Kept(); }
  function drop() { return new Kept(); }
  globalThis.step = () => { drop(); kept.push(keep()); };
}
for (const name of ["1", "2"]) {
  for (let i = 0; i < 500; i++) step();
  v8.writeHeapSnapshot(name + ".heapsnapshot");
}`;

/** By V8's own tree, which has no trace or another's for a few objects. */
function countTracedTo(dump, func: string, className: string) {
  const { snapshot, nodes, strings, trace_tree, trace_function_infos } = dump;
  const ids = new Set();
  (function visit(calls, isWithin) {
    for (let i = 0; i < calls.length; i += 5) {
      const isIts = isWithin || strings[trace_function_infos[6 * calls[i + 1] + 1]] === func;
      if (isIts) ids.add(calls[i]);
      visit(calls[i + 4], isIts);
    }
  })(trace_tree, false);
  const { node_fields: fields, node_types: types } = snapshot.meta;
  return nodes.filter(
    (type, i) =>
      i % fields.length === 0 &&
      types[0][type] === "object" &&
      strings[nodes[i + 1]] === className &&
      ids.has(nodes[i + fields.indexOf("trace_node_id")]),
  ).length;
}

describe.each(["node-oldest", "node-current"])("on %s", (name) => {
  const node = tool(name);
  function record(flags: string[], args: string[], files = {}) {
    const cwd = folderWith(scratch, files);
    const result = profpipe(["record", ...flags, "-o", "out", "--", node, ...args], { cwd });
    return { ...result, cwd, json: (...more) => profpipeJson(more, { cwd }) };
  }

  it("a leak names the function that made it, and not one that makes larger garbage", () => {
    const { json, stderr } = record(["--heap", "--allocations"], [fixture("express-leaks.cjs")]);
    const { allocatedAt, bytes } = json("leaks", "out").rows.find(({ path }) =>
      /\baudit$/.test(path),
    );
    expect(allocatedAt[0]).toMatchObject({
      name: "describe",
      file: fixture("express-leaks.cjs"),
      line: 7,
    });
    expect(allocatedAt[0].bytes).toBeGreaterThan(0.8 * bytes);
    expect(allocatedAt.map((site) => site.name)).not.toContain("transient");
    expect(stderr).toMatch(/describe \(express-leaks\.cjs:7\) +\S*audit\n/);
  });

  it("a crash says that memory ran out, and names the holder", () => {
    const args = ["--max-old-space-size=128", fixture("out-of-memory.cjs")];
    const { status, stderr, cwd, json } = record(["--heap"], args);
    expect(status).not.toBe(0);
    expect(stderr).toMatch(/Memory ran out\. By the last dump, \S*rows had grown most/);
    expect(json("leaks", "out").outOfMemory).toBe(true);
    expect(profpipe(["leaks", "out", "--max", "1GiB"], { cwd }).status).toBe(1);
  });

  it("a peak that passes names its holder, and is no leak", () => {
    const { json, cwd } = record(["--heap", "--every", "60min"], ["--expose-gc", "app.cjs"], {
      "app.cjs": PEAK,
    });
    const { peak, patterns, rows } = json("leaks", "out");
    expect(peak.rows[0].path).toMatch(/\breport$/);
    expect(peak.bytes).toBeGreaterThan(100_000 * 1000);
    expect(patterns[0].kind).toBe("peak");
    expect(rows.filter(({ bytes, rest }) => !rest && bytes > MIB)).toEqual([]);
    expect(readdirSync(join(cwd, "out")).filter((file) => file.includes("peak"))).toHaveLength(1);
  });

  it("a script that lets go of its leak as it ends does not pass", () => {
    const { cwd, json } = record(["--heap"], ["app.cjs"], { "app.cjs": LATE_LEAK });
    const { status, stderr } = profpipe(["leaks", "out", "--max", "1MiB"], { cwd });
    // On a slow machine, a further dump in turn has the leak.
    const { unseen = 0, largest } = json("leaks", "out");
    expect(status, stderr).toBe(largest > MIB ? 1 : 2);
    expect(unseen + largest).toBeGreaterThan(MIB);
    expect(unseen + largest).toBeLessThan(1.1 * 400 * 3000 * 8);
  });

  it.each([
    ["a leak in a script's last turn does not pass", LAST_LEAK.replace("END", ""), 2],
    ["with process.exit(), that leak fails", LAST_LEAK.replace("END", "process.exit();"), 1],
    ["a script that makes garbage to its end passes", CHURN, 0],
  ])("%s", (_, code, expected) => {
    const { cwd } = record(["--heap"], ["app.cjs"], { "app.cjs": code });
    const { status, stdout, stderr } = profpipe(["leaks", "out", "--max", "4MiB"], { cwd });
    expect(status, stdout + stderr).toBe(expected);
  });

  it("an abort with a large, quiet heap is not taken for a lack of memory", () => {
    const code = `${AFTER_DUMPS}
      globalThis.table = Array.from({ length: 12_000 }, (_, i) => new Array(1000).fill(i));
      afterDumps(1, () => setTimeout(() => process.abort(), 2000));`;
    const args = ["--max-old-space-size=128", "app.cjs"];
    const { stderr } = record(["--heap", "--every", "60min"], args, { "app.cjs": code });
    expect(stderr).toContain("ended without notice");
    expect(stderr).not.toMatch(/ran out/);
  });

  it("a Buffer's bytes have the site of the Buffer", () => {
    const { json } = record(["--heap", "--allocations"], ["app.cjs"], { "app.cjs": BUFFERS });
    const [site] = json("leaks", "out").rows[0].allocatedAt;
    expect(site.name).toBe("readBody");
    expect(site.bytes / (100 * 100_000)).toBeCloseTo(1, 1);
  });

  it("a worker's leak has its site, and the worker still ends", () => {
    const { json } = record(["--heap", "--allocations"], ["app.cjs"], { "app.cjs": WORKER });
    const [{ path, allocatedAt }] = json("leaks", "out").rows;
    expect([path, allocatedAt[0].name]).toEqual(["globalThis.jobs", "makeJob"]);
  });

  it("a profile has memory over time, as the program itself reads it", () => {
    // Loading a module has its ticks rewritten, which must keep the readings.
    const code = `require("${root}/node_modules/typescript"); const kept = [Buffer.alloc(64 << 20, 1), new Array(4 << 20).fill(1)];
      setTimeout(() => console.log(JSON.stringify({ ...process.memoryUsage(), kept: kept.length })), 1000);`;
    const { stdout, json } = record([], ["-e", code]);
    const { rss, heapUsed, external } = JSON.parse(stdout);
    for (const [metric, own] of Object.entries({ rss, heap: heapUsed, external }))
      expect(Math.abs(json("timeline", "out", "-m", metric).last / own - 1), metric).toBeLessThan(
        0.1,
      );
  });

  it("dumps of --track-heap-objects give sites, and the variables of a block their names", () => {
    const cwd = folderWith(scratch, { "app.cjs": TRACED });
    execFileSync(node, [...TRACING, "--no-maglev", "app.cjs"], { cwd });
    const [{ path, allocatedAt }] = profpipeJson(["leaks", "1.heapsnapshot", "2.heapsnapshot"], {
      cwd,
    }).rows;
    expect(path).toMatch(/\bkept$/);
    expect(allocatedAt[0]).toMatchObject({ name: "keep", line: 6 });
    const top = [
      "top",
      "2.heapsnapshot",
      "--sites",
      "--own",
      "--where",
      "class=Kept",
      "-m",
      "count",
    ];
    const self = countTracedTo(jsonOf(join(cwd, "2.heapsnapshot")), "keep", "Kept");
    expect(self).toBeGreaterThan(900);
    expect(profpipeJson(top, { cwd }).rows[0]).toMatchObject({ name: "keep", self });
  });
});

describe("the viewer", () => {
  const cwd = folderWith(scratch, { "app.cjs": TRACED });
  const { view } = useViewer(cwd);

  it("shows where a leak was allocated", async () => {
    execFileSync(process.execPath, [...TRACING, "app.cjs"], { cwd });
    const viewer = await view("1.heapsnapshot", "2.heapsnapshot");
    expect(await viewer.text('[aria-label="Where it was allocated"]')).toMatch(/keep.*app\.cjs:6/);
  });

  it("has a strip for each kind of memory", async () => {
    const viewer = await view(join(root, "packages/importers/v8/fixtures/v1-memory.cpuprofile"));
    expect(await viewer.texts(".memory .level > span")).toEqual([
      "resident, up to 87.9 KiB",
      "heap, up to 9.28 KiB",
      "external, up to 150 B",
    ]);
  });
});
