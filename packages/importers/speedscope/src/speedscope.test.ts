import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { read } from "@profpipe/core";
import { checkImporter, stackText, weightsOf } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { speedscopeImporter } from "./index.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const [THREADS, OWN] = ["threads.speedscope.json", "profpipe-v1.speedscope.json"].map(fixture);
const open = (text, options = {}) =>
  read(new TextEncoder().encode(text), [speedscopeImporter()], options);
const eventsOf = (reading) => lastValueFrom(reading.pipe(toArray()));

const sampled = { type: "sampled", name: "p", unit: "none", samples: [[0]], weights: [1] };
const evented = (text) => ({
  type: "evented",
  unit: "none",
  events: text.split(" ").map(([type, frame, , at]) => ({ type, frame: +frame, at: +at })),
});
const file = (profiles, more = {}) =>
  JSON.stringify({ shared: { frames: [{ name: "a" }, { name: "b" }] }, profiles, ...more });

test("conforms", () => checkImporter(speedscopeImporter(), [THREADS, OWN]));

test("gives each profile's samples in order, in nanoseconds, without the gaps", async () => {
  const events = await eventsOf(read(THREADS, speedscopeImporter()));
  expect(
    events.map((e) => [e.labels.thread, e.timestamp / 1e6, stackText(e.stack), e.values[0]]),
  ).toEqual([
    ["MainThread", 0, "main;parse", 70e6],
    ["MainThread", 70, "main", 10e6],
    ["MainThread", 80, "main;parse", 20e6],
    ["io", 0, "poll", 4e6],
    ["io", 4, "poll;parse", 6e6],
    ["io", 25, "poll", 5e6],
  ]);
  expect(events[0].origin).toMatchObject({ ordered: true, defaultMetric: "time" });
  expect(events[0].stack.frame.func).toEqual({
    name: "parse",
    file: "app.py",
    line: 12,
    column: 5,
  });
});

test("members may come in any order", async () => {
  const reversed = JSON.stringify(JSON.parse(readFileSync(THREADS, "utf8")), (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
  );
  expect(await weightsOf(open(reversed))).toEqual({
    "main;parse": 90e6,
    main: 10e6,
    poll: 9e6,
    "poll;parse": 6e6,
  });
});

test("different units are never added, and the active profile's is the default", async () => {
  const bytes = { ...sampled, unit: "bytes", samples: [[1], []], weights: [64, 8] };
  const reading = open(file([sampled, bytes], { activeProfileIndex: 1 }));
  expect(await weightsOf(reading)).toEqual({ a: 0, b: 64, "-": 8 });
  expect(await weightsOf(reading, "samples")).toEqual({ a: 1, b: 0, "-": 0 });
  expect((await eventsOf(reading)).map(({ labels }) => labels.thread)).toEqual(["p", "p#2", "p#2"]);
});

test("reads what version 1 of the exporter noted, and refuses a newer one", async () => {
  const events = await eventsOf(read(OWN, speedscopeImporter()));
  expect(events[0].origin).toMatchObject({ ordered: false, defaultMetric: "time" });
  expect(events[0].stack.frame.func).toMatchObject({ name: "", file: "app.luau", line: 1 });
  const newer = readFileSync(OWN, "utf8").replace('"version":1', '"version":2');
  await expect(eventsOf(open(newer))).rejects.toThrow("a newer profpipe");
});

test.each([
  [{ ...sampled, samples: [[2]] }, 'frame 2 is used, but "shared.frames" has only 2'],
  [{ ...sampled, samples: [[-1]] }, "a frame index must be a whole number"],
  [{ ...sampled, samples: [0] }, "a sample must be a list"],
  [{ ...sampled, weights: [] }, "1 sample(s) but 0 weight(s)"],
  [{ ...sampled, weights: ["5"] }, "a weight must be a number"],
  [{ ...sampled, weights: [-1] }, "not negative"],
  [{ ...sampled, unit: "seconds", weights: [1e308] }, "too large"],
  [{ ...sampled, unit: "ticks" }, 'the "unit" of profile 1 must be one of'],
  [{ ...sampled, type: "evented" }, 'has no "events"'],
  [{ ...sampled, type: "other", startValue: 0 }, 'must have the "type"'],
  [{ ...sampled, ...evented("O0@0 C0@1") }, "mixes samples and events"],
  [{ ...evented("O0@0 C0@1"), unit: "seconds", startValue: 1e308 }, "too large"],
  [evented("O0@5 C0@4"), "time goes back from 5 to 4"],
  [evented("O0@0 O1@1 C0@2"), "frame 0 is closed at 2 while the inner frame 1 is open"],
  [evented("C0@0"), "while no frame is open"],
  [evented("O0@0"), "never closes frame 0"],
  [evented("X0@0"), 'the "type" "O" or "C"'],
])("refuses %j", async (profile, reason) => {
  await expect(eventsOf(open(file([profile])))).rejects.toMatchObject({
    code: "malformed",
    reason: expect.stringContaining(reason),
  });
});

test("a file that is cut gives what is whole, if asked", async () => {
  const text = readFileSync(THREADS, "utf8");
  const cut = text.slice(0, text.indexOf("0.01"));
  await expect(eventsOf(open(cut))).rejects.toMatchObject({ code: "truncated" });
  expect(await weightsOf(open(cut, { partial: true }))).toEqual({ "main;parse": 70e6 });
});

test("does not claim other JSON that has profiles", async () => {
  const text = '{"profiles": [{"type": "admin", "name": "a"}]}';
  await expect(eventsOf(open(text))).rejects.toMatchObject({ code: "unknown-format" });
});
