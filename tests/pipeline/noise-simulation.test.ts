// Seeded simulations: how often noise passes for a change, and a change for noise.
import { collectStacks, metrics, samplingErrorOf } from "@profpipe/core";
import { estimate, per } from "@profpipe/operators";
import { baseline, budget } from "@profpipe/reducer-budget";
import { diff, diffTable } from "@profpipe/reducer-diff";
import { emit, parseStack, samples } from "@profpipe/testing";
import { concat, identity, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../tools/random.js";

const [RUNS, FUNCTIONS, TRIALS] = [6, 200, 200];

const normal = ({ next }) => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
function poisson({ next }, mean) {
  let count = 0;
  for (let time = -Math.log(1 - next()); time < mean; time -= Math.log(1 - next())) count++;
  return count;
}

/** Each gives the weights of one run from their true values. */
const MODELS = {
  "3% on the whole run": (random, truth) => {
    const speed = 1 + 0.03 * normal(random);
    return truth.map((weight) => weight * speed);
  },
  "3% on each function": (random, truth) =>
    truth.map((weight) => weight * (1 + 0.03 * normal(random))),
  "3% on the run, and 3% on each function": (random, truth) =>
    MODELS["3% on each function"](random, MODELS["3% on the whole run"](random, truth)),
  "3% on the run, in 5,000 samples": (random, truth) =>
    MODELS["3% on the whole run"](random, truth).map((weight) => poisson(random, weight / 200)),
};

// As in real profiles, a few functions have most of the weight, and many next to none.
const shares = Array.from({ length: FUNCTIONS }, (_, rank) => (rank + 1) ** -1.5);
const TOTAL = 1e6;
const usual = shares.map((share) => (share * TOTAL) / shares.reduce((a, b) => a + b));

const profileOf = (weights) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    const frame = (name) => out.frame({ func: { name } });
    const main = frame("main");
    weights.forEach((weight, i) =>
      capture.sample({ stack: out.stack([main, frame(`f${i}`)]), values: [weight] }),
    );
  });

describe.each(Object.entries(MODELS))("six runs a side, with %s", (_, vary) => {
  async function trial(random, truth) {
    const [before, after] = [usual, truth].map((weights) => {
      const run = () => profileOf(vary(random, weights));
      return concat(...Array.from({ length: RUNS }, run));
    });
    const saved = await lastValueFrom(before.pipe(baseline({ runs: true })));
    const gate = (maxGrowth) =>
      lastValueFrom(after.pipe(budget({ runs: true, baseline: saved, maxGrowth })));
    const { rows } = diffTable(await lastValueFrom(after.pipe(diff(before, { runs: true }))));
    return { gate, rows };
  }

  it("seldom fail an unchanged program, even with no growth allowed, or mark any of its rows", async () => {
    const random = createRandom(1);
    let [failed, marked] = [0, 0];
    for (let i = 0; i < TRIALS; i++) {
      const { gate, rows } = await trial(random, usual);
      failed += Number(!(await gate("0%")).passed);
      marked += Number(rows.some(({ significant, total }) => significant || total.significant));
    }
    expect(failed).toBeLessThanOrEqual(0.05 * TRIALS);
    expect(marked).toBeLessThanOrEqual(0.1 * TRIALS);
  });

  it("catch a tenth more, and name the function first", async () => {
    const random = createRandom(2);
    let caught = 0;
    for (let i = 0; i < TRIALS; i++) {
      const guilty = random.below(FUNCTIONS);
      const { gate, rows } = await trial(random, usual.with(guilty, usual[guilty] + TOTAL / 10));
      const [{ result, contributors }] = (await gate("5%")).rows;
      const isNamed = [contributors[0], rows[0]].every((row) => row?.name === `f${guilty}`);
      caught += Number(result === "fail" && isNamed && rows[0].significant);
    }
    expect(caught).toBeGreaterThanOrEqual(0.9 * TRIALS);
  });
});

describe.each([
  ["the baseline", [true, false]],
  ["the new side", [false, true]],
  ["each side", [true, true]],
])("six runs a side that vary by 3%%, and one of %s that stalls", (_, stalls) => {
  /** A stall adds from half a run to eight, all in one function. */
  async function failures(seed, growth, maxGrowth) {
    const random = createRandom(seed);
    let failed = 0;
    for (let i = 0; i < TRIALS; i++) {
      const [before, after] = [1, 1 + growth].map((size, side) => {
        const truth = [0.6, 0.3, 0.1].map((share) => share * size * TOTAL);
        const runs = Array.from({ length: RUNS }, () =>
          MODELS["3% on the whole run"](random, truth),
        );
        if (stalls[side])
          runs[random.below(RUNS)][random.below(3)] += (0.5 + 7.5 * random.next()) * TOTAL;
        return concat(...runs.map(profileOf));
      });
      const saved = await lastValueFrom(before.pipe(baseline({ runs: true })));
      const gate = budget({ runs: true, baseline: saved, maxGrowth });
      failed += Number(!(await lastValueFrom(after.pipe(gate))).passed);
    }
    return failed;
  }

  it("seldom fail an unchanged program", async () => {
    expect(await failures(4, 0, "0%")).toBeLessThanOrEqual(0.05 * TRIALS);
  });

  it("catch a tenth more, and every doubling", async () => {
    expect(await failures(5, 0.1, "5%")).toBeGreaterThanOrEqual(0.9 * TRIALS);
    expect(await failures(6, 1, "5%")).toBe(TRIALS);
  });
});

describe("the sampling error of one capture", () => {
  // All from one place, so that a sum by stack would hide the few large ones.
  const sizes = Array.from({ length: 3000 }, (_, i) => (i % 20 === 0 ? 4096 : 32));
  const bytes = sizes.reduce((a, b) => a + b);
  const allocations = (origin, sampled) =>
    emit((out) => {
      const capture = out.begin({ metrics: [metrics.bytes, metrics.count], ...origin });
      const stack = parseStack(out, "main");
      for (const size of sampled) capture.allocation({ stack, bytes: size });
    });
  const byCount = ({ next }) =>
    allocations(
      { sampleRate: 0.25 },
      sizes.filter(() => next() < 0.25),
    );
  const byBytes = (random) => {
    const origin = { estimated: true, period: { value: 8192, unit: "bytes" } };
    return allocations(origin, Array(poisson(random, bytes / 8192)).fill(8192));
  };
  const ticks = (random) =>
    samples("main 1000000 1\n".repeat(poisson(random, 300)), {
      metrics: [metrics.time, metrics.samples],
    });

  it.each([
    ["a share of allocations", byCount, identity, bytes / 4],
    ["the same, scaled up", byCount, estimate(), bytes],
    ["the same, per frame", byCount, per(60, "frame"), bytes / 4 / 60],
    ["every so many bytes", byBytes, identity, bytes],
    ["ticks of time", ticks, identity, 300e6],
  ])("covers the true total about 95 times in 100, for %s", async (_, capture, operator, truth) => {
    const random = createRandom(3);
    let covered = 0;
    for (let i = 0; i < 400; i++) {
      const { entries } = await lastValueFrom(
        capture(random).pipe(operator, collectStacks({ variance: true })),
      );
      covered += Number(
        Math.abs(entries[0].values[0] - truth) <= samplingErrorOf(entries[0].variance),
      );
    }
    expect(covered / 400).toBeGreaterThan(0.91);
    expect(covered / 400).toBeLessThan(0.985);
  });
});
