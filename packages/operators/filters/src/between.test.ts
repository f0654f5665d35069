import { metrics } from "@profpipe/core";
import { emit, parseStack, samples, weightsOf } from "@profpipe/testing";
import { expect, it } from "vitest";
import { between, where } from "./index.js";

/** `a` runs from 0 to 10, `b` to 30 and `c` to 60. */
const timed = (isSpan) =>
  emit((out) => {
    const capture = out.begin({
      metrics: isSpan ? [metrics.time] : [metrics.time, metrics.samples],
    });
    for (const [name, timestamp, time] of [
      ["a", 0, 10],
      ["b", 10, 20],
      ["c", 30, 30],
    ]) {
      capture.sample({
        stack: parseStack(out, name),
        timestamp,
        values: isSpan ? [time] : [time, 1],
      });
    }
  });

it.each([
  [{ from: 10 }, { b: 20, c: 30 }, { b: 20, c: 30 }],
  [{ until: 10 }, { a: 10 }, { a: 10 }],
  [
    { from: 5, until: 35 },
    { b: 20, c: 30 },
    { a: 5, b: 20, c: 5 },
  ],
  [{ from: 12, until: 15 }, {}, { b: 3 }],
])("keeps whole ticks and cuts spans, in %j", async (range, ticks, spans) => {
  expect(await weightsOf(timed(false).pipe(between(range)))).toEqual(ticks);
  expect(await weightsOf(timed(true).pipe(between(range)))).toEqual(spans);
});

it("says how long the capture is when the stretch is beyond it", async () => {
  const warnings = [];
  await weightsOf(
    timed(true).pipe(between({ from: 100 }, { onWarning: (each) => warnings.push(each.message) })),
  );
  expect(warnings).toEqual([expect.stringContaining("60 ns")]);
});

it("refuses events without times, and a stretch that ends before it begins", async () => {
  await expect(weightsOf(samples("a 1").pipe(between({ from: 0 })))).rejects.toThrow(
    /has no times/,
  );
  expect(() => between({ from: 2, until: 2 })).toThrow(/must come after its start/);
});

const frames = samples("a 1 n=9\nb 2 n=10\nc 4 n=11\nd 8 n=100\ne 16 n=x\nf 32");

it.each([
  [
    { min: 10, max: 11 },
    { b: 2, c: 4 },
  ],
  [{ min: 11 }, { c: 4, d: 8 }],
  [[{ max: 9 }, "x"], { a: 1, e: 16 }],
])("picks the range %j of a label as numbers", async (range, expected) => {
  expect(await weightsOf(frames.pipe(where("n", range)))).toEqual(expected);
});

it("refuses a range of a label that no event has", async () => {
  await expect(weightsOf(frames.pipe(where("m", { min: 1 })))).rejects.toThrow(
    /no event has the label "m"/,
  );
});
