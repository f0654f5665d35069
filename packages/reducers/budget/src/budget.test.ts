import { type Capture, metrics } from "@profpipe/core";
import { checkReducer, emit, samples } from "@profpipe/testing";
import { EMPTY, firstValueFrom, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { assertPassed, baseline, budget, type BudgetOptions, formatVerdict } from "./index.js";

const bytes = (text: string, origin = {}) => samples(text, { metrics: [metrics.bytes], ...origin });
const judge = (events, options: BudgetOptions) => lastValueFrom(events.pipe(budget(options)));
const baselineOf = (events, options = {}) => lastValueFrom(events.pipe(baseline(options)));

const run = bytes(`
  main;load@io.js#3;parse@io.js#9 600 type=Token
  main;load@io.js#3 200 type=Buffer
  main;a 100
  main;b 60
  main;c 40
  main;d 24
`);

const sections = (sizes: Record<string, number>) =>
  emit((out) => {
    for (const [name, size] of Object.entries(sizes)) {
      const capture = out.begin({
        name,
        separate: true,
        hasStacks: false,
        metrics: [metrics.liveBytes, metrics.bytes],
      });
      capture.allocation({ type: name.toUpperCase(), bytes: 100 });
      capture.allocation({ type: name.toUpperCase(), bytes: 100 - size, action: "free" });
    }
  });

describe("a budget", () => {
  it("may be reached but not passed", async () => {
    expect((await judge(run, { max: "1KiB" })).passed).toBe(true);
    expect((await judge(run, { max: 1023 })).passed).toBe(false);
  });

  it("fails with the metric and the five largest contributors", async () => {
    const verdict = await judge(run, { max: 1000, rules: [{ match: "^a$", max: 100 }] });
    const failure = [
      "FAIL  bytes: total is 1.00 KiB, over its budget of 1,000 B by 24 B",
      "      600 B  parse  io.js:9",
      "      200 B  load   io.js:3",
      "      100 B  a",
      "       60 B  b",
      "       40 B  c",
    ].join("\n");
    expect(formatVerdict(verdict)).toBe(
      `${failure}\npass  bytes: "^a$" is 100 B, within its budget of 100 B\n`,
    );
    expect(() => assertPassed(verdict)).toThrow(new Error(failure));
    expect(assertPassed(await judge(run, { max: "1MiB" }))).toBeUndefined();
  });

  it.each([
    ["load", undefined, 800],
    [/io\.js/g, undefined, 800],
    ["^[ab]$", undefined, 160],
    ["Token", "type", 600],
  ])("for %s counts each event under a matching row once", async (match, by, value) => {
    expect((await judge(run, { by, rules: [{ match, max: 0 }] })).rows).toMatchObject([{ value }]);
  });

  it("does not pass when its rule matches nothing", async () => {
    expect(
      await judge(run, { max: "1MiB", rules: [{ match: "laod", max: "1MiB" }] }),
    ).toMatchObject({
      passed: false,
      rows: [{ result: "pass" }, { result: "unmatched" }],
    });
  });

  it("is not broken by the rounding of scaled values", async () => {
    expect((await judge(bytes("a 0.1\nb 0.2"), { max: 0.3 })).passed).toBe(true);
  });

  it("holds each section on its own, and nothing left alive is a pass", async () => {
    const options = { max: 50, rules: [{ match: "^C", max: 0 }] };
    const { rows } = await judge(sections({ a: 40, b: 60, c: 0 }), options);
    expect(rows.map(({ section, value, result }) => [section, value, result])).toEqual([
      ["a", 40, "pass"],
      ["b", 60, "fail"],
      ["c", 0, "pass"],
      ["c", 0, "pass"],
    ]);
  });

  it("spells out escape codes in names", async () => {
    expect(formatVerdict(await judge(bytes("\x1b[2J 1"), { max: 0 }))).toContain("1 B  \\x1b[2J");
  });
});

describe("a baseline", () => {
  it.each([
    [1000, {}, true],
    [1001, {}, false],
    [1050, { maxGrowth: "5%" }, true],
    [1051, { maxGrowth: "5%" }, false],
    [1099, { maxGrowth: "5%", minDelta: 100 }, true],
    [1100, { maxGrowth: "5%", minDelta: 100 }, false],
    [2024, { maxGrowth: "1KiB" }, true],
    [2025, { maxGrowth: "1KiB" }, false],
    [10, {}, true],
  ])("of 1000 and a run of %i with %j: %s", async (size, options, passed) => {
    const verdict = await judge(bytes(`a ${size}`), {
      ...options,
      baseline: await baselineOf(bytes("a 1000")),
    });
    expect(verdict.passed).toBe(passed);
  });

  it("blames what grew, and not what is large, moved or renumbered", async () => {
    const earlier = await baselineOf(bytes("big@a#1 900\nfun$1@a 50\nsmall@a#5 10\nless@a#7 9"));
    const later = bytes("big@a#3 900\nfun$2@a 50\nsmall@a#7 30\nless@a#9 1\nadded@a#11 25");
    expect((await judge(later, { baseline: earlier })).rows[0].contributors).toEqual([
      { name: "added", file: "a", before: 0, self: 25, delta: 25 },
      { name: "small", file: "a", before: 10, self: 30, delta: 20 },
    ]);
  });

  it("can hold each row, where the total hides a trade", async () => {
    const options = { baseline: await baselineOf(bytes("a 100\nb 100\nc 1")), minDelta: 10 };
    const later = bytes("a 20\nb 150\nc 5");
    expect((await judge(later, options)).passed).toBe(true);
    expect((await judge(later, { ...options, eachRow: true })).rows).toMatchObject([
      { result: "pass" },
      { result: "fail", contributors: [{ name: "b" }] },
    ]);
  });

  it("pairs sections, and misses one that has gone", async () => {
    const earlier = await baselineOf(sections({ a: 10, b: 20 }));
    const { rows } = await judge(sections({ c: 1, b: 20 }), { baseline: earlier });
    expect(rows.map(({ section, result }) => `${section} ${result}`)).toEqual([
      "c fail",
      "b pass",
      "a unmatched",
    ]);
  });

  it.each([
    ["metric", samples("a 1"), {}, "the metric samples"],
    ["grouping", bytes("a 1"), { by: "file" }, "rows by file"],
    ["filters", bytes("a 1"), { filters: ["--hide a"] }, "--hide a"],
    ["sample rate", bytes("a 1", { sampleRate: 0.5 }), { estimate: false }, "sampled at 0.5"],
    ["divisor", bytes("a 1", { per: { count: 6, name: "frame" } }), {}, "per frame"],
  ])("is not compared under another %s", async (_, events, options, words) => {
    await expect(
      judge(events, { ...options, baseline: await baselineOf(bytes("a 1")) }),
    ).rejects.toMatchObject({
      code: "incompatible",
      message: expect.stringContaining(words),
    });
  });
});

describe("there is no verdict, and no baseline, for", () => {
  const capture = async (fields: Partial<Capture>, source = "test") => {
    const { origin } = await firstValueFrom(run);
    return {
      origin: { ...origin, source },
      events: 6,
      counters: {},
      warnings: [],
      partial: false,
      ...fields,
    };
  };
  async function expectRefusal(events, words: string, options = {}) {
    await expect(judge(events, { ...options, max: "1GiB" })).rejects.toThrow(words);
    await expect(baselineOf(events, options)).rejects.toThrow(words);
  }

  it("no events", () => expectRefusal(EMPTY, "there is no event"));

  it("events without the metric", () => expectRefusal(bytes("a 0"), "no event has any bytes"));

  it("a partial capture", async () => {
    await expectRefusal(run, "cut short", {
      from: { captures: [await capture({ partial: true })] },
    });
  });

  it("one empty capture among several", async () => {
    const captures = [await capture({}), await capture({ events: 0 }, "b.out")];
    await expectRefusal(run, "b.out: the capture is empty", { from: { captures } });
  });
});

it.each([
  [{}, "nothing to check"],
  [{ max: 1, maxGrowth: "5%" }, "need a baseline"],
  [{ max: "lots" }, "not an amount"],
  [{ rules: [{ match: "(", max: 1 }] }, "not a regular expression"],
])("refuses the options %j at once", (options, words) => {
  expect(() => budget(options)).toThrow(words);
});

it("refuses growth that might or might not be a percentage", async () => {
  const earlier = await baselineOf(run);
  expect(() => budget({ baseline: earlier, maxGrowth: "5" })).toThrow("Write 5%");
});

it("budget passes the conformance kit", () => checkReducer(budget({ max: 1 })));
it("baseline passes the conformance kit", () => checkReducer(baseline()));

it("tells functions of one name apart by their place, as the filters do", async () => {
  const twins = bytes("run@a.js#1 100\nrun@b.js#7 30");
  const { rows } = await judge(twins, { rules: [{ match: "^run at b.js:7$", max: 50 }] });
  expect(rows).toMatchObject([{ result: "pass", value: 30 }]);
});
