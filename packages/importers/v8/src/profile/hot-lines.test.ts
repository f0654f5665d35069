import { read } from "@profpipe/core";
import fc from "fast-check";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { v8CpuProfile } from "../index.js";

/** The line of each sample of a function that is defined on line 10. */
async function linesOf(
  ticksByLine,
  count,
  { hitCount = count, timed = true, url = "file:///a.js" } = {},
) {
  const positionTicks = Object.entries(ticksByLine).map(([line, ticks]) => ({
    line: Number(line),
    ticks,
  }));
  const nodes = [
    { id: 1, callFrame: { functionName: "(root)" }, children: [2] },
    {
      id: 2,
      callFrame: { functionName: "f", url, lineNumber: url ? 9 : -1 },
      hitCount,
      positionTicks,
    },
  ];
  const ticks = timed && { samples: Array(count).fill(2), timeDeltas: Array(count).fill(1) };
  const json = JSON.stringify({ nodes, startTime: 0, endTime: count + 1, ...ticks });
  const events = await lastValueFrom(read(Buffer.from(json), v8CpuProfile()).pipe(toArray()));
  return events.flatMap(({ stack, values }) => Array(values[1]).fill(stack.frame.line));
}

const countsOf = (lines) =>
  Object.fromEntries(
    [...new Set(lines)].map((line) => [line, lines.filter((each) => each === line).length]),
  );

it.each([true, false])("gives each line its ticks, with times or not: %s", (timed) =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 9 }),
      async (ticks) => {
        const byLine = Object.fromEntries(ticks.map((each, i) => [10 + i, each]));
        const count = ticks.reduce((a, b) => a + b);
        expect(countsOf(await linesOf(byLine, count, { timed }))).toEqual(byLine);
      },
    ),
  ),
);

it("mixes the lines, so that a stretch of time has their shares", async () => {
  const { 11: hot } = countsOf((await linesOf({ 11: 750, 12: 250 }, 1000)).slice(0, 100));
  expect(Math.abs(hot - 75)).toBeLessThan(5);
});

it.each([
  ["more samples than ticks", { 11: 3, 12: 1 }, 8, { hitCount: 4 }, { 11: 6, 12: 2 }],
  ["more ticks than samples", { 11: 30, 12: 10 }, 4, {}, { 11: 3, 12: 1 }],
  ["hits without a line", { 11: 1 }, 4, {}, { 11: 1, 0: 3 }],
  ["a line above the function", { 3: 1, 11: 3 }, 4, {}, { 11: 3, 0: 1 }],
  ["a built-in, which has its caller's line", { 11: 4 }, 4, { url: "" }, { 0: 4 }],
  ["ticks that are no counts", { 11: "many" }, 4, {}, { 0: 4 }],
])("keeps every sample with %s", async (_, ticks, count, options, expected) => {
  expect(countsOf(await linesOf(ticks, count, options))).toEqual(expected);
});
