import { collectStacks, metrics, toBytes } from "@profpipe/core";
import { checkExporter, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { speedscope } from "./index.js";

async function fileOf(source, options = {}) {
  return JSON.parse(new TextDecoder().decode(await toBytes(source, speedscope(options))));
}

/** Each profile's samples as `main;parse 3`, under its name less the note in brackets. */
async function profilesOf(source, options = {}) {
  const { shared, profiles } = await fileOf(source, options);
  return Object.fromEntries(
    profiles.map(({ name, samples, weights }) => [
      name.replace(" (left to right is not time)", ""),
      samples.map((path, i) => `${path.map((f) => shared.frames[f].name).join(";")} ${weights[i]}`),
    ]),
  );
}

test("conforms", () => checkExporter(speedscope()));

test("a frame is a function, whatever line it runs", async () => {
  const file = await fileOf(samples("f@a#3:4 1\nf@a#3:5 2\nf@b 4"));
  expect(file.shared.frames).toEqual([
    { name: "f", file: "a", line: 3 },
    { name: "f", file: "b" },
  ]);
  expect(file.profiles).toMatchObject([{ samples: [[0], [1]], weights: [3, 4], endValue: 7 }]);
});

test("each metric is a profile, and the one to show comes first", async () => {
  const origin = { metrics: [metrics.count, metrics.bytes], defaultMetric: "bytes" };
  expect((await fileOf(samples("a 1 64", origin))).profiles).toMatchObject([
    { name: "bytes (left to right is not time)", unit: "bytes", weights: [64] },
    { name: "count (left to right is not time)", unit: "none", weights: [1] },
  ]);
});

test("without a timeline, stacks with one caller stand together", async () => {
  expect(await profilesOf(samples("a;x 1\nb 2\na;y 3\n- 4\nc 0"))).toEqual({
    samples: ["a;x 1", "a;y 3", "b 2", "(none) 4"],
  });
});

test("a timeline keeps its order, with a profile for each thread", async () => {
  const text = "a 1 thread=1\nz 9 thread=io\na 2 thread=1\nb 3 thread=1\na 4 thread=1";
  expect(await profilesOf(samples(text, { ordered: true }))).toEqual({
    "thread 1": ["a 3", "b 3", "a 4"],
    io: ["z 9"],
  });
});

test("weights below zero get a profile of their own", async () => {
  expect(await profilesOf(samples("make 10\ndrop -4\nboth 3\nboth -1"))).toEqual({
    samples: ["make 10", "both 2"],
    "samples below zero": ["drop 4"],
  });
});

test("a diff is what grew and what shrank", async () => {
  const after = await lastValueFrom(samples("a 5\nb 0\nc 7").pipe(collectStacks()));
  const entries = after.entries.map((entry, i) => ({ ...entry, before: [[2, 4, 7][i]] }));
  expect(await profilesOf({ ...after, entries, diff: true })).toEqual({
    grew: ["a 3"],
    shrank: ["b 4"],
  });
  const onlyShrank = await fileOf({ ...after, entries: entries.slice(1), diff: true });
  expect(onlyShrank.profiles[onlyShrank.activeProfileIndex].name).toBe("shrank");
});

test("a deep stack keeps its outer frames and its innermost one", async () => {
  const events = samples("a;b;c 1\na;b;c;d 2\na;b;c;d;e 3\na;b;c;x;y;e 4");
  expect(await profilesOf(events, { maxFrames: 4 })).toEqual({
    samples: ["a;b;c 1", "a;b;c;d 2", "a;b;(frames omitted);e 7"],
  });
});

test("the smallest of too many siblings merge, callees and all", async () => {
  const events = samples("m;a 1\nm;b;x 9\nm;c;y 2\nm;d 5");
  expect(await profilesOf(events, { maxSiblings: 3 })).toEqual({
    samples: ["m;b;x 9", "m;d 5", "m;(other) 3"],
  });
});

test("any limits are kept to, and conserve the total", async () => {
  const stack = fc.array(fc.constantFrom(..."abcde"), { minLength: 1, maxLength: 8 });
  const lines = fc.array(fc.tuple(stack, fc.nat(50)), { minLength: 1, maxLength: 40, size: "max" });
  const limit = fc.integer({ min: 3, max: 5 });
  const property = fc.asyncProperty(lines, limit, fc.boolean(), async (given, most, ordered) => {
    const text = given.map(([frames, weight]) => `${frames.join(";")} ${weight}`).join("\n");
    const limits = { maxFrames: most, maxSiblings: most - 1 };
    const [profile] = (await fileOf(samples(text, { ordered }), limits)).profiles;
    const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
    expect(sum(profile.weights)).toBe(sum(given.map(([, weight]) => weight)));

    const callees = new Map();
    for (const path of profile.samples) {
      expect(path.length).toBeLessThanOrEqual(most);
      path.forEach((frame, depth) => {
        const caller = path.slice(0, depth).join();
        callees.set(caller, (callees.get(caller) ?? new Set()).add(frame));
      });
    }
    for (const { size } of callees.values()) expect(size).toBeLessThan(most);
  });
  await fc.assert(property, { seed: 5 });
});

test("the title says what a reader must know", async () => {
  const { name } = await fileOf(samples("a 1", { source: "run.json", sampleRate: 0.1 }));
  expect(name).toBe("run.json (Sampled at a rate of 0.1; shown as recorded.)");
});

test("no events still make a profile, which speedscope needs", async () => {
  expect((await fileOf(samples(""))).profiles).toMatchObject([{ samples: [], endValue: 0 }]);
});

test("refuses a limit that leaves no room", async () => {
  await expect(fileOf(samples("a 1"), { maxFrames: 2 })).rejects.toMatchObject({ code: "usage" });
});
