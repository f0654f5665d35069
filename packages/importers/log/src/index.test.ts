import { framesOf, read, type ReadOptions, runtimeOf, totalsOf } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { readFileSync } from "node:fs";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { logImporter } from "./index.js";

// These files stay as they are for as long as version 1 is read.
const [CPU, SAMPLED, EXACT] = ["cpu", "sampled", "exact"].map((kind) =>
  readFileSync(new URL(`../fixtures/v1-${kind}.proflog`, import.meta.url), "utf8"),
);

const reading = (text: string, options?: ReadOptions) =>
  read(new TextEncoder().encode(text), logImporter(), options);
const eventsOf = (text: string, options?: ReadOptions) =>
  lastValueFrom(reading(text, options).pipe(toArray()));

test("a cpu log has samples with their times and labels", async () => {
  const events = await eventsOf(CPU);
  expect(events.map((it) => [it.stack?.frame.line, it.timestamp, it.values, it.labels])).toEqual([
    [7, 0, [1_000_000, 1], { thread: 1 }],
    [7, 1_000_000, [1_100_000, 1], { thread: 1 }],
    [0, 2_100_000, [900_000, 1], { thread: 1 }],
    [7, 3_000_000, [2_000_000, 1], { thread: 1, state: "gc" }],
    [13, 5_000_000, [1_000_000, 1], { thread: 1 }],
    [undefined, 6_000_000, [500_000, 1], {}],
  ]);
  expect(events[4].stack.frame).toMatchObject({
    func: { name: 'größe "x"', file: "ui\\hud.luau", line: 12 },
    inlined: true,
  });
  expect(events[0].origin).toMatchObject({
    defaultMetric: "time",
    ordered: true,
    period: { value: 1_000_000, unit: "nanoseconds" },
  });
});

test("a sampled log is an estimate, and is not scaled again", async () => {
  expect(await weightsOf(reading(SAMPLED))).toEqual({ "main;spawn": 12_288, "main;rep": 100_000 });
  const [{ origin }] = await eventsOf(SAMPLED);
  expect(origin).toMatchObject({ estimated: true, period: { value: 4096, unit: "bytes" } });
  expect(origin.conclusive).toBeUndefined();
});

test("a log of version 2 has totals, and may have some that are not known here", async () => {
  // This file stays as it is for as long as version 2 is read.
  const events = read(new URL("../fixtures/v2-sampled.proflog", import.meta.url), logImporter());
  expect(await weightsOf(events)).toEqual({ "main;spawn": 12_288 });
  expect(totalsOf(events.captures[0])).toEqual({ allocated: 13_000, allocations: 200, frames: 9 });
});

test("a sample for every byte is no estimate", async () => {
  const [{ origin }] = await eventsOf(SAMPLED.replace("sampled 4096", "sampled 1"));
  expect(origin).toMatchObject({ estimated: undefined, period: undefined, conclusive: true });
});

test("an exact log weighs what is live", async () => {
  expect(await weightsOf(reading(EXACT))).toEqual({
    "callMain;main;load": 30,
    "callMain;main;append": 256,
  });
});

test("the label type is the type of an allocation", async () => {
  const events = await eventsOf(SAMPLED.replace("category", "type"));
  expect(events.map(({ type }) => type)).toEqual([undefined, undefined, "ui"]);
});

test("flags tell internal frames and a library's from the user's", async () => {
  const [, { stack, origin }] = await eventsOf(EXACT);
  const { isLibrary } = runtimeOf(origin);
  expect(framesOf(stack).map((it) => [it.internal, isLibrary(it.func.file, it)])).toEqual([
    [true, true],
    [false, false],
    [false, true],
  ]);
});

test("what the recorder missed makes the capture incomplete", async () => {
  const events = reading('profpipe-log 1 exact\nw "no stacks"\nend 3\n');
  await events.forEach(() => {});
  expect(events.captures[0].warnings).toMatchObject([{ message: "no stacks", incomplete: true }]);
});

test("a partial result leaves out a line that was cut within a number", async () => {
  const cut = SAMPLED.slice(0, SAMPLED.indexOf("8192 128") + 7);
  await expect(eventsOf(cut)).rejects.toMatchObject({ code: "truncated" });
  expect((await eventsOf(cut, { partial: true })).map(({ count }) => count)).toEqual([64]);
});

test.each([
  ["log 1", "log 3", 1, "has version 3, and only those up to 2 can be read. Upgrade"],
  ["sampled 4096", "sampled", 1, '"sampled BYTES" or "exact"'],
  ['"main" ', "main ", 2, 'expected f DEFLINE LINE FLAGS "name" "file"'],
  ['"main"', '"ma\\in"', 2, "a string in JSON's notation"],
  ["f 1 20 0", "f 1 20 8", 2, "8 is not a frame's flags"],
  ["n 0 1", "n 0 0", 3, "frame 0 has not been defined"],
  ["n 0 1", "n 1 1", 3, "stack 1 has not been defined"],
  ["a 2 0 4096", "a 2 1 4096", 6, "set of labels 1 has not been defined"],
  ["4096 64", "4096 6.4", 6, 'four whole numbers after "a"'],
  ["a 2 0 4096", "d 2 0 4096", 6, "begins with f, n, l, a, k, m, t, w or end"],
  ["a 2 0 4096 64", "t frames many", 6, "expected t NAME NUMBER"],
  ['"ui"', "null", 10, "a JSON object of strings and numbers"],
  ["a 2 0 4096 64\n", "", 11, "should have 12 lines, but has 11"],
])("refuses %j as %j", async (sound, damaged, line, message) => {
  await expect(eventsOf(SAMPLED.replace(sound, damaged))).rejects.toMatchObject({
    code: "malformed",
    position: { line },
    message: expect.stringContaining(message),
  });
});
