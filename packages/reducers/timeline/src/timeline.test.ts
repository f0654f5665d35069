import { metrics } from "@profpipe/core";
import { emit, parseStack, samples } from "@profpipe/testing";
import fc from "fast-check";
import { concat, lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { chart, timeline } from "./index.js";

const MS = 1e6;

/** Stretches such as `["main;work", 20]`, one after the other: a tick for each millisecond, or a span each. */
function run(stretches, { isSpan = false, source = "test" } = {}) {
  return emit((out) => {
    const capture = out.begin({
      metrics: isSpan ? [metrics.time] : [metrics.time, metrics.samples],
    });
    let now = 0;
    for (const [text, length, labels = {}] of stretches) {
      const site = { stack: parseStack(out, text), labels: out.labels(labels) };
      if (isSpan) capture.sample({ ...site, timestamp: now * MS, values: [length * MS] });
      for (let i = 0; !isSpan && i < length; i++)
        capture.sample({ ...site, timestamp: (now + i) * MS, values: [MS, 1] });
      now += length;
    }
  }, source);
}
const timelineOf = (events, options?) => lastValueFrom(events.pipe(timeline(options)));
const repeat = (count, ...stretches) => Array(count).fill(stretches).flat();
const light = (count) => repeat(count, ["main;serve;spin", 10], ["(idle)", 90]);
const causesOf = ({ causes }) =>
  causes.map(({ path, delta }) => `${path} ${Math.round(delta / MS)}`);

it("has in each slice what a count by millisecond gives, and so adds up to the whole", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.tuple(fc.constantFrom("a", "a;b", "-", "(idle)"), fc.integer({ min: 1, max: 60 })),
        { minLength: 1 },
      ),
      fc.integer({ min: 1, max: 50 }),
      fc.boolean(),
      async (stretches, every, isSpan) => {
        const busy = stretches.flatMap(([text, length]) =>
          Array(length).fill(text === "(idle)" ? 0 : MS),
        );
        const sum = (values) => values.reduce((a, b) => a + b, 0);
        const { rows, total } = await timelineOf(run(stretches, { isSpan }), { every: every * MS });
        const expected = Array.from({ length: Math.ceil(busy.length / every) }, (_, i) => ({
          start: i * every * MS,
          end: (i + 1) * every * MS,
          total: sum(busy.slice(i * every, (i + 1) * every)),
          labels: {},
        }));
        expect([rows, total]).toEqual([expected, sum(busy)]);
      },
    ),
  ));

it("adds up by label too, with numbers in order and the events without one last", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.option(fc.nat(12), { nil: undefined }), fc.integer({ min: 1, max: 9 }))),
      async (more) => {
        const pairs = [[3, 1], ...more];
        const { rows } = await timelineOf(run(pairs.map(([n, length]) => ["a", length, { n }])), {
          by: "n",
        });
        const values = [...new Set(pairs.map(([n]) => n))].sort((a, b) => a - b);
        const totalOf = (value) =>
          pairs.reduce((sum, [n, length]) => sum + (n === value ? length * MS : 0), 0);
        expect(rows.map(({ labels, total }) => [labels.n, total])).toEqual(
          values.map((n) => [n ?? null, totalOf(n)]),
        );
      },
    ),
  ));

it("gives percentiles by nearest rank", async () => {
  const frames = Array.from({ length: 100 }, (_, i) => [
    "a",
    ((i * 37) % 100) + 1,
    { game_frame: i },
  ]);
  expect(await timelineOf(run(frames))).toMatchObject({
    by: "game_frame",
    median: 50 * MS,
    p95: 95 * MS,
    p99: 99 * MS,
    worst: 100 * MS,
  });
});

it("joins the slices of a stall, puts the worst first, and keeps the start-up apart", async () => {
  const { spikes, startup } = await timelineOf(
    run([
      ["load", 500],
      ...light(10),
      ["main;flush", 100],
      ...light(10),
      ["main;serve;reindex;spin", 400],
      ...light(10),
    ]),
  );
  expect(
    spikes.map((spike) => [spike.start / MS, spike.end / MS, spike.total / MS, ...causesOf(spike)]),
  ).toEqual([
    [2600, 3000, 400, "main > serve > reindex > spin 400"],
    [1500, 1600, 100, "main > flush 100"],
  ]);
  expect([startup.end / MS, ...causesOf(startup)]).toEqual([500, "load 500"]);
});

it("does not take a stall that follows the start-up for a part of it", async () => {
  const { spikes } = await timelineOf(
    run([["load", 150], ["(idle)", 50], ["main;reindex", 400], ...light(20)]),
  );
  expect(spikes.map((spike) => [spike.start / MS, ...causesOf(spike)])).toEqual([
    [200, "main > reindex 400"],
  ]);
});

it("blames the caller of many small callees, not the largest single stack", async () => {
  const spread = Array.from({ length: 30 }, (_, i) => [`main;reindex;step${i}`, 10]);
  const { spikes } = await timelineOf(run([...light(15), ...spread, ["gc", 100], ...light(15)]));
  expect(causesOf(spikes[0])).toEqual(["main > reindex 300", "gc 100"]);
});

it("finds a stall in a thread that never rests, though it runs the usual leaf", async () => {
  const busy = repeat(300, ["main;serve;spin", 3], ["main;write", 2]);
  const { spikes } = await timelineOf(run([...busy, ["main;reindex;spin", 400], ...busy]));
  expect(spikes.map((spike) => [spike.start / MS, ...causesOf(spike)])).toEqual([
    [1500, "main > reindex > spin 400"],
  ]);
});

it("finds a stall that is longer than the rest of the capture", async () => {
  const { spikes } = await timelineOf(run([...light(15), ["main;reindex", 3000]]));
  expect(spikes.map((spike) => [spike.start / MS, ...causesOf(spike)])).toEqual([
    [1500, "main > reindex 3000"],
  ]);
});

it("finds a stall within a load test that has quiet ends", async () => {
  const busy = repeat(300, ["main;serve;spin", 3], ["main;write", 2]);
  const { spikes } = await timelineOf(
    run([["(idle)", 1000], ...busy, ["main;reindex", 400], ...busy, ["(idle)", 500]]),
  );
  expect([spikes[0].start / MS, ...causesOf(spikes[0])]).toEqual([2500, "main > reindex 400"]);
});

it("keeps two stalls apart under a heavy load, and sees one in the usual function", async () => {
  const load = (count, busy) =>
    repeat(count * 5, ["serve", busy / 5], ["(idle)", (100 - busy) / 5]);
  const startsOf = async (busy) =>
    (
      await timelineOf(
        run([
          ...load(10, busy),
          ["serve", 400],
          ...load(6, busy),
          ["serve", 600],
          ...load(20, busy),
        ]),
      )
    ).spikes.map(({ start }) => start / MS);
  expect([await startsOf(55), await startsOf(70)]).toEqual([
    [2000, 1000],
    [2000, 1000],
  ]);
});

it("does not take what follows the last frame mark for a frame", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.time, metrics.samples] });
    capture.counter("game_frames", 9);
    for (let n = 1; n <= 10; n++) {
      for (let i = 0; i < (n === 10 ? 99 : 9); i++)
        capture.sample({ labels: out.labels({ game_frame: n }), values: [MS, 1] });
    }
  });
  expect(await timelineOf(events)).toMatchObject({ spikes: [], worst: 9 * MS, total: 180 * MS });
});

it("explains a slow frame by what grew, not by what is always large", async () => {
  const frame = (n) => [
    ["main;draw", 12, { game_frame: n }],
    ["main;think", n === 17 ? 12 : 2, { game_frame: n }],
  ];
  const { spikes } = await timelineOf(run(Array.from({ length: 30 }, (_, n) => frame(n)).flat()));
  expect(
    spikes.map((spike) => [spike.labels, spike.start / MS, spike.end / MS, ...causesOf(spike)]),
  ).toEqual([[{ game_frame: 17 }, 238, 262, "main > think 10"]]);
});

it.each([
  ["steady", light(40)],
  [
    "uneven",
    Array.from({ length: 40 }, (_, i) => [
      ["a", 20 + ((i * 7) % 25)],
      ["(idle)", 80 - ((i * 7) % 25)],
    ]).flat(),
  ],
  ["saturated", repeat(600, ["a", 3], ["b", 4])],
])("sees no spike in a %s load", async (_, stretches) => {
  expect(await timelineOf(run(stretches))).toMatchObject({ spikes: [], spikeCount: 0 });
});

it("adds captures together, and says so", async () => {
  const stalled = (source) => run([...light(12), ["main;flush", 100], ...light(12)], { source });
  const { spikes, notes } = await timelineOf(concat(stalled("a"), stalled("b")));
  expect([causesOf(spikes[0]), notes]).toEqual([
    ["main > flush 200"],
    [expect.stringContaining("added together")],
  ]);
});

it("keeps a spike in sight when a bar stands for many slices", async () => {
  const { rows } = chart(await timelineOf(run([...light(55), ["stall", 100], ...light(44)])), {
    bars: 4,
  });
  expect(rows.map(({ start, bar, spike }) => [start, bar.length, spike])).toEqual([
    ["0.0s", 4, ""],
    ["2.5s", 4, ""],
    ["5.5s", 40, "spike 1"],
    ["7.5s", 4, ""],
  ]);
});

it.each([
  [samples("a 1"), {}, /has no times/],
  [run(light(2)), { by: "game_frame" }, /no event has the label "game_frame"/],
  [run(light(2)), { every: 1 }, /too many/],
])("refuses what it cannot slice: %#", async (events, options, message) => {
  await expect(timelineOf(events, options)).rejects.toThrow(message);
});
