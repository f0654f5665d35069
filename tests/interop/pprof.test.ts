import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { collectStacks, formatName, metrics, read, write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { pprofImporter } from "@profpipe/importer-pprof";
import { v8 } from "@profpipe/importer-v8";
import { callers } from "@profpipe/reducer-callers";
import { flat } from "@profpipe/reducer-flat";
import { ownership } from "@profpipe/reducer-heap";
import { emit, parseStack, samples } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { profpipe } from "../support/cli.js";
import { corpus, scratchFolder } from "../support/paths.js";
import { topRows } from "../support/pprof.js";
import { tool } from "../support/tools.js";

const folder = scratchFolder();
let files = 0;

async function exported(source, options = {}) {
  const path = join(folder, `${files++}.pb.gz`);
  await write(source, pprof(options), path);
  return path;
}

/** What pprof prints. It must have nothing to warn of. */
function run(...args) {
  const options = { encoding: "utf8", maxBuffer: 2 ** 28 };
  const { status, stdout, stderr } = spawnSync(tool("pprof"), args, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

const top = (...args) => topRows(run("-top", "-nodefraction=0", ...args));
const UNITS = { nanoseconds: ["-unit=ns"], bytes: ["-unit=B"], count: [] };

/** What pprof may call a row: its name, with as much of its place as a clash needs. */
function spellingsOf(row) {
  const { file, line, column = 0 } = row;
  const places = [`${file}:${line}:${column}`, `${file}:${line}`, file];
  return [...places.map((place) => `${formatName(row)} (${place})`), formatName(row)];
}

test.each([
  "luau/cpu/mixed.out",
  "luau/cpu/recursion.out",
  "luau/cpu/names-commas.out",
  "luau/cpu/names-semicolons.out",
  "luau/heap/world.json.gz",
  "hashlink/track/odd-paths.track.dump",
  "hashlink/track/overflow.track.dump",
  "hashlink/cpu/threads.hlprofile.dump",
  "julia/mixed.allocs.json.gz",
  "julia/threads.cpu.json.gz",
  "v8/tsc.cpuprofile.gz",
  "v8/tsc.heapprofile.gz",
  "pprof/shop-heap.pb.gz",
])("pprof -top gives our rows for %s", async (name) => {
  const importers = [...luau(), ...hashlink(), ...julia(), ...v8(), pprofImporter()];
  const events = read(corpus(name), importers).pipe(ownership());
  const ours = await lastValueFrom(events.pipe(flat({ by: "function" })));
  const theirs = top(...UNITS[ours.unit], await exported(events));

  const rows = ours.rows.filter(({ total }) => total !== 0);
  expect(rows.length).toBeGreaterThan(0);
  expect([...theirs.values()].filter(([, cum]) => cum !== 0)).toHaveLength(rows.length);
  for (const row of rows) {
    const spelling = spellingsOf(row).find((each) => theirs.has(each));
    expect(theirs.get(spelling), row.name).toEqual([row.self, row.total]);
  }
});

test("awkward names stay whole and apart", async () => {
  const names = [
    ...["Array<Int>", "Array<String>", "<anonymous>", "<???>", "(::Foo)(x)", "a[0]::b"],
    ...["_ZN3foo3barEv", "__proto__", 'say "hi" 100%', "更新😀"],
  ];
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    const funcs = [
      ...names.map((name) => ({ name })),
      { name: "update", file: "ai.luau", line: 3 },
      { name: "update", file: "ui.luau", line: 3 },
      { name: "", file: "app.min.js", line: 1, column: 10 },
      { name: "", file: "app.min.js", line: 1, column: 99 },
      { name: "" },
    ];
    for (const func of funcs)
      capture.sample({ stack: out.stack([out.frame({ func })]), values: [1] });
    capture.sample({ values: [1] });
  });
  const expected = [
    ...names,
    ...["update (ai.luau)", "update (ui.luau)", "(unknown)", "(none)"],
    ...["(anonymous) (app.min.js:1:10)", "(anonymous) (app.min.js:1:99)"],
  ];
  expect(top(await exported(events))).toEqual(new Map(expected.map((name) => [name, [1, 1]])));
});

test("values beyond 32 bits and below zero are exact", async () => {
  const events = samples(`a ${2 ** 52 + 1}\nb ${-(2 ** 32)}\nc -1`, { metrics: [metrics.bytes] });
  expect(Object.fromEntries(top("-unit=B", await exported(events)))).toEqual({
    a: [2 ** 52 + 1, 2 ** 52 + 1],
    b: [-(2 ** 32), -(2 ** 32)],
    c: [-1, -1],
  });
});

test("the type and labels, zero included, can be frames", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count] });
    for (const [i, type] of ["Vec", "Map"].entries()) {
      const labels = out.labels({ category: i, thread: i + 1 });
      capture.allocation({ stack: parseStack(out, "make"), type, bytes: 10 + i, labels });
    }
  });
  const path = await exported(events);
  const flatOf = (flag, name) => top("-unit=B", flag, path).get(name)[0];
  expect(flatOf("-tagleaf=type", "Map")).toBe(11);
  expect(flatOf("-tagleaf=category", "0")).toBe(10);
  expect(flatOf("-tagleaf=thread", "2")).toBe(11);
  expect(top("-sample_index=alloc_objects", path).get("make")).toEqual([2, 2]);
});

test("-diff_base lines two exports up, with qualifyNames even if a name clashes in one", async () => {
  const period = { value: 1e6, unit: "nanoseconds" };
  const [before, after] = await Promise.all(
    [samples("f@a#1 5\ng@a#9 2", { period }), samples("f@a#2 5\nf@b#1 3\ng@a#10 3")].map((events) =>
      exported(events, { qualifyNames: true }),
    ),
  );
  expect(Object.fromEntries(top(`-diff_base=${before}`, after))).toEqual({
    "f (b)": [3, 3],
    "g (a)": [1, 1],
  });
});

test("our diff is what -diff_base makes of the two captures", () => {
  const captures = ["before", "after"].map((side) => corpus(`luau/cpu/regression-${side}.out`));
  const [before, after, diff] = ["before", "after", "diff"].map((n) => join(folder, `${n}.pb.gz`));
  expect(profpipe(["convert", captures[0], "-o", before]).status).toBe(0);
  expect(profpipe(["convert", captures[1], "-o", after]).status).toBe(0);
  expect(profpipe(["diff", ...captures, "-o", diff]).status).toBe(0);

  const expected = top("-unit=ns", `-diff_base=${before}`, after);
  expect(expected.get("scanAll")[0]).toBeGreaterThan(0);
  expect(top("-unit=ns", diff)).toEqual(expected);
});

test("an empty capture and a rounded one open", async () => {
  expect(run("-raw", await exported(samples("").pipe(collectStacks())))).toContain("count/count");
  expect(run("-top", await exported(samples("a 1.4\nb 1.4")))).toContain("of 3 total");
});

test("we read what pprof itself writes from our file", async () => {
  const merged = join(folder, "merged.pb.gz");
  const path = await exported(samples("f@a;f@b 64", { metrics: [metrics.bytes] }));
  spawnSync(tool("pprof"), ["-proto", `-output=${merged}`, path, path]);
  const { metric, rows } = await lastValueFrom(read(merged, [pprofImporter()]).pipe(flat()));
  expect(metric).toBe("bytes");
  expect(rows).toMatchObject([
    { name: "f", file: "b", self: 128 },
    { name: "f", file: "a", self: 0 },
  ]);
});

/** The callers and callees that `pprof -peek` lists for each function, as `role name weight`. */
function peek(file, ...flags) {
  const blocks = run("-peek=.", "-nodefraction=0", "-edgefraction=0", ...flags, file).split(
    /^-+\+-+$/m,
  );
  return blocks.slice(2, -1).map((block) => {
    const lines = block
      .trim()
      .split("\n")
      .map((line) => line.replace(/ \((partial-)?inline\)$/, "").split("|"));
    const own = lines.findIndex(([figures]) => figures.trim().split(/ +/).length > 2);
    const calls = lines.map(
      ([figures, name], i) =>
        `${i < own ? "caller" : "callee"} ${name.trim()} ${Number.parseInt(figures)}`,
    );
    return { name: lines[own][1].trim(), calls: calls.toSpliced(own, 1).sort() };
  });
}

test.each([
  ["a Go profile", async () => corpus("pprof/shop-cpu.pb.gz"), ["-unit=ns"]],
  [
    "recursion",
    () => exported(samples("main;a;b;a;b;a;c 1\nmain;a;a;a 2\nb;c;b;c 4\nmain;c;a;b 8")),
    [],
  ],
])("callers agrees with pprof -peek on every function of %s", async (_, make, flags) => {
  const file = await make();
  const functions = peek(file, ...flags);
  expect(functions.length).toBeGreaterThan(3);
  for (const { name, calls } of functions) {
    const pattern = `^${name.replace(/\W/g, "\\$&")}$`;
    const { rows } = await lastValueFrom(read(file, pprofImporter()).pipe(callers(pattern)));
    expect(rows.map((row) => `${row.role} ${row.name} ${row.total}`).sort(), name).toEqual(calls);
  }
});
