import { createOutput, metrics } from "@profpipe/core";
import { from, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { chart } from "./chart.js";
import { levelsOf } from "./levels.js";
import { findOutliers } from "./outliers.js";
import { findSteps } from "./steps.js";
import { trend } from "./trend.js";

/** Each capture is its labels, the self weight of each function, and more of its origin. */
function trendOf(captures, options) {
  const events = [];
  const out = createOutput({
    format: "test",
    source: "test",
    sink: { next: (event) => events.push(event) },
  });
  captures.forEach(([labels, weights, origin], time) => {
    const input = { format: "test", source: `capture ${time}`, warnings: [] };
    const capture = out.begin({ metrics: [metrics.samples], labels, time, input, ...origin });
    for (const [place, weight] of Object.entries(weights)) {
      const [name, file] = place.split(" ");
      capture.sample({ stack: out.stack([out.frame({ func: { name, file } })]), values: [weight] });
    }
  });
  return lastValueFrom(from(events).pipe(trend({ ...options, from: out })));
}

const byCommit = (totals) =>
  trendOf(
    totals.map((total, i) => [{ commit: `c${i}x` }, { work: total }]),
    { by: "commit" },
  );
const marksOf = ({ steps, outliers }) => [
  ...steps.map(({ name, tentative }) => `${name} ${tentative ? "possible" : "step"}`),
  ...outliers.map(({ name }) => `${name} outlier`),
];

describe("trend", () => {
  it.each([
    ["noise", [100, 103, 98, 101, 97, 102, 99, 104], []],
    ["a step", [100, 102, 99, 101, 131, 129, 130, 132], ["c4x step"]],
    ["a step and its fix", [100, 101, 99, 150, 151, 149, 100, 101, 99], ["c3x step", "c6x step"]],
    ["one bad run", [100, 102, 99, 101, 160, 100, 98, 101], ["c4x outlier"]],
    ["a bad last run", [100, 102, 99, 101, 100, 98, 101, 160], ["c7x possible"]],
    ["exact figures", [500, 500, 500, 510, 510, 510], ["c3x step"]],
    ["a tiny exact change", [5000, 5000, 5000, 5001, 5001, 5001], []],
    ["zeros", [0, 0, 0, 0], []],
    ["negative totals", [-100, -101, -99, 100, 101, 99], ["c3x step"]],
    ["two captures", [100, 200], []],
  ])("marks %s", async (_, totals, marks) => {
    expect(marksOf(await byCommit(totals))).toEqual(marks);
  });

  it("says when there is too little to judge", async () => {
    expect((await byCommit([100, 200])).notes).toContain(
      "These are too few to tell a change from noise.",
    );
  });

  it.each([
    ["release", "1.9.0 1.9.1 1.10.0-beta2 1.10.0-beta10 1.10.0-rc1 1.10.0 1.10.0-3-g4be1c0d v2"],
    ["version", "1.2 1.9 1.11"],
    ["scale", "-1 0.25 0.5 0.75 10"],
  ])("orders the values of %s", async (by, values) => {
    const captures = values.split(" ").map((value) => [{ [by]: value }, { a: 1 }]);
    const { rows } = await trendOf(captures.reverse(), { by });
    expect(rows.map(({ name }) => name).join(" ")).toBe(values);
  });

  it("refuses a label that nothing has, and names those there are", async () => {
    await expect(trendOf([[{ release: "1" }, { a: 1 }]], { by: "relase" })).rejects.toThrow(
      "Choose from: release",
    );
  });

  it("compares means, and matches causes across folders and serial numbers", async () => {
    const build = (release, run, parse) => [
      { release },
      {
        [`parse /${release}/a.js`]: parse + run,
        [`#${release.slice(2)} /${release}/b.js`]: 700,
        gc: 300 - run,
      },
    ];
    const captures = [
      ...[1, 2, 3].map((run) => build("1.10", run, 500)),
      ...[0, 1, 2, 3, 4].map((run) => build("1.9", run, 100)),
    ];
    const { rows, steps } = await trendOf(captures, { by: "release" });
    expect(rows).toEqual([
      { name: "1.9", total: 5500, captures: 5, mean: 1100 },
      { name: "1.10", total: 4500, captures: 3, mean: 1500 },
    ]);
    expect(steps).toMatchObject([
      { name: "1.10", before: 1100, after: 1500, causes: [{ name: "parse", file: "/1.10/a.js" }] },
    ]);
    expect(steps[0].causes[0].delta).toBeCloseTo(400);
  });

  const forty = (prefix, weightOf) =>
    Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`${prefix}${i}`, weightOf(i)]));
  const usual = { big: 4000, ...forty("f", () => 100) };
  it.each([
    [
      "a slower machine",
      { big: 5000, ...forty("f", (i) => 115 + 20 * (i % 2)) },
      "+25.0% across the board",
    ],
    ["a faster one", { big: 3200, ...forty("f", () => 80) }, "-20.0% across the board"],
    ["one slower function", { big: 6000, ...forty("f", (i) => 80 + 40 * (i % 2)) }, "+25.0%"],
    ["many new functions", { ...usual, ...forty("g", () => 50) }, "+25.0%"],
    ["a slower module", { big: 4000, ...forty("f", (i) => (i < 10 ? 300 : 100)) }, "+25.0%"],
  ])("tells %s by whether most functions changed alike", async (_, later, mark) => {
    const captures = [usual, usual, usual, later, later, later];
    const report = await trendOf(
      captures.map((weights, i) => [{ build: `${i}` }, weights]),
      { by: "build" },
    );
    const { rows, related } = chart(report);
    expect(rows[3].mark).toBe(`step ${mark}`);
    expect(/Suspect the machine/.test(related[0].notes.join())).toBe(mark.endsWith("board"));
  });

  it("finds the outliers among ranks, and draws the highest first", async () => {
    const ranks = Array.from({ length: 12 }, (_, i) => [
      { rank: `${i}` },
      { solve: 1000 + 7 * (i % 4), wait: i === 7 ? 600 : 100 },
    ]);
    const report = await trendOf(ranks, { by: "rank" });
    expect(report.outliers).toMatchObject([{ name: "7", after: 1621, causes: [{ name: "wait" }] }]);
    expect(chart(report, { bars: 2 })).toMatchObject({
      omitted: 10,
      rows: [{ value: "7", mark: "outlier +46.1%" }, { mark: "" }],
    });
  });

  it("leaves out captures that are cut short or empty, and puts those without the label last", async () => {
    const captures = [
      [{}, { a: 5 }],
      [{ k: "x" }, { a: 7 }],
      [{ k: "x" }, { a: 1 }, { partial: true }],
      [{ k: "y" }, {}],
    ];
    const events = await trendOf(captures, { by: "k" });
    expect(events.rows).toMatchObject([
      { name: "x", total: 7, captures: 1 },
      { name: "(none)", total: 5 },
    ]);
    expect(events.notes[0]).toBe("Left out, since cut short or empty: capture 2 and 1 more.");
  });

  it.each([
    [{ sampleRate: 0.1 }, "another rate"],
    [{ metrics: [metrics.time] }, 'no metric "samples"'],
  ])("refuses a capture with %j among others", async (origin, message) => {
    await expect(
      trendOf(
        [
          [{}, { a: 1 }],
          [{}, { a: 1 }, origin],
        ],
        {},
      ),
    ).rejects.toThrow(message);
  });
});

describe("in 500 simulated trends of 30 rows with 3% noise", () => {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const share = (captures, heightOf, holds) =>
    Array.from({ length: 500 }, () =>
      levelsOf(
        Array.from({ length: 30 }, (_, row) =>
          Array.from({ length: captures }, () => heightOf(row) * Math.exp(0.03 * normal())),
        ),
      ),
    ).filter(holds).length / 500;

  it.each([1, 5])(
    "of %i captures a row, noise is seldom marked and changes are found",
    (captures) => {
      const startsOf = (levels) =>
        findSteps(levels)
          .stretches.slice(1)
          .map(([{ index }]) => index);
      expect(
        share(
          captures,
          () => 1,
          (levels) => startsOf(levels).length > 0,
        ),
      ).toBeLessThan(0.02);
      expect(
        share(
          captures,
          () => 1,
          (levels) => findOutliers(levels).length > 0,
        ),
      ).toBeLessThan(0.03);
      expect(
        share(
          captures,
          (row) => (row < 15 ? 1 : 1.2),
          (levels) => String(startsOf(levels)) === "15",
        ),
      ).toBeGreaterThan(0.97);
      expect(
        share(
          captures,
          (row) => (row === 4 ? 1.3 : 1),
          (levels) => findOutliers(levels).some(({ index }) => index === 4),
        ),
      ).toBeGreaterThan(0.97);
    },
  );
});
