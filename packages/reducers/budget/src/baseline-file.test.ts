import { readFileSync } from "node:fs";
import { isProfpipeError, metrics, toBytes } from "@profpipe/core";
import { samples } from "@profpipe/testing";
import fc from "fast-check";
import { concat, lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { baseline, baselineFile, budget, parseBaseline } from "./index.js";

const frozen = readFileSync(new URL("../fixtures/v1.baseline.json", import.meta.url), "utf8");
const v3 = readFileSync(new URL("../fixtures/v3.baseline.json", import.meta.url), "utf8");
const filters = ["--own"];
const lines = [
  "main;render@view.jl#4 1024 thread=1",
  "main;load@app.jl#9 2048",
  "main;@app.jl#20 1024 thread=__proto__",
  "main;@app.jl#30 2048",
  "main;#12#13@app.jl 1024",
];
const run = (text = lines) => samples(text.join("\n"), { metrics: [metrics.bytes] });
const save = async (events, options = {}) =>
  new TextDecoder().decode(
    await toBytes(events.pipe(baseline({ filters, ...options })), baselineFile()),
  );

it("writes version 1 to the byte, whatever the order of the events", async () => {
  expect(await save(run())).toBe(frozen);
  expect(await save(run(lines.toReversed()))).toBe(frozen);
});

it("writes a time as version 2, without its idle time, and reads that", async () => {
  const v2 = readFileSync(new URL("../fixtures/v2.baseline.json", import.meta.url), "utf8");
  const text = "serve@app.js 300 state=running\ncollect 100 state=gc\nwait 900 state=idle";
  const time = samples(text, { metrics: [metrics.time] });
  expect(await save(time)).toBe(v2);
  const verdict = await lastValueFrom(time.pipe(budget({ filters, baseline: parseBaseline(v2) })));
  expect(verdict).toMatchObject({ passed: true, rows: [{ before: 400, value: 400 }] });
});

it("holds a run to a time of version 1 with its idle time, and to a budget without", async () => {
  const time = samples("serve 300\nwait 900 state=idle", { metrics: [metrics.time] });
  const file = JSON.parse(await save(time, { includeIdle: true }));
  const v1 = parseBaseline(JSON.stringify({ ...file, baselineVersion: 1, idle: undefined }));
  const codes = [];
  const check = budget({
    filters,
    baseline: v1,
    max: 300,
    onWarning: ({ code }) => codes.push(code),
  });
  const { rows, notes } = await lastValueFrom(time.pipe(check));
  expect(rows).toMatchObject([{ value: 300 }, { before: 1200, value: 1200 }]);
  expect(notes.join()).toMatch(/Only busy time counts.*Growth is measured with idle time/);
  expect(codes).toEqual(["idle-baseline"]);
});

it("writes several runs as version 3, and reads that", async () => {
  const texts = [
    "serve@app.js 290\ncollect 180",
    "serve@app.js 330\nwait 900 state=idle",
    "collect 120\nserve@app.js 280",
  ];
  const runs = concat(...texts.map((text) => samples(text, { metrics: [metrics.time] })));
  expect(await save(runs, { runs: true })).toBe(v3);
  const check = budget({ filters, runs: true, baseline: parseBaseline(v3) });
  // The totals 470, 330 and 400 deviate by 70, and Student's t for 4 degrees of freedom is 2.7764.
  const noise = expect.closeTo(2.7764 * 70 * Math.sqrt(2 / 3), 1);
  expect((await lastValueFrom(runs.pipe(check))).rows).toMatchObject([
    { before: 400, value: 400, noise },
  ]);
});

it.each([
  ["as it is", frozen],
  ["from Windows", `\uFEFF${frozen.replaceAll("\n", "\r\n")}`],
  ["minified", JSON.stringify(JSON.parse(frozen))],
])("reads version 1 %s", async (_, text) => {
  const verdict = await lastValueFrom(
    run().pipe(budget({ filters, baseline: parseBaseline(text), eachRow: true })),
  );
  expect(verdict).toMatchObject({ passed: true, rows: [{ before: 7168 }, {}] });
});

it.each(["line", "file", "thread", ["function", "thread"]])("keeps rows by %s", async (by) => {
  const saved = parseBaseline(await save(run(), { by }));
  const verdict = await lastValueFrom(
    run().pipe(budget({ by, filters, baseline: saved, eachRow: true })),
  );
  expect(verdict.passed).toBe(true);
});

it.each([
  [
    "newer",
    frozen.replace('Version": 1', 'Version": 5'),
    "has version 5, and this profpipe reads versions 1 to 4",
  ],
  ["silent on idle time", frozen.replace('Version": 1', 'Version": 2'), 'lacks "idle"'],
  ["silent on its runs", v3.replace('"runs": 3,', ""), 'lacks "runs"'],
  ["of runs, and silent on idle time", v3.replace('"idle": "excluded",', ""), 'lacks "idle"'],
  ["short of a run", v3.replace("[180,0,120]", "[180,120]"), '"collect" is not the mean of 3 runs'],
  ["wrong in a run", v3.replace("330", "630"), '"serve" is not the mean of 3 runs'],
  ["cut short", frozen.slice(0, 200), "not whole JSON"],
  ["in conflict", frozen.replace('      "total', '<<<<<<< HEAD\n      "total'), "merge conflict"],
  ["short of a row", frozen.replace(/.*"load".*\n/, ""), "add up to 5120"],
  ["wrong in a row", frozen.replace("2048", '"2048"'), "sections"],
  ["repeating a row", frozen.replace('"load"', '""'), "row twice"],
  ["something else", "[]", "not a baseline"],
])("refuses a file that is %s", (_, text, words) => {
  expect(() => parseBaseline(text, "b.json")).toThrow(words);
});

it("gives a baseline or a typed error, whatever stands in for a value", () => {
  const values = [...frozen.matchAll(/(?<=: ?)("[^"]*"|\d+|\[".*"\])/g)];
  const property = fc.property(fc.constantFrom(...values), fc.json(), ({ 0: old, index }, json) => {
    try {
      const { sections } = parseBaseline(
        frozen.slice(0, index) + json + frozen.slice(index + old.length),
      );
      return sections[0].total === 7168;
    } catch (error) {
      return isProfpipeError(error, "malformed");
    }
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
