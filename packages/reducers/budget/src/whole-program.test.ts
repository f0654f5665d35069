// A verdict is about the program, of which the samples are only a part.
import { readFileSync } from "node:fs";
import { metrics, toBytes } from "@profpipe/core";
import { withCaptures } from "@profpipe/core/internal";
import { emit, parseStack } from "@profpipe/testing";
import { concat, filter, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import {
  assertPassed,
  baseline,
  baselineFile,
  budget,
  formatVerdict,
  parseBaseline,
} from "./index.js";

const MS = 1e6;

/** Each stack has its milliseconds, with a sample for each, and perhaps labels. Totals are in ms too. */
function timed(stacks, totals = {}, { counters = {}, ...origin } = {}) {
  return capture({ metrics: [metrics.time, metrics.samples], ...origin }, (writer, out) => {
    let timestamp = 0;
    for (const [stack, entry] of Object.entries(stacks)) {
      const [time, labels] = [entry].flat();
      writer.sample({
        stack: parseStack(out, stack),
        labels: out.labels({ state: "running", ...labels }),
        values: [time * MS, time],
        timestamp,
      });
      timestamp += time * MS;
    }
    writer.totals(Object.fromEntries(Object.entries(totals).map(([key, ms]) => [key, ms * MS])));
    for (const [name, value] of Object.entries(counters)) writer.counter(name, value);
  });
}

/** Each stack has the number and the size of its sampled objects. */
function allocated(stacks, totals = {}, origin = { sampleRate: 0.1 }) {
  return capture({ metrics: [metrics.bytes, metrics.count], ...origin }, (writer, out) => {
    for (const [stack, [count, size]] of Object.entries(stacks)) {
      writer.allocation({ stack: parseStack(out, stack), count, bytes: count * size });
    }
    writer.totals(totals);
  });
}

/** With `captures`, as what `read` gives. */
function capture(origin, fill) {
  let latest;
  const events = emit((out) => fill((latest = out).begin(origin), out));
  return withCaptures(events, {
    get captures() {
      return latest.captures;
    },
  });
}

const only = (name) => filter(({ stack }) => stack.frame.func.name === name);
const judge = (events, options) => lastValueFrom(events.pipe(budget(options)));
const rule = (match, max) => ({ rules: [{ match, max }] });
const save = async (events, options) =>
  new TextDecoder().decode(await toBytes(events.pipe(baseline(options)), baselineFile()));
const resultsOf = ({ rows }) => rows.map(({ name, result }) => `${name}: ${result}`);

/** By way of a file, which must give what the captures give. */
async function compare(before, after, { filters, metric, runs, ...limits } = {}) {
  const measure = { filters, metric, runs };
  const against = (earlier) =>
    judge(after, { maxGrowth: "10%", ...measure, ...limits, baseline: earlier });
  const verdict = await against(parseBaseline(await save(before, measure)));
  const direct = await against(await lastValueFrom(before.pipe(baseline(measure))));
  expect(resultsOf(direct)).toEqual(resultsOf(verdict));
  return verdict;
}

describe("a budget for the total", () => {
  it("counts the rests, and names them", async () => {
    const events = timed({ "main;spawn": 20 }, { cpu: 920, otherPrograms: 900 });
    expect((await judge(events, { max: "100ms" })).rows).toMatchObject([
      { result: "fail", value: 920 * MS, contributors: [{ name: "(other programs)" }, {}] },
    ]);
  });

  it("is the runtime's exact count, even below the estimate", async () => {
    const verdict = await judge(allocated({ f: [10, 100] }, { allocated: 9000 }), { max: 9000 });
    expect(verdict.rows).toMatchObject([{ result: "pass", value: 9000, exact: true }]);
    expect(formatVerdict(verdict)).not.toMatch(/Estimated|Sampling/);
  });

  it("bounds a rule whose sample overrates it", async () => {
    const events = allocated({ f: [1, 1000] }, { allocated: 1200 });
    expect((await judge(events, rule("f", 1200))).rows).toMatchObject([{ result: "pass" }]);
    expect((await judge(events, rule("f", 1199))).rows).toMatchObject([{ result: "fail" }]);
  });

  it("scales a sample up, unless told not to", async () => {
    const events = allocated({ f: [10, 100] });
    expect((await judge(events, { max: 2000 })).rows).toMatchObject([{ value: 10_000 }]);
    expect((await judge(events, { max: 2000, estimate: false })).passed).toBe(true);
  });

  it.each([
    ["a counted 0", allocated({}, { allocated: 0 })],
    ["all of nothing", allocated({}, {}, { sampleRate: 1, conclusive: true })],
  ])("of 0 passes for %s, as does any rule", async (_, events) => {
    expect((await judge(events, { max: 0, ...rule("f", 0) })).passed).toBe(true);
  });

  it("judges a capture without a sample by its count alone", async () => {
    const events = allocated({}, { allocated: 5000 });
    const verdict = await judge(events, { max: 0, ...rule("f", 100) });
    expect(resultsOf(verdict)).toEqual(["total: fail", '"f": undecided']);
    const unknown = allocated({}, {}, { sampleRate: 0.1, conclusive: true });
    await expect(judge(unknown, { max: 0 })).rejects.toThrow("empty");
  });
});

describe("unplaced weight", () => {
  const cut = timed({ "main;handler": 10, "walk;leaf": [540, { unplaced: "cut stacks" }] });

  it("keeps a rule from passing, with the bound and the reason", async () => {
    const verdict = await judge(cut, rule("handler", "200ms"));
    expect(verdict.rows).toMatchObject([{ result: "undecided", upperBound: 550 * MS }]);
    expect(() => assertPassed(verdict)).toThrow(/between 10\.0 ms and 550 ms.* in cut stacks/);
  });

  it.each([
    ["handler", "550ms", "pass"],
    ["handler", "9ms", "fail"],
    ["leaf", "540ms", "pass"],
    ["lost", "200ms", "undecided"],
    ["lost", "1s", "unmatched"],
  ])("leaves %s with a budget of %s at: %s", async (match, max, result) => {
    expect((await judge(cut, rule(match, max))).rows).toMatchObject([{ result }]);
  });

  it.each([
    [[], "undecided"],
    [["--focus handler"], "undecided"],
    [["--ignore leaf"], "pass"],
    [["--no-source-maps"], "undecided"],
    [["--no-source-maps", "--ignore leaf"], "pass"],
  ])("behind the filters %j gives: %s", async (filters, result) => {
    const { rows } = await judge(cut.pipe(only("handler")), { max: "200ms", filters });
    expect(rows).toMatchObject([{ result }]);
  });

  it.each([
    ["--focus a", "undecided"],
    ["--where thread=main", "pass"],
  ])("of other programs, behind %s, gives: %s", async (name, result) => {
    const events = timed({ a: 10, b: 10 }, { cpu: 920, otherPrograms: 900 }).pipe(only("a"));
    expect((await judge(events, { max: "50ms", filters: [name] })).rows).toMatchObject([
      { result },
    ]);
  });

  // One in ten of the large objects is sampled, so their sum deviates by 10,000 × 10 × √(0.9 × 4).
  it.each([
    [-2 * 189_737, "pass"],
    [0.5 * 189_737, "undecided"],
  ])("that is %i bytes beyond the samples gives: %s", async (missed, result) => {
    const stacks = { small: [10, 10], large: [4, 10_000] };
    const events = allocated(stacks, { allocated: 401_000 + missed });
    expect((await judge(events, rule("small", 2000))).rows).toMatchObject([{ result }]);
    expect((await judge(events.pipe(only("small")), { max: 2000 })).rows).toMatchObject([
      { result },
    ]);
  });
});

describe("growth", () => {
  const withBuffers = (allocatedExternal) =>
    allocated({ a: [1000, 10], b: [1000, 10] }, { allocated: 200_000, allocatedExternal });
  const uncounted = allocated({ a: [1000, 10], b: [1000, 10] });

  it("includes the rests, which are rows too", async () => {
    const { rows } = await compare(withBuffers(10), withBuffers(900_000), { eachRow: true });
    const blame = { result: "fail", contributors: [{ name: "(outside the JavaScript heap)" }] };
    expect(rows).toMatchObject([{ ...blame, before: 200_010, value: 1_100_000 }, blame]);
  });

  it("does not take sampling error for a row", async () => {
    const [before, after] = [200_100, 205_000].map((total) =>
      allocated({ a: [1000, 10], b: [1000, 10] }, { allocated: total }),
    );
    expect((await compare(before, after, { eachRow: true })).passed).toBe(true);
  });

  it("lets no row pass beside weight that was missed", async () => {
    const [before, after] = [200_000, 230_000].map((total) =>
      allocated({ a: [1000, 10], b: [1000, 10] }, { allocated: total }),
    );
    const verdict = await compare(before, after, { eachRow: true, maxGrowth: "20%" });
    expect(resultsOf(verdict)).toEqual(["total: pass", "each row: undecided"]);
  });

  it.each([
    [900_000, 900_000, "pass"],
    [10, 900_000, "undecided"],
  ])("behind a filter, with rests of %i and %i, gives: %s", async (old, now, result) => {
    const [before, after] = [old, now].map((size) => withBuffers(size).pipe(only("a")));
    expect((await compare(before, after)).rows).toMatchObject([{ result, value: 100_000 }]);
  });

  it("behind a filter, is not hidden by one run with a far larger rest", async () => {
    const [before, after] = [
      [10, 10, 10, 10],
      [900_000, 900_000, 900_000, 90_000_000],
    ].map((sizes) => concat(...sizes.map(withBuffers)).pipe(only("a")));
    expect((await compare(before, after, { runs: true })).rows).toMatchObject([
      { result: "undecided" },
    ]);
  });

  it("compares samples with samples where one side was not counted", async () => {
    const same = [{ result: "pass", before: 200_000, value: 200_000 }];
    expect((await compare(withBuffers(900_000), uncounted)).rows).toMatchObject(same);
    expect((await compare(uncounted, withBuffers(9000), { maxGrowth: "0%" })).rows).toMatchObject(
      same,
    );
    expect(formatVerdict(await compare(uncounted, withBuffers(900_000)))).toMatch(
      /^UNDECIDED[^]*save it again/,
    );
  });

  it("scales up a baseline that has its sample as recorded", async () => {
    const saved = await save(uncounted, { estimate: false });
    expect(JSON.parse(saved)).toMatchObject({ baselineVersion: 1, conditions: ["sampled at 0.1"] });
    expect((await judge(uncounted, { baseline: parseBaseline(saved) })).rows).toMatchObject([
      { result: "pass", before: 200_000, value: 200_000 },
    ]);
  });
});

describe("elapsed time", () => {
  const waiting = (wait, work = 100) => ({ work, wait: [wait, { state: "idle" }] });
  const stated = (elapsed) => timed({ work: 100 }, { elapsed });

  it.each([
    ["as the runtime states it", stated(150), stated(2100)],
    ["as the samples span it", timed(waiting(50)), timed(waiting(2000))],
    ["from one to the other", timed({ work: 150 }), stated(2100)],
  ])("fails %s", async (_, before, after) => {
    expect((await compare(before, after)).rows).toMatchObject([
      { name: "total", result: "pass" },
      { name: "elapsed", result: "fail", before: 150 * MS, value: 2100 * MS },
    ]);
  });

  it.each([
    ["a recording of fixed length", 6000, 6020, { maxGrowth: "0%" }, true],
    ["the jitter of a short program", 110, 140, {}, true],
    ["an amount", 1000, 1200, { maxGrowth: "200ms" }, true],
    ["too small an amount", 1000, 1201, { maxGrowth: "200ms" }, false],
    ["an amount of samples", 1000, 1200, { metric: "samples", minDelta: 201 }, true],
    ["too few samples", 1000, 1200, { metric: "samples", minDelta: 199 }, false],
    ["all of the code", 1000, 2000, { filters: ["--own", "--strip-path"] }, false],
    ["a part of the code", 1000, 2000, { filters: ["--focus work"] }, true],
    ["a stretch of time", 1000, 2000, { filters: ["--until 1s"] }, true],
  ])("with %s, from %i to %i ms", async (_, old, now, options, passed) => {
    expect((await compare(stated(old), stated(now), options)).passed).toBe(passed);
  });

  it("adds up over parts, and is a mean over runs", async () => {
    const [before, after] = [
      [1000, 1010, 990, 8000],
      [2000, 2010, 1990, 2000],
    ].map((times) => concat(...times.map(stated)));
    expect((await compare(before, after)).rows[1]).toMatchObject({ before: 11_000 * MS });
    expect((await compare(before, after, { runs: true })).rows[1]).toMatchObject({
      result: "fail",
      before: 1000 * MS,
      value: 2000 * MS,
    });
  });
});

describe("sides that were not measured alike", () => {
  const one = timed({ a: 30 });

  it.each([
    ["two captures", concat(one, one)],
    ["a store's sum of two", timed({ a: 60 }, {}, { counters: { captures: 2 } })],
  ])("are refused for %s against one, unless they are parts", async (_, two) => {
    await expect(compare(two, one)).rejects.toThrow("2 captures added up, but this run has 1");
    await expect(compare(one, two)).rejects.toThrow("1 capture, but this run has 2");
    expect((await compare(two, one, { parts: true })).passed).toBe(true);
    expect((await compare(two, concat(one, one))).passed).toBe(true);
  });

  it("are refused for counts of samples under another name, but not for what they measure", async () => {
    const cycles = { name: "cycles", unit: "count" };
    const every = (value, weight) =>
      capture({ metrics: [cycles, metrics.samples], period: { value, unit: "cycles" } }, (writer) =>
        writer.sample({ values: [weight, 1000 / value] }),
      );
    await expect(compare(every(10, 100), every(100, 10))).rejects.toThrow("rates differ");
    expect((await compare(every(10, 1000), every(100, 1000))).passed).toBe(true);
  });

  it("are refused for counts of samples at other rates", async () => {
    const every = (ms) => timed({ a: 30 }, {}, { period: { value: ms * MS, unit: "nanoseconds" } });
    const options = { metric: "samples" };
    await expect(compare(every(1), every(1.1), options)).rejects.toThrow("rates differ");
    await expect(compare(one, every(10), options)).rejects.toThrow("rates differ");
    expect((await compare(every(1), every(1.01), options)).passed).toBe(true);
    expect((await compare(every(1), every(10))).passed).toBe(true);
  });
});

describe("version 4 of the file", () => {
  const frozen = readFileSync(new URL("../fixtures/v4.baseline.json", import.meta.url), "utf8");
  const options = { runs: true, metric: "samples" };
  const runs = concat(
    ...[0, 10, 20].map((more) =>
      timed(
        { "serve@app.js": 300 + more, "walk@app.js": [100, { unplaced: "cut stacks" }] },
        { elapsed: 1000 + more, cpu: 650 + 2 * more, otherPrograms: 200 },
      ),
    ),
  );

  it("is written to the byte, and read", async () => {
    expect(await save(runs, options)).toBe(frozen);
    expect((await judge(runs, { ...options, baseline: parseBaseline(frozen) })).rows).toMatchObject(
      [
        { name: "total", before: 670, value: 670 },
        { name: "elapsed", before: 1010 * MS, value: 1010 * MS },
      ],
    );
  });

  it("keeps what counts depend on, and compares only where that is the same", async () => {
    const url = new URL("../fixtures/v4-counted.baseline.json", import.meta.url);
    const [text, baseline] = [readFileSync(url, "utf8"), parseBaseline(readFileSync(url, "utf8"))];
    const counted = (environment) =>
      capture({ metrics: [{ name: "instructions", unit: "count" }], environment }, (writer, out) =>
        writer.sample({ stack: parseStack(out, "serve@app.js"), values: [700] }),
      );
    const here = { processor: "Z80", runtime: "Node.js 22.1.0" };
    expect(await save(counted(here))).toBe(text);
    expect((await judge(counted(here), { baseline })).passed).toBe(true);
    for (const other of [{ ...here, flags: "--jitless" }, { processor: "Z80" }, undefined])
      await expect(judge(counted(other), { baseline })).rejects.toThrow(/flags|runtime|processor/);
  });

  it.each([
    ["[50,60,70]", "[50,60]", "not the mean of 3 runs"],
    ["1020000000", "9", "not the mean of 3 runs"],
    ['"counted": true', '"counted": 1', "sections"],
    ['"value":1000000', '"value":0', "period"],
    ['"runs": 3', '"runs": 3, "parts": 0', "parts"],
    ['"runs": 3', '"runs": 3, "environment": { "flags": 1 }', "environment"],
  ])("is refused if %s becomes %s", (old, now, words) => {
    expect(() => parseBaseline(frozen.replace(old, now))).toThrow(words);
  });
});
