// What the samples explain of the runtime's own totals, behind each kind of operator.
import { collectStacks, metrics, totalsOf } from "@profpipe/core";
import { withoutOutliers, withRests } from "@profpipe/core/internal";
import { busy, estimate, focus, own, per } from "@profpipe/operators";
import { emit, parseStack, samples } from "@profpipe/testing";
import { concat, identity, lastValueFrom, pipe } from "rxjs";
import { describe, expect, it } from "vitest";

const collect = (events, options) =>
  lastValueFrom(events.pipe(collectStacks({ accounts: true, ...options })));
const rowsOf = ({ entries }) =>
  Object.fromEntries(entries.map(({ stack, values }) => [stack?.frame.func.name, values[0]]));

const timed = (totals) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.time, metrics.samples] });
    const add = (stack, time, labels = {}) =>
      capture.sample({
        stack: parseStack(out, stack),
        labels: out.labels(labels),
        values: [time, time / 10],
      });
    add("main;parse", 300);
    add("walk;leaf", 100, { unplaced: "cut stacks" });
    add("main;wait", 5000, { state: "idle" });
    capture.totals(totals);
  });

const allocated = (totals) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count], sampleRate: 0.1 });
    capture.allocation({ stack: parseStack(out, "main;make"), bytes: 64, count: 2 });
    capture.totals(totals);
  });

describe("the account of a capture", () => {
  const totals = { cpu: 2000, otherPrograms: 900, otherThreads: 200, runtimeThreads: 350 };

  it("divides CPU time into what was sampled and what was not", async () => {
    const { accounts } = await collect(timed(totals));
    expect(accounts).toMatchObject([
      {
        totals,
        sampled: 400,
        unplaced: [{ name: "cut stacks", weight: 100 }],
        rests: [
          { name: "(other programs)", weight: 900 },
          { name: "(other threads)", weight: 200 },
          { name: "(not sampled)", weight: 150 },
        ],
        isCounted: true,
      },
    ]);
  });

  it("gives the rests in samples too", async () => {
    const { accounts } = await collect(timed(totals), { metric: "samples" });
    expect(accounts[0].rests.map(({ weight }) => weight)).toEqual([90, 20, 15]);
  });

  it("has no rest where a thread was busy without using the CPU", async () => {
    expect((await collect(timed({ cpu: 50 }))).accounts[0].rests).toEqual([]);
  });

  it.each([
    ["no operator", identity, true],
    ["busy", busy(), true],
    ["own", own(), true],
    ["per", per(7, "frame"), true],
    ["focus", focus("parse"), false],
  ])("knows whether %s removed busy weight", async (_, operator, isWhole) => {
    const stacks = await collect(timed(totals).pipe(operator));
    expect(stacks.accounts[0].isWhole).toBe(isWhole);
    expect("(other programs)" in rowsOf(withRests(stacks))).toBe(isWhole);
  });

  it("is on the report's scale", async () => {
    const events = allocated({ allocated: 1000, allocatedExternal: 50 });
    const scaled = await collect(events.pipe(pipe(estimate(), per(10, "frame"))));
    expect(rowsOf(withRests(scaled))).toEqual({
      make: 64,
      "(outside the JavaScript heap)": 5,
      "(not sampled)": 36,
    });
    expect((await collect(events)).accounts).toMatchObject([{ sampled: 64, rests: [] }]);
  });

  it("corrects an estimate that is too high", async () => {
    const stacks = await collect(allocated({ allocated: 600 }).pipe(estimate()));
    expect(rowsOf(withRests(stacks))).toEqual({ make: 640, "(not sampled)": -40 });
  });

  it("leaves out a total that is no amount", async () => {
    const { accounts } = await collect(timed({ cpu: "12", elapsed: -1, frames: 3, heap: NaN }));
    expect(accounts).toMatchObject([{ totals: { frames: 3 }, isCounted: false }]);
    expect(totalsOf({ counters: { game_frames: 3, marks: 2 } })).toEqual({ frames: 3 });
  });
});

describe("outliers among runs", () => {
  const meanOf = async (totals) => {
    const runs = concat(...totals.map((total) => samples(`main;f ${total}`)));
    const side = await collect(runs, { runs: true });
    return rowsOf(withoutOutliers(side, side)[1]).f;
  };

  it.each([
    ["a stall", [2000, 2010, 1990, 2005, 1995, 9000], 2000],
    ["two stalls", [2000, 7000, 1990, 2010, 2000, 9000], 2000],
    ["a stall among three", [1000, 8000, 1010], 1005],
  ])("leave out %s", async (_, totals, mean) => expect(await meanOf(totals)).toBe(mean));

  it.each([
    ["runs that vary widely", [700, 1300, 900, 1600, 1000, 1100], 1100],
    ["a run that is a little off", [1e6, 1e6, 1e6, 1e6, 1e6, 1.06e6], 1.01e6],
    ["few samples", [1, 1, 1, 1, 1, 4], 1.5],
    ["two levels", [1000, 1000, 1000, 3000, 3000, 3000], 2000],
  ])("keep %s", async (_, totals, mean) => expect(await meanOf(totals)).toBe(mean));
});
