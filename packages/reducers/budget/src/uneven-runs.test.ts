// Runs with stalls and steps among them.
import { metrics, toBytes } from "@profpipe/core";
import { samples } from "@profpipe/testing";
import { concat, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { baseline, baselineFile, budget, formatVerdict, parseBaseline } from "./index.js";

const near = (level: number, runs = 6) =>
  Array.from({ length: runs }, (_, run) => level + [0, 10, -10, 5, -5, 0][run % 6]);

/** A number is the weight of `f` in one run, and text is the whole run. */
const runsOf = (runs, metric = metrics.samples) =>
  concat(
    ...runs.map((run, i) =>
      samples(typeof run === "number" ? `f ${run}` : run, {
        metrics: [metric],
        source: `r${i + 1}`,
      }),
    ),
  );

async function compare(before, after, { metric, ...options } = {}) {
  const file = await toBytes(runsOf(before, metric).pipe(baseline({ runs: true })), baselineFile());
  const saved = parseBaseline(new TextDecoder().decode(file));
  const check = budget({ runs: after.length > 1, baseline: saved, maxGrowth: "5%", ...options });
  return lastValueFrom(runsOf(after, metric).pipe(check));
}

describe("an outlier", () => {
  it.each([
    ["the run", near(1000), [...near(2000, 5), 9000], "r6 (9,000)"],
    ["the baseline", [...near(1000, 5), 8000], near(2000), "run 6 of the baseline (8,000)"],
    ["the baseline's start", [8000, ...near(1000, 5)], near(2000), "run 1 of the baseline"],
    ["the baseline of a single run", [...near(1000, 5), 8000], [2000], "run 6 of the baseline"],
  ])("in %s hides no doubling, and is named", async (_, before, after, words) => {
    const verdict = await compare(before, after);
    expect(verdict.rows).toMatchObject([{ result: "fail", before: 1000, value: 2000 }]);
    expect(formatVerdict(verdict)).toContain(words);
  });

  it("that is low stays if the baseline has such runs, but not if it ended early", async () => {
    const before = [1729, 2791, 1900, 2400, 1800, 2300, 2025];
    const { rows } = await compare(before, [2691, 1507, 2704, 2811, 1736]);
    expect(rows).toMatchObject([{ result: "inconclusive", before: 2135, value: 2289.8 }]);
    const cut = await compare([...near(1000, 5), 90], [...near(2000, 5), 100]);
    expect(cut.rows).toMatchObject([{ result: "fail", before: 1000, value: 2000 }]);
  });

  it("of time raises no alarm, but one of bytes is no pass", async () => {
    const after = [...near(1000, 5), 9000];
    const resultsIn = async (metric) =>
      (await compare(near(1000), after, { metric, max: 1100 })).rows.map(({ result }) => result);
    expect(await resultsIn(metrics.time)).toEqual(["pass", "pass"]);
    expect(await resultsIn(metrics.bytes)).toEqual(["inconclusive", "inconclusive"]);
  });

  it("of bytes counts where there are enough to be sure of", async () => {
    const after = near(1000, 20).map((bytes, run) => (run % 5 < 2 ? 3 * bytes : bytes));
    expect((await compare(near(1000), after, { metric: metrics.bytes })).passed).toBe(false);
  });

  it("within one function hides nothing from its rule or its row", async () => {
    const beside = (runs) => runs.map((f) => `f ${f}\nother 100000`);
    const options = { eachRow: true, rules: [{ match: "^f$", max: 1100 }] };
    const { rows } = await compare(beside(near(1000)), beside([...near(2000, 5), 9000]), options);
    expect(rows.map(({ result }) => result)).toEqual(["fail", "pass", "fail"]);
  });
});

describe("a baseline with a step", () => {
  it.each([
    ["down", [...near(3000, 15), ...near(1000, 5)], 1000],
    ["up", [...near(1000, 15), ...near(3000, 5)], 3000],
    ["of a fifth", [...near(12_000, 15), ...near(10_000, 5)], 10_000],
    ["up and one down", [...near(1000, 5), ...near(3000, 10), ...near(1000, 5)], 1000],
    ["and a stall", [...near(3000, 7), 50_000, ...near(3000, 7), ...near(1000, 5)], 1000],
  ])("%s is its latest level", async (_, before, level) => {
    for (const runs of [1, 6]) {
      expect((await compare(before, near(level, runs))).rows).toMatchObject([
        { result: "pass", before: level, level: { first: 16, last: 20 } },
      ]);
      expect((await compare(before, near(1.1 * level, runs))).passed).toBe(false);
    }
  });

  it.each([
    [1000, "pass"],
    [2000, "undecided"],
    [4000, "fail"],
  ])("before its last two runs, between 1,000 and 3,000, gives %i: %s", async (now, result) => {
    for (const [first, last] of [
      [1000, 3000],
      [3000, 1000],
    ]) {
      const { rows } = await compare([...near(first, 18), ...near(last, 2)], near(now));
      expect(rows).toMatchObject([{ result }]);
    }
  });

  it("in one row alone is found there", async () => {
    const beside = (runs) => runs.map((f) => `f ${f}\nother 1000000`);
    const before = beside([...near(3000, 15), ...near(1000, 5)]);
    const { rows } = await compare(before, beside(near(2000)), { eachRow: true });
    expect(rows.map(({ result }) => result)).toEqual(["pass", "fail"]);
  });

  it("that the other side shares is the machine's", async () => {
    const runs = [...near(3000, 10), ...near(1000, 10)];
    expect((await compare(runs, runs)).rows).toMatchObject([{ result: "pass" }]);
  });
});
