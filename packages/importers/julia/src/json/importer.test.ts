import { framesOf, read } from "@profpipe/core";
import { checkImporter, stackText } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { julia, juliaJson } from "../index.js";

const fixture = (name: string) => new URL(`../../fixtures/${name}`, import.meta.url);
const bytesOf = (value) =>
  new TextEncoder().encode(typeof value === "string" ? value : JSON.stringify(value));
const eventsOf = (value, options = {}) =>
  lastValueFrom(read(bytesOf(value), julia(), options).pipe(toArray()));
const named = (value) => eventsOf(value, { format: "julia-json" });

const frame = (func: string, more = {}) => ({ func, file: "a.jl", line: 1, ...more });
/** Outermost first, as stacks are read. */
const trace = (text: string) =>
  text
    .split(";")
    .map((name) => frame(name))
    .reverse();
const alloc = (stack: string, size: number, type = "T") => ({
  type,
  size,
  stacktrace: trace(stack),
});

test("conforms", () =>
  checkImporter(juliaJson(), [fixture("hand.allocs.json"), fixture("hand_cpu.cpu.json")], {
    others: [
      fixture("v1-allocs.jlprofile"),
      fixture("tracked.jl.14815.mem"),
      bytesOf({ nodes: [{ id: 1 }], samples: [1] }),
      bytesOf({ samples: [{ name: "x" }] }),
    ],
  }));

describe("allocations", () => {
  test("keep every detail of a frame", async () => {
    const details = { line: 7, from_c: true, inlined: true, pointer: "0xffffffffffffffff" };
    const display = { signature: "f(x::Int64)", package: "@Base", short_file: "array.jl" };
    const stacktrace = [frame("f", { ...details, ...display })];
    const [event] = await eventsOf({
      sample_rate: 0.25,
      allocs: [{ type: "Dict{K, V}", size: 48, task: "0x01", timestamp: 5, stacktrace }],
    });
    expect(event).toMatchObject({
      type: "Dict{K, V}",
      bytes: 48,
      count: 1,
      labels: { task: "0x01" },
    });
    expect(event.origin).toMatchObject({ sampleRate: 0.25, defaultMetric: "bytes" });
    expect(event.stack.frame).toMatchObject({
      func: { name: "f", file: "a.jl", line: 0 },
      line: 7,
      internal: true,
      inlined: true,
      address: "0xffffffffffffffff",
      displayName: "f(x::Int64)",
      displayPath: "@Base/array.jl",
    });
  });

  test("need only a size, and func, file and line", async () => {
    const [event] = await eventsOf({ allocs: [{ size: 8, stacktrace: trace("main;f") }] });
    expect([stackText(event.stack), event.bytes, event.type]).toEqual(["main;f", 8, undefined]);
    expect(event.origin.sampleRate).toBeUndefined();
  });

  test("are added up when the rate comes last, and the first and last keep their order", async () => {
    const allocs = [
      alloc("a", 1),
      alloc("b", 2),
      alloc("a", 4),
      alloc("a", 8, "U"),
      alloc("a", 16),
    ];
    const events = await eventsOf({ allocs, sample_rate: 0.5 });
    expect(events.map((e) => [stackText(e.stack), e.type, e.count, e.bytes])).toEqual([
      ["a", "T", 2, 5],
      ["b", "T", 1, 2],
      ["a", "U", 1, 8],
      ["a", "T", 1, 16],
    ]);
    expect(events[0].origin.sampleRate).toBe(0.5);
  });

  test.each([
    ["first", (allocs) => ({ sample_rate: 1, allocs })],
    ["last", (allocs) => ({ allocs, sample_rate: 1 })],
  ])("of a cut file are a partial result, with the rate %s", async (_where, wrap) => {
    const text = JSON.stringify(wrap([alloc("a", 1), alloc("b", 2)])).slice(0, -30);
    await expect(eventsOf(text)).rejects.toMatchObject({ code: "truncated" });
    expect((await eventsOf(text, { partial: true })).map((event) => event.bytes)).toEqual([1]);
  });

  test.each(['{"sample_rate":0.0,"allocs":[\n\n]}', '{"allocs": [], "sample_rate": 0}'])(
    "%j says how to get some",
    async (text) => {
      const warnings = [];
      await eventsOf(text, { onWarning: (warning) => warnings.push(warning.message) });
      expect(warnings).toEqual([expect.stringContaining("raise sample_rate")]);
    },
  );
});

describe("CPU samples", () => {
  const samples = [
    { thread: 1, task: "0x01", sleeping: false, stacktrace: trace("main") },
    { thread: 2, task: "0x02", sleeping: true, stacktrace: [] },
  ];

  test("have time, a state and their order", async () => {
    const events = await eventsOf({ delay: 0.002, samples });
    expect(events.map(({ values, labels }) => [values, { ...labels }])).toEqual([
      [[1, 2e6], { thread: 1, task: "0x01", state: "running" }],
      [[1, 2e6], { thread: 2, task: "0x02", state: "sleeping" }],
    ]);
    expect(events[0].origin).toMatchObject({
      defaultMetric: "samples",
      foldByAddress: true,
      ordered: true,
    });
  });

  test("have no time without a delay", async () => {
    const [event] = await eventsOf({ samples });
    expect(event.origin.metrics.map(({ name }) => name)).toEqual(["samples"]);
    expect(event.values).toEqual([1]);
  });
});

const one = (record) => ({ sample_rate: 1, allocs: [alloc("f", 1), record] });
test.each([
  [one(7), "an allocation must be an object"],
  [one({ size: 1 }), 'an allocation has no "stacktrace"'],
  [one({ size: 1, frames: trace("f") }), 'an allocation has no "stacktrace"'],
  [one({ stacktrace: [] }), 'an allocation has no "size"'],
  [one(alloc("f", -1)), '"size" of an allocation must be a whole number'],
  [one({ size: "8", stacktrace: [] }), '"size" of an allocation must be a whole number'],
  [one({ size: 1, stacktrace: [null] }), "a frame must be an object"],
  [one({ size: 1, stacktrace: [{}] }), 'a frame has no "func"'],
  [one({ size: 1, stacktrace: [frame("f", { line: "3" })] }), '"line" of a frame must be'],
  [JSON.stringify(one(alloc("g", 1))).replace('"g",', '"g"'), "not valid JSON"],
  [JSON.stringify(one(alloc("g", 1))).replace("}]}]}", "},]}]}"), "expected a value"],
  [{ sample_rate: "all", allocs: [] }, '"sample_rate" must be a number'],
  ['{"delay":1,"samples":[],"delay":2}', '"delay" is given twice'],
  [{ allocs: [], samples: [] }, '"samples" follows "allocs"'],
  [{ sample_rate: 1 }, 'expected an "allocs" or a "samples" array'],
])("refuses %j", async (value, reason) => {
  await expect(named(value)).rejects.toMatchObject({
    code: "malformed",
    reason: expect.stringContaining(reason),
  });
});

test("reads what JSON.parse reads, whatever the names, extra members, layout and chunks", async () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab{}[]",\\\nß😀'), maxLength: 4 });
  const extra = fc.constantFrom({}, {}, { more: [1] }, { more: { stacktrace: [] } }, { more: "]" });
  const frames = fc.array(
    fc.tuple(name, fc.nat(2), extra).map(([func, line, more]) => frame(func, { line, ...more })),
    { minLength: 1, maxLength: 4 },
  );
  const records = frames.chain((pool) =>
    fc.array(
      fc
        .tuple(extra, name, fc.nat(), fc.array(fc.constantFrom(...pool)), extra)
        .map(([before, type, size, stacktrace, after]) => ({
          ...before,
          type,
          stacktrace,
          size,
          ...after,
        })),
    ),
  );
  const property = fc.asyncProperty(
    records,
    fc.nat(2),
    fc.integer({ min: 1, max: 900 }),
    async (allocs, indent, size) => {
      const bytes = bytesOf(JSON.stringify({ sample_rate: 1, allocs }, null, indent));
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      const events = await lastValueFrom(read(chunks(), juliaJson()).pipe(toArray()));
      expect(
        events.map((e) => [e.type, e.bytes, framesOf(e.stack).map((f) => [f.func.name, f.line])]),
      ).toEqual(
        allocs.map((a) => [a.type, a.size, a.stacktrace.map((f) => [f.func, f.line]).reverse()]),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
