import { readFileSync } from "node:fs";
import { read } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { roblox } from "./index.js";

const fixture = (name) =>
  readFileSync(new URL(`../fixtures/${name}.json`, import.meta.url), "utf8");
const open = (text, options = {}) => read(Buffer.from(text), roblox(options));
const samplesOf = (...args) => lastValueFrom(open(...args).pipe(toArray()));

describe.each([1, 2])("a Script Profiler export of version %d", (version) => {
  const text = fixture(`script-profile-${version}`);

  it("gives each call what its callees leave of its total", async () => {
    expect(await weightsOf(open(text))).toEqual({
      "Heartbeat;Combat;step": 300_000,
      "Heartbeat;Combat;step;Workspace.Raycast": 500_000,
      "Heartbeat;Combat;step;GC": 100_000,
      Stepped: 10_000,
      "Stepped;": 40_000,
    });
  });

  it("has sources and lines, and tells the collector apart", async () => {
    const samples = await samplesOf(text);
    const rows = samples.map(
      ({
        stack: {
          frame: { func },
        },
        labels,
      }) => `${func.name}|${func.file}|${func.line}|${labels.state}`,
    );
    expect(rows).toEqual(
      expect.arrayContaining([
        "step|ServerScriptService.Combat|12|running",
        "|Workspace.Door, left.Script|1|running",
        "GC||0|gc",
      ]),
    );
  });

  it("warns when callees outlast their caller", async () => {
    const reading = open(text.replace(":500", ":5000"));
    expect((await weightsOf(reading))["Heartbeat;Combat;step"]).toBe(-4_200_000);
    expect(reading.captures[0].warnings).toMatchObject([{ code: "inconsistent" }]);
  });
});

it.each([
  ['"Version":2', '"Version":3', '"Version" 3'],
  ['"NodeIds":[4,5]', '"NodeIds":[4,1]', "node 1 has two callers"],
  ['"NodeIds":[4,5]', '"NodeIds":[4,50]', "there is no node 50"],
  ['"NodeIds":[4,5]', '"NodeIds":[4]', "as many"],
  ['"FunctionIds":[5]', '"FunctionIds":[0]', "there is no function 0"],
  ['{"TotalDuration":40}', "{}", '"TotalDuration" is missing'],
])("refuses an export in which %s is %s", (from, to, words) =>
  expect(samplesOf(fixture("script-profile-2").replace(from, to))).rejects.toThrow(words),
);

describe("a heap report", () => {
  const text = fixture("heap-report");
  const module = "registry;Module @ReplicatedStorage.Inventory";

  it.each([text, JSON.stringify(JSON.parse(text).Report)])(
    "keeps every size and total of its tree",
    async (each) => {
      expect(await weightsOf(open(each))).toEqual({
        registry: 1000,
        [module]: 500,
        [`${module};items`]: 6000,
        [`${module};onAdded`]: 1500,
        [`${module};onAdded;(not listed)`]: 500,
        "registry;_LOADED": 500,
      });
    },
  );

  it.each([
    ["type", "TagBreakdown"],
    ["category", "MemcatBreakdown"],
    ["userdata", "UserdataBreakdown"],
  ])("gives its table by %s", async (breakdown, key) => {
    const samples = await samplesOf(text, { breakdown });
    const rows = samples.map(({ labels, values: [Size, Count] }) => ({
      Name: labels[breakdown],
      Size,
      Count,
    }));
    expect(rows).toEqual(JSON.parse(text).Report[key]);
  });

  it("of a newer version is refused", () =>
    expect(samplesOf(text.replace('"Version":1', '"Version":2'))).rejects.toThrow('"Version" 2'));
});
