import { metrics } from "@profpipe/core";
import { emit, parseStack, samples, weightsOf } from "@profpipe/testing";
import fc from "fast-check";
import { concat, lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { atPeak } from "./index.js";

const WITH_FREES = [metrics.liveBytes, metrics.liveCount, metrics.bytes, metrics.count];

/** Each call is a stack and its bytes, which are negative for a free, and perhaps a type and a thread. */
const log = (calls, origin = {}) =>
  emit((out) => {
    const capture = out.begin({ metrics: WITH_FREES, ordered: true, pairedFrees: true, ...origin });
    for (const [stack, bytes, type, thread] of calls) {
      capture.allocation({
        stack: parseStack(out, stack),
        action: bytes < 0 ? "free" : "allocate",
        bytes: Math.abs(bytes),
        type,
        labels: out.labels({ thread }),
      });
    }
  });

it("gives what was alive at the first moment with the most", async () => {
  const calls = [
    ["main;keep", 10],
    ["main;parse", 90],
    ["main;parse", -90],
    ["main;churn", 90],
    ["main;churn", -90],
  ];
  expect(await weightsOf(log(calls).pipe(atPeak()))).toEqual({ "main;keep": 10, "main;parse": 90 });
});

it("gives each capture its own peak", async () => {
  const [a, b] = ["a", "b"].map((name) =>
    log([
      [name, 5],
      [name, -5],
    ]),
  );
  expect(await weightsOf(concat(a, b).pipe(atPeak()))).toEqual({ a: 5, b: 5 });
});

it("agrees with a replay that copies the live objects at each new high", async () => {
  const steps = fc.array(
    fc.record({
      stack: fc.constantFrom("a", "a;b", "a;c", "d"),
      bytes: fc.integer({ min: 1, max: 20 }),
      type: fc.constantFrom("Buf", "Node"),
      thread: fc.constantFrom(1, 2),
      frees: fc.option(fc.nat(), { freq: 2 }),
    }),
    { maxLength: 80, size: "max" },
  );
  await fc.assert(
    fc.asyncProperty(steps, async (all) => {
      const sum = (objects) => objects.reduce((total, { bytes }) => total + bytes, 0);
      const [calls, live] = [[], []];
      let peak = [];
      for (const step of all) {
        const [freed] = step.frees === null ? [] : live.splice(step.frees % live.length, 1);
        const { stack, bytes, type, thread } = freed ?? step;
        if (!freed) live.push(step);
        calls.push([stack, freed ? -bytes : bytes, type, thread]);
        if (sum(live) > sum(peak)) peak = [...live];
      }
      const byKey = (rows) =>
        rows.reduce((sums, [key, count, bytes]) => {
          const [counted, summed] = sums[key] ?? [0, 0];
          return { ...sums, [key]: [counted + count, summed + bytes] };
        }, {});
      const events = await lastValueFrom(log(calls).pipe(atPeak(), toArray()));
      expect(
        byKey(
          events.map((e) => [[e.stack.frame.func.name, e.type, e.labels.thread], e.count, e.bytes]),
        ),
      ).toEqual(byKey(peak.map((e) => [[e.stack.at(-1), e.type, e.thread], 1, e.bytes])));
    }),
    { numRuns: 300 },
  );
});

it("goes by type where a free has a stack of its own", async () => {
  const calls = [
    ["spawn", 30, "Bullet"],
    ["hit", -10, "Bullet"],
    ["load", 50, "Text"],
  ];
  const events = await lastValueFrom(log(calls, { pairedFrees: false }).pipe(atPeak(), toArray()));
  expect(events.map(({ stack, type, bytes }) => [stack, type, bytes])).toEqual([
    [null, "Bullet", 20],
    [null, "Text", 50],
  ]);
});

it.each([
  ["samples", samples("a 1")],
  ["allocations without frees", log([["a", 1]], { metrics: [metrics.bytes] })],
  ["sums", log([["a", 1]], { ordered: false })],
  [
    "threads that share no order",
    log(
      [
        ["a", 1, "T", 1],
        ["a", 1, "T", 2],
      ],
      { pairedFrees: false },
    ),
  ],
])("refuses %s", async (_, events) => {
  await expect(weightsOf(events.pipe(atPeak()))).rejects.toMatchObject({ code: "usage" });
});
