// Files that are easy to read wrongly, each with the answer that its program or its tool gives.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";

const cwd = join(import.meta.dirname, "fixtures");
const run = (line: string, input?: string) => profpipe(line.split(" "), { cwd, input });
const report = (line: string, input?: string) => profpipeJson(line.split(" "), { cwd, input });
const selfOf = (line: string, input?: string) =>
  Object.fromEntries(
    report(line, input)
      .rows.filter(({ self }) => self)
      .map(({ name, self }) => [name, self]),
  );

it.each([
  ["top folded/weight-without-stack.txt", { "(none)": 900, "Db.query": 60, "Json.parse": 40 }],
  ["top folded/name-ends-in-number.txt --weight-columns 1", { "thread 4101": 7, "thread 4102": 5 }],
  ["top pprof/drop-frames-re2.pb", { work: 1e9 }],
  ["top files/padded-members.gz", { a: 20, b: 40, c: 10 }],
  ["top zig/large-leak.txt", { loadTexture: 1_048_576, smallName: 16 }],
  ["top zig/no-trace.txt", { "(none)": 3 }],
  ["top zig/test-run.txt --by test", { "leak.test.json": 4, "leak.test.names": 5 }],
  [
    "top ../../../packages/importers/zig/fixtures/zig-build-test.leaks.txt --by test",
    { "cart_test.test.add (twice) in a row": 2, "cart_test.test.total: empty cart": 1 },
  ],
])("%s", (line, rows) => {
  expect(selfOf(line)).toEqual(rows);
});

it.each([
  ["top folded/name-ends-in-number.txt", 0, /two numbers.*--weight-columns 1/],
  ["top folded/three-weights.txt", 2, /three numbers/],
  ["top folded/comma-weights.txt", 2, /without commas/],
  ["top files/text-after.gz", 0, /follows the end of the gzip data[^]*samples: 100\n/],
  ["top julia/joined.mem --by line", 2, /several \.mem files were joined/],
  ["top pprof/function-id-zero.pb.gz", 2, /^(?![^]*split)[^]*id 0 is reserved/],
  ["top pprof/gperftools.prof", 2, /gperftools[^]*pprof -proto/],
  ["top zig/no-trace.txt", 0, /3 of 3 leaks have no stack trace/],
  ["top zig/test-run.txt", 0, /^(?![^]*stack_trace_frames)[^]*stop short of main/],
  ...["top", "tree", "summary", "convert --to folded", "diff pprof/last-metric-zero.pb.gz"].map(
    (command) => [`${command} pprof/last-metric-zero.pb.gz`, 0, /These have data: cpu/],
  ),
  ["check pprof/last-metric-zero.pb.gz --max 1s", 2, /These have data: cpu/],
])("%s exits with %i, and says why", (line, status, words) => {
  const result = run(line);
  expect([result.status, result.stderr + result.stdout]).toEqual([
    status,
    expect.stringMatching(words),
  ]);
});

it("two weights without a stack belong to the empty one", () => {
  expect(selfOf("top - --metric before", " 9 8\nmain;a 1 2\nmain;b 3 4\n")).toEqual({
    "(none)": 9,
    a: 1,
    b: 3,
  });
});

it("a HashLink profiler that is paused in each frame gives the program's own times", () => {
  const { rows } = report("top hashlink/paused.hlprofile.dump.gz");
  const seconds = (name: string) => rows.find((row) => row.name === `$Paused.${name}`).total / 1e9;
  // What Paused.hx printed.
  expect(seconds("input")).toBeCloseTo(0.42, 1);
  expect(seconds("physics")).toBeCloseTo(2.03, 1);
});

describe("Zig", () => {
  it("does not take a generic function's new number for a change", () => {
    expect(report("diff zig/generic-before.txt zig/generic-after.txt").rows).toEqual([]);
  });

  it.each([
    ["without blank lines", (log: string) => log.replaceAll("\n\n", "\n")],
    ["with text below", (log: string) => `${log.trimEnd()}\nerror: the following command failed\n`],
  ])("counts leaks without traces %s", (_, change) => {
    const log = readFileSync(join(cwd, "zig/no-trace.txt"), "utf8");
    expect(selfOf("top -", change(log))).toEqual({ "(none)": 3 });
  });
});

it("a task of Julia's wall-time profile that is on no thread is not running", () => {
  const capture = "profpipe-julia 1 cpu 0.001\nc 0 0 0 0\nc 0 0 0 0\nc 0 1 0 0\nend 5\n";
  expect(selfOf("top - --by state", capture)).toEqual({ sleeping: 2, running: 1 });
});

describe("leaks", () => {
  it.each([
    [
      "luau/upvalue-1.json.gz luau/upvalue-2.json.gz luau/upvalue-3.json.gz",
      /^Jobs\.step\{.*\}\.upvalue#2$/,
      200,
      343,
    ],
    ["luau/fields-1.json.gz luau/fields-3.json.gz", /^Jobs\.history$/, 300, 514],
  ])("%s: a table that grows is not hidden by one that drains", (files, path, tables, kib) => {
    const { rows } = report(`leaks ${files}`);
    expect(rows).toMatchObject([
      { path: expect.stringMatching(path), gained: `${tables} × table`, trend: "steady" },
    ]);
    expect(Math.abs(rows[0].bytes / 1024 - kib)).toBeLessThan(1);
  });

  it("names the branches of a growth that has no single bulk", () => {
    const line =
      "leaks hashlink/cache-before.hlmemory.dump.gz hashlink/cache-after.hlmemory.dump.gz --bytecode hashlink/cache.hl";
    const [{ through, parts, bytes }] = report(line).rows;
    expect(through).toBe("$Game.cache[*]");
    expect(parts.map((part) => [part.path, part.bytes / bytes])).toEqual([
      ["$Game.cache[*].xml", expect.closeTo(0.42, 1)],
      ["$Game.cache[*].data", expect.closeTo(0.39, 1)],
      ["$Game.cache[*].px", expect.closeTo(0.16, 1)],
    ]);
    expect(run(line).stdout).toMatch(/Where the new memory is[^]*% +\$Game\.cache\[\*\]\.xml\n/);
  });
});

it("V8's extra_native_bytes are a counter, and part of no total", () => {
  const path = join(cwd, "../../../packages/importers/v8/fixtures/tiny.heapsnapshot");
  const snapshot = JSON.parse(readFileSync(path, "utf8"));
  const { total } = report("top -", JSON.stringify(snapshot));
  snapshot.snapshot.extra_native_bytes = 4096;
  expect(report("top -", JSON.stringify(snapshot))).toMatchObject({
    total,
    captures: [{ counters: { extra_native_bytes: 4096 } }],
  });
  expect(run("info -", JSON.stringify(snapshot)).stdout).toContain("extra_native_bytes");
});
