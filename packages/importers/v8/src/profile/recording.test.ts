import { readFileSync } from "node:fs";
import { framesOf, read, runtimeOf } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { v8 } from "../index.js";

const fixture = (kind: string) =>
  readFileSync(new URL(`../../fixtures/v1-threads.${kind}`, import.meta.url), "utf8");
const eventsOf = (text: string, options = {}) =>
  lastValueFrom(read(Buffer.from(text), v8(), options).pipe(toArray()));

it("puts the threads of a version 1 CPU recording side by side in time", async () => {
  const warnings = [];
  const samples = await eventsOf(fixture("cpuprofile"), {
    onWarning: (each) => warnings.push(each),
  });
  expect(
    samples.map(({ timestamp, values, labels, stack }) => [
      timestamp / 1e6,
      values[0] / 1e6,
      labels.process,
      labels.state,
      stackText(stack),
    ]),
  ).toEqual([
    [0, 1, "app.js", "running", "serve"],
    [1, 4, "app.js", "sleeping", "spawnSync;spawn"],
    [1.5, 2, "resize.js", "running", "__toESM;resize"],
    [3.5, 1, "resize.js", "idle", "(idle)"],
    [5, 1, "app.js", "running", "serve"],
  ]);
  expect(warnings).toMatchObject([{ code: "not-recorded" }]);

  const { isMapped, isLibrary } = runtimeOf(samples[2].origin);
  expect([isMapped("/shop/src/app.ts"), isMapped("/shop/other.js")]).toEqual([true, false]);
  expect(framesOf(samples[2].stack).map((frame) => isLibrary(frame.func.file, frame))).toEqual([
    true,
    false,
  ]);
});

it("labels the threads of a version 1 allocation recording", async () => {
  const events = await eventsOf(fixture("heapprofile"));
  expect(
    events.map(({ labels, stack, bytes }) => [labels.thread, stackText(stack), bytes]),
  ).toEqual([
    ["main", "serve", 65536],
    ["main", "parse", 32768],
    ["worker 1 (app.js)", "parse;split", 131072],
  ]);
});

it.each(["cpuprofile", "heapprofile"])(
  "refuses a %s whose threads cannot be trusted",
  async (kind) => {
    const changed = (from: string | RegExp, to: string) =>
      eventsOf(fixture(kind).replace(from, to));
    await expect(changed('"version":1', '"version":2')).rejects.toThrow("needs a newer profpipe");
    await expect(changed(/"length":\d/, '"length":9')).rejects.toThrow("the threads should have");
    await expect(changed('"pid":41', '"pid":{}')).rejects.toThrow("is damaged");
  },
);
