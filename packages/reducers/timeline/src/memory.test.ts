import { metrics } from "@profpipe/core";
import { emit, samples } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { memoryTimeline } from "./index.js";
import { patternsIn } from "./patterns.js";

const MIB = 2 ** 20;

/** Each call is its bytes, negative for a free, and its time. */
const log = (calls) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.liveBytes, metrics.bytes], ordered: true });
    for (const [bytes, timestamp] of calls)
      capture.allocation({
        action: bytes < 0 ? "free" : "allocate",
        bytes: Math.abs(bytes),
        timestamp,
      });
  });

it("has the most that was alive in each slice, also in one without events", async () => {
  const events = log([
    [10, 0],
    [90, 12],
    [-90, 13],
    [5, 35],
  ]);
  const report = await lastValueFrom(events.pipe(memoryTimeline({ every: 10 })));
  expect(report.rows.map(({ start, total }) => [start, total])).toEqual([
    [0, 10],
    [10, 100],
    [20, 10],
    [30, 15],
  ]);
  expect(report).toMatchObject({ metric: "live_bytes", worst: 100, last: 15 });
});

it("counts what was allocated before a stretch", async () => {
  const events = log([
    [10, 0],
    [5, 25],
    [90, 40],
  ]);
  const report = await lastValueFrom(
    events.pipe(memoryTimeline({ every: 10, start: 10, end: 30 })),
  );
  expect(report.rows.map(({ total }) => total)).toEqual([10, 15]);
});

it("keeps a peak of one event among very many", async () => {
  const calls = Array.from({ length: 200_000 }, (_, i) => [i % 2 ? -8 : 8, i]);
  calls.splice(77_776, 0, [1000, 77_776], [-1000, 77_776]);
  expect((await lastValueFrom(log(calls).pipe(memoryTimeline()))).worst).toBe(1000);
});

it("goes by events where there are no times", async () => {
  const report = await lastValueFrom(log([[1], [2], [-2]]).pipe(memoryTimeline()));
  expect(report.rows).toMatchObject([
    { event: 0, total: 1 },
    { event: 1, total: 3 },
    { event: 2, start: null },
  ]);
});

it("refuses a capture without memory", async () => {
  await expect(lastValueFrom(samples("a 1").pipe(memoryTimeline()))).rejects.toThrow(
    "does not have live_bytes",
  );
});

describe("patterns", () => {
  const course = (mebibytesAt) =>
    Array.from({ length: 100 }, (_, at) => {
      const bytes = mebibytesAt(at) * MIB;
      return { at, low: bytes, high: bytes, last: bytes };
    });
  const garbage = (at) => (at % 5) * 15;
  it.each([
    ["a leak under garbage", (at) => 10 + at + garbage(at), undefined, 0, ["steady leak"]],
    ["garbage alone", (at) => 10 + garbage(at), undefined, 1200, ["churn"]],
    ["a cache that fills", (at) => 10 + Math.min(at, 30), undefined, 0, []],
    ["a peak", (at) => (at > 50 && at < 55 ? 108 : 10), undefined, 0, ["peak"]],
    ["native growth", () => 10, (at) => 50 + 2 * at, 0, ["outside the heap"]],
    ["a leak that is resident", (at) => 10 + 2 * at, (at) => 50 + 2 * at, 0, ["steady leak"]],
  ])("of %s", (_, used, resident = () => 50, allocated, kinds) => {
    const seen = { used: course(used), resident: course(resident), allocated: allocated * MIB };
    expect(patternsIn({ ...seen, isExact: false }).map(({ kind }) => kind)).toEqual(kinds);
  });
});
