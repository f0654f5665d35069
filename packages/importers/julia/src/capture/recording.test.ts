import { read, totalsOf } from "@profpipe/core";
import { checkImporter } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { juliaCapture } from "../index.js";

const fixture = (name: string) => new URL(`../../fixtures/${name}.jlprofile`, import.meta.url);

async function open(input) {
  const from = read(input, juliaCapture());
  const events = await lastValueFrom(from.pipe(toArray()));
  const [capture] = from.captures;
  return { ...capture, events, totals: totalsOf(capture) };
}

const written = (header: string, ...lines: string[]) => {
  const text = [`profpipe-julia ${header}`, ...lines, `end ${lines.length + 2}\n`].join("\n");
  return open(new TextEncoder().encode(text));
};

/** Stack 1, whose one frame is this C function. */
const stackIn = (name: string) => [`s "${name}"`, "f 1 0 0 1 0 0 0", "n 0 1"];

test("conforms", () => checkImporter(juliaCapture(), [fixture("v2-allocs"), fixture("v2-cpu")]));

// These files stay as they are for as long as version 2 is read.
test("the frozen captures have their totals and all their records", async () => {
  const allocs = await open(fixture("v2-allocs"));
  expect(allocs.totals).toMatchObject({ elapsed: 57821283, allocated: 37296, allocations: 108 });
  expect(allocs.events).toHaveLength(108);
  expect(allocs.events.reduce((sum, { bytes }) => sum + bytes, allocs.totals.padding)).toBe(37296);

  const cpu = await open(fixture("v2-cpu"));
  expect(cpu.totals).toEqual({
    elapsed: 315070068,
    cpu: 17362862,
    otherPrograms: 0,
    otherThreads: 0,
  });
  expect(cpu.events).toHaveLength(6);
});

// What Julia's profiler recorded of one object, and what its counters said.
test.each([
  ["ijl_gc_small_alloc", "Vector{Float64}", 32, 32],
  ["ijl_gc_pool_alloc", "Float64", 16, 16],
  ["jl_gc_alloc_", "Vector{Float64}", 80, 96],
  ["jl_gc_alloc_", "Vector{Float64}", 848, 896],
  ["jl_gc_alloc_", "Vector{Float64}", 2464, 2560],
  ["jl_gc_alloc_", "String", 19, 32],
  ["ijl_alloc_string", "String", 1000, 1088],
  ["ijl_alloc_string", "String", 5000, 5120],
  ["ijl_gc_big_alloc", "Big", 3208, 3264],
  ["ijl_gc_managed_malloc", "Buffer", 16000008, 16000064],
])("%s makes a %s of %i bytes take %i", async (allocator, type, size, counted) => {
  const lines = [...stackIn(allocator), `s "${type}"`, `a 1 2 0 ${size}`];
  const { totals } = await written("2 allocs 0.5 allocated=99000000 allocations=9", ...lines);
  expect(totals.padding).toBe(2 * (counted - size));
});

test.each([
  ["2 allocs 1.0 allocated=0 allocations=0", []],
  ["2 allocs 0.1 allocated=16000064 allocations=2", []],
  ["2 allocs 0.0 allocated=64 allocations=1", ["empty"]],
  ["2 allocs 1.0", ["empty"]],
  ["1 allocs 1.0", ["empty"]],
])("%s without records has the warnings %j", async (header, codes) => {
  expect((await written(header)).warnings.map(({ code }) => code)).toEqual(codes);
});

test.each(["full", "shared", "workers"])("%s makes a capture incomplete", async (gap) => {
  const { warnings } = await written("2 allocs 1.0 allocated=0", gap);
  expect(warnings).toMatchObject([{ incomplete: true }]);
});

test.each([
  [2, "start_task", undefined],
  [2, "malloc", "cut stacks"],
  [1, "malloc", undefined],
])("in version %i, a stack that begins in %s is unplaced: %s", async (version, root, unplaced) => {
  const { events } = await written(`${version} cpu 0.001`, ...stackIn(root), "c 1 1 0 0");
  expect(events[0].labels.unplaced).toBe(unplaced);
});

test("a total of a later release is ignored", async () => {
  expect((await written("2 cpu 0.001 elapsed=5 waited=3")).counters).toEqual({ elapsed_ns: 5 });
});

test.each([
  ["the CPU time, where the sampler fell behind", "elapsed=9000000 cpu=6000000", [], 2e6],
  ["no more than the time between samples", "elapsed=4500000 cpu=6000000", [], 1.5e6],
  ["no less than the delay", "elapsed=9000000 cpu=60", [], 1e6],
  ["the delay, where samples are missing", "elapsed=9000000 cpu=6000000", ["full"], 1e6],
])("samples share out %s", async (_, totals, gaps, time) => {
  const samples = Array(3).fill("c 1 1 0 0");
  const { events } = await written(
    `2 cpu 0.001 ${totals}`,
    ...gaps,
    ...stackIn("main"),
    ...samples,
  );
  expect(events.map(({ values }) => values)).toEqual(Array(3).fill([1, time]));
});

test("a sample of a wall-time profile stands for the time between those of its task", async () => {
  const { events, origin } = await open(fixture("v2-wall"));
  expect(origin.metrics.map(({ name }) => name)).toEqual([
    "time",
    "samples",
    "wait",
    "background_wait",
  ]);
  // A cycle is 10 ns. The first task was seen at cycles 0, 20 and 60, and the second at 10 and 30.
  expect(events.map(({ labels, values }) => [labels.waits_for, values[0], values[2]])).toEqual([
    ["timer", 0, 200],
    [undefined, 200, 0],
    ["timer", 0, 300],
    [undefined, 200, 0],
    ["timer", 0, 400],
  ]);
});
