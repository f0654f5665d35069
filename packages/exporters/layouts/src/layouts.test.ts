import { metrics, toBytes } from "@profpipe/core";
import { emit, parseStack, samples } from "@profpipe/testing";
import { describe, expect, it } from "vitest";
import { fixed } from "./fixed.js";
import { hashlinkLayout, heapstatLayout, juliaLayout, luauLayout, zigLayout } from "./index.js";

const print = async (source, layout) => new TextDecoder().decode(await toBytes(source, layout));
const linesOf = async (source, layout) => (await print(source, layout)).split("\n").slice(0, -1);
const table = (rows, more) => ({ kind: "table", origins: [], columns: [], rows, ...more });
const refusal = (needs) => ({ code: "usage", message: expect.stringContaining(needs) });

// The right-hand sides are what C's printf gives.
it.each([
  [1.0625, 3, "1.062"],
  [1.1875, 3, "1.188"],
  [-1.0625, 3, "-1.062"],
  [1.0005, 3, "1.000"],
  [264.375, 2, "264.38"],
  [62.5, 0, "62"],
  [63.5, 0, "64"],
  [0, 3, "0.000"],
])("rounds %d to %d places as %s", (value, decimals, text) => {
  expect(fixed(value, decimals)).toBe(text);
});

describe("heapstat", () => {
  const by = (label, name, self, count) => ({ name, labels: { [label]: name }, self, count });

  it("prints the three tables, with names made printable", async () => {
    const report = table([by("type", "table", 4800, 60)], {
      unit: "bytes",
      count: 60,
      related: [table([by("category", "ui\x1b[2J", 4800, 60)])],
    });
    expect(await linesOf(report, heapstatLayout())).toEqual([
      "objects by type:",
      "table          4800 bytes    60 objects",
      "",
      "userdata by __type:",
      "",
      "objects by category:",
      String.raw`ui\x1b[2J                          4800 bytes    60 objects`,
    ]);
  });

  it("refuses a table of functions", async () => {
    const report = table([{ name: "main", self: 1, count: 1 }], { unit: "bytes", count: 1 });
    await expect(print(report, heapstatLayout())).rejects.toMatchObject(refusal("by type"));
  });
});

describe("luau", () => {
  it("gives run time, stacks and the collector's share", async () => {
    const text = "main 1.5e9 state=running\nmain;GC 5e8 state=gc";
    expect(await linesOf(samples(text, { metrics: [metrics.time] }), luauLayout())).toEqual([
      "Profiler dump written to test (total runtime 2.000 seconds, 2 stacks)",
      "GC: 0.500 seconds (25.00%)",
    ]);
  });

  it("refuses a profile without time", async () => {
    await expect(print(samples("main 1"), luauLayout())).rejects.toMatchObject(refusal("time"));
  });
});

describe("hashlink", () => {
  const allocations = emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count] });
    const stack = parseStack(out, "main@a.go:1;(*T).new@a.go:7");
    capture.allocation({ stack, type: "Big\n", count: 1, bytes: 5_000_000_000 });
    capture.allocation({ stack: parseStack(out, ""), count: 3, bytes: 24 });
  });

  it("puts the most objects first, and keeps each frame readable", async () => {
    expect(await linesOf(allocations, hashlinkLayout())).toEqual([
      "4 total allocs (5000000024 bytes)",
      "3 <unknown> (24 bytes)",
      "\t<???>",
      String.raw`1 Big\n (5000000000 bytes)`,
      "\t[*T].new(a.go:7)",
      "\tmain(a.go:1)",
    ]);
  });

  it("sorts by size", async () => {
    expect((await linesOf(allocations, hashlinkLayout({ sortBySize: true })))[1]).toMatch(/^1 Big/);
  });

  it("refuses CPU samples", async () => {
    await expect(print(samples("main 1"), hashlinkLayout())).rejects.toMatchObject(
      refusal("bytes"),
    );
  });
});

describe("zig", () => {
  it("prints a question mark for what the source does not know", async () => {
    const some = { calls: null, count: 2, bytes: 1088 };
    const row = {
      name: "Str",
      bytesEach: null,
      allocated: some,
      freed: { ...some, count: 0, bytes: 0 },
      remaining: some,
    };
    expect((await linesOf(table([row], { name: "pool", totals: row }), zigLayout()))[2]).toBe(
      "  Str: ? bytes each, alloc{ ? calls, 2 objects, total 1.062 KiB }, " +
        "dealloc{ ? calls, 0 objects, total 0.000 bytes }, remain{ ? calls, 2 objects, total 1.062 KiB }",
    );
  });

  it("refuses another table", async () => {
    await expect(print(table([]), zigLayout())).rejects.toMatchObject(refusal("a ledger"));
  });
});

describe("julia", () => {
  const node = (name, total, flat, children = []) => ({
    name,
    file: "a.jl",
    line: 1,
    self: 0,
    total,
    flat,
    children,
  });
  const tree = (children, more) => {
    const root = node("(all)", 9, 9, children);
    return {
      kind: "tree",
      origins: [],
      columns: [],
      metric: "count",
      unit: "count",
      total: 9,
      root,
      ...more,
    };
  };
  const namesOf = async (report, options) =>
    (await linesOf(report, juliaLayout(options)))
      .slice(2, -1)
      .map((line) => line.split(" ").at(-1));

  it.each([
    ["filefuncline", ["a", "b", "c"]],
    ["count", ["c", "a", "b"]],
    ["flat_count", ["b", "c", "a"]],
  ])("sorts siblings by %s, ascending", async (sortedBy, names) => {
    const report = tree([node("b", 9, 0), node("c", 2, 2), node("a", 7, 7)]);
    expect(await namesOf(report, { sortedBy })).toEqual(names);
  });

  it("names the unit of a metric that Julia does not have", async () => {
    const report = tree([node("a", 9, 9)], { metric: "time", unit: "nanoseconds" });
    expect((await linesOf(report, juliaLayout())).at(-1)).toBe("Total time: 9 nanoseconds");
  });

  it("prints a very deep tree, with the levels past half the width as a number", async () => {
    let deepest = [];
    for (let i = 0; i < 20_000; i++) deepest = [node("f", 9, 9, deepest)];
    const lines = await linesOf(tree(deepest), juliaLayout({ width: 40 }));
    expect(lines.at(-2)).toBe(" ╎    ╎    ╎   +19979 9 a.jl:1  f");
  });

  it("refuses an unknown order", () => {
    expect(() => juliaLayout({ sortedBy: "name" })).toThrow(/cannot sort by "name"/);
  });
});
