import { metrics } from "@profpipe/core";
import { emit, parseStack } from "@profpipe/testing";
import fc from "fast-check";
import { filter, lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { timeline } from "./index.js";

const MS = 1e6;

/** A tick for each entry, in a game of so many frames. */
const game = (frames, ticks) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.time, metrics.samples] });
    capture.totals({ frames });
    for (const { frame, time = MS, stack = "main;update", state } of ticks) {
      const labels = out.labels({ game_frame: frame, state });
      capture.sample({ stack: parseStack(out, stack), labels, values: [time, 1] });
    }
  });
const timelineOf = (events) => lastValueFrom(events.pipe(timeline()));
const everyTenth = Array.from({ length: 99 }, (_, i) => ({ frame: 10 * (i + 1) }));

it("has a slice for each frame that the capture counted", async () => {
  const { rows, mean, median } = await timelineOf(game(1000, everyTenth));
  expect([rows.length, mean, median]).toEqual([1000, (99 * MS) / 1000, null]);
});

it("takes frames outside a filter's first and last for filtered", async () => {
  const events = game(1000, everyTenth).pipe(filter(({ labels }) => labels.game_frame <= 20));
  expect((await timelineOf(events)).rows).toHaveLength(11);
});

it("tells a slow frame among short ones from a tick that came late", async () => {
  const ticks = [...everyTenth, { frame: 995, time: 30 * MS }, { frame: 1295, time: 30 * MS }];
  const { spikes } = await timelineOf(game(1300, ticks));
  expect(spikes.map(({ labels }) => labels.game_frame)).toContain(995);
  const late = Array.from({ length: 200 }, (_, i) => ({ frame: 1300 + 10 * i }));
  const all = await timelineOf(game(3300, [...ticks, ...late]));
  expect(all.spikes.map(({ labels }) => labels.game_frame)).toEqual([995]);
});

it.each([0.03, 0.5, 3, 20])(
  "finds no spike in even frames with %d random samples each",
  async (rate) => {
    const draws = fc.sample(fc.noBias(fc.integer({ min: 1, max: 2000 })), {
      numRuns: 2000 * rate,
      seed: 1,
    });
    const events = emit((out) => {
      const capture = out.begin({ metrics: [metrics.bytes, metrics.count], estimated: true });
      capture.totals({ frames: 2000 });
      for (const frame of draws)
        capture.allocation({ labels: out.labels({ game_frame: frame }), bytes: 1000 });
    });
    expect(await timelineOf(events)).toMatchObject({ spikes: [], p99: null, worst: null });
  },
);

it.each([
  ["gc", "(garbage collector)"],
  ["compiling", "(compiler)"],
])("names the state %s before the call that it interrupted", async (state, name) => {
  const usual = Array.from({ length: 200 }, (_, i) => ({ frame: 1 + Math.floor(i / 10) }));
  const extra = (count, state?) => Array(count).fill({ frame: 7, stack: "main;parse", state });
  const { spikes } = await timelineOf(game(20, [...usual, ...extra(30, state), ...extra(20)]));
  expect(spikes[0].causes.map(({ path, delta }) => [path, delta / MS])).toEqual([
    [name, 30],
    ["main > parse", 20],
  ]);
});
