import { read } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { hashlink, hashlinkCpu } from "../index.js";

const i32 = (...values) => Buffer.from(Int32Array.from(values).buffer);
const f64 = (value) => Buffer.from(Float64Array.of(value).buffer);
const time = (milliseconds) => f64(1.8e9 + milliseconds / 1000);
const define = (file, line, text) => [i32(file, line, text.length), Buffer.from(text, "utf16le")];
const recall = (file, line) => i32(file | 0x8000_0000, line);
const sample = (at, thread, frames = [], flags = 0) => [
  time(at),
  i32(thread, 0x8000_0000 | flags | frames.length),
  frames,
];
const event = (at, thread, code) => [time(at), i32(thread, code, 2), Buffer.from("ab")];
const end = (...names) => [
  f64(-1),
  i32(names.length),
  names.map(([id, name]) => [i32(id, Buffer.byteLength(name)), Buffer.from(name)]),
];
const file = (version, ...parts) =>
  Buffer.concat([Buffer.from("PROF"), i32(version, 1000), parts].flat(Infinity));
const profile = (...parts) => file(0x011000, parts);

async function load(bytes, { importers = hashlink(), ...options } = {}) {
  const reading = read(bytes, importers, options);
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const [{ counters, warnings }] = reading.captures;
  return {
    stacks: samples.map(({ stack }) => stackText(stack)),
    milliseconds: samples.map(({ values }) => values[0] / 1e6),
    timestamps: samples.map(({ timestamp }) => timestamp / 1e6),
    labels: samples.map(({ labels }) => ({ ...labels })),
    counters: { ...counters },
    codes: warnings.map(({ code }) => code),
  };
}

test("a frame is recalled as it was last defined", async () => {
  const { stacks } = await load(
    profile(
      sample(0, 1, [define(0, 5, "é(A.hx:5)"), i32(-1)]),
      sample(1, 1, [recall(0, 5), define(0, 5, "lambda(A.hx:5)")]),
      sample(2, 1, [recall(0, 5)]),
      sample(3, 1),
      end(),
    ),
  );
  expect(stacks).toEqual(["<???>;é", "lambda;é", "lambda", "-"]);
});

test("a sample weighs the time since its thread's last, and the first one period", async () => {
  const bytes = profile(sample(0, 1), sample(1, 2), sample(3, 1), sample(8, 2), end());
  expect(await load(bytes)).toMatchObject({ milliseconds: [1, 1, 3, 7], timestamps: [0, 1, 3, 8] });
});

test("neither a pause nor a clock that is set back is charged to a sample", async () => {
  const bytes = profile(
    [0, 2, 4, 5004, 5006, 5001, 5003].map((at) => sample(at, 1)),
    end(),
  );
  expect(await load(bytes)).toMatchObject({
    milliseconds: [1, 2, 2, 1, 2, 0, 2],
    codes: ["paused"],
  });
});

test("a short gap is a pause, unless the sampler then catches up", async () => {
  const steady = Array.from({ length: 20 }, (_, at) => at);
  const weigh = async (...later) =>
    (
      await load(
        profile(
          [...steady, ...later].map((at) => sample(at, 1)),
          end(),
        ),
      )
    ).milliseconds.slice(20);
  expect(await weigh(69, 70)).toEqual([1, 1]);
  expect(await weigh(69, 69.125)).toEqual([50, 0.125]);
});

test("a sample that follows a pause at once does not stand for a whole period", async () => {
  // Each frame runs for 3.5 ms from its event on, and is then paused.
  const frames = Array.from({ length: 20 }, (_, n) => [
    event(16 * n, 1, 0),
    [0, 1, 2, 3].map((at) => sample(16 * n + at, 1)),
  ]);
  const { milliseconds } = await load(profile(frames, end()));
  expect(milliseconds.slice(4).reduce((a, b) => a + b) / 19).toBe(3.5);
});

test("a stack of HashLink's greatest depth is cut", async () => {
  const deep = (depth) => [define(0, 5, "f(A.hx:5)"), ...Array(depth - 1).fill(recall(0, 5))];
  const { labels } = await load(profile(sample(0, 1, deep(2047)), sample(1, 1, deep(2048)), end()));
  expect(labels.map(({ unplaced }) => unplaced)).toEqual([undefined, "cut stacks"]);
});

test("threads, the collector and game frames become labels", async () => {
  const { labels, counters } = await load(
    profile(
      [sample(0, 1), event(1, 1, 0), event(1, 1, 7), sample(2, 1, [], 0x4000_0000)],
      [2, 3, 4].map((thread) => sample(3, thread)),
      end([2, "mixér"], [3, "pool"], [4, "pool"]),
    ),
  );
  expect(labels).toEqual([
    { thread: 1, state: "running", game_frame: 1 },
    { thread: 1, state: "gc", game_frame: 2 },
    ...["mixér", "pool (3)", "pool (4)"].map((thread) => ({ thread, state: "running" })),
  ]);
  expect(counters).toEqual({ game_frames: 1, marks: 1, elapsed_ns: 4e6 });
});

test("the end marker is missed only in releases that write one", async () => {
  expect((await load(file(0x010c00, sample(0, 1)))).codes).toEqual([]);
  expect((await load(profile(sample(0, 1), f64(-1)))).codes).toEqual([]);
  expect((await load(profile(sample(0, 1)))).codes).toEqual(["maybe-truncated"]);
});

test("a cut record is truncated, and a partial result has those before it", async () => {
  const bytes = profile(sample(0, 1), sample(1, 1, [define(0, 5, "f(A.hx:5)")])).subarray(0, -3);
  await expect(load(bytes)).rejects.toMatchObject({ code: "truncated" });
  expect(await load(bytes, { partial: true })).toMatchObject({ stacks: ["-"], codes: ["partial"] });
});

test.each([
  ["malformed", "never defined", profile(sample(0, 1, [recall(0, 5)]))],
  ["malformed", "time NaN", profile(sample(NaN, 1))],
  ["malformed", "impossible length", profile(time(0), i32(1, 7, -1))],
  ["malformed", "more data", profile(end(), i32(0))],
  ["malformed", 'begins with "PROF"', Buffer.from("hello")],
  ["limit", "frames", profile(sample(0, 1, [], 0x3fff_ffff))],
])("is %s: %s", async (code, reason, bytes) => {
  await expect(load(bytes, { importers: hashlinkCpu() })).rejects.toMatchObject({
    code,
    reason: expect.stringContaining(reason),
  });
});

test("text that begins with the same letters is not claimed", async () => {
  await expect(load(Buffer.from("PROFILE;main 3\n"))).rejects.toMatchObject({
    code: "unknown-format",
  });
});

test("a named mark lasts until its thread's next event", async () => {
  const mark = (at, thread, text) => [
    time(at),
    i32(thread, 7, text.length * 2),
    Buffer.from(text, "utf16le"),
  ];
  const { labels } = await load(
    profile(
      [sample(0, 1), mark(1, 1, "physics"), sample(2, 1), sample(3, 2)],
      [mark(4, 1, "描画 é"), sample(5, 1), event(6, 1, 0), sample(7, 1)],
      [mark(8, 1, "physics"), mark(9, 1, "\x01\x00"), sample(10, 1), end()],
    ),
  );
  expect(labels.map(({ mark }) => mark)).toEqual([
    undefined,
    "physics",
    undefined,
    "描画 é",
    undefined,
    undefined,
  ]);
});
