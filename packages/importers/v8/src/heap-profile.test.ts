import { readFileSync } from "node:fs";
import { read, type ReadOptions } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { firstValueFrom, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { v8 } from "./index.js";

const node = (functionName, selfSize, ...children) => ({
  callFrame: { functionName },
  selfSize,
  children,
});
const head = node(
  "(root)",
  8,
  node("main", 0, node("load", 100), node("draw", 20)),
  node("tick", 3),
);
const text = JSON.stringify({ head, samples: [{ size: 1, nodeId: 1, ordinal: 1 }] });
const open = (json: string, options?: ReadOptions) => read(Buffer.from(json), v8(), options);

describe("a heap profile", () => {
  it("has the sampling interval that its recording states, or else that of its smallest sample", async () => {
    const periodOf = async (more) =>
      (await firstValueFrom(open(JSON.stringify({ head, ...more })))).origin.period?.value;
    const profpipe = { version: 1, threads: [{ labels: {}, length: 2 }], sampleBytes: 2048 };
    expect(await periodOf({ samples: [], profpipe })).toBe(2048);
    expect(await periodOf({ samples: [{ size: 3091280 }, { size: 524304 }] })).toBe(524304);
    expect(await periodOf({ samples: [] })).toBeUndefined();
  });

  it("gives the sizes of its tree, not of its samples, as an estimate", async () => {
    expect(await weightsOf(open(text))).toEqual({
      "-": 8,
      "main;load": 100,
      "main;draw": 20,
      tick: 3,
    });
    expect(await firstValueFrom(open(text))).toMatchObject({
      kind: "allocation",
      origin: { estimated: true },
    });
  });

  it("may be deeper than the call stack", async () => {
    const opening = '{"callFrame":{"functionName":"f"},"selfSize":0,"children":[';
    const deep = `{"head":${opening.repeat(20_000)}${JSON.stringify(node("g", 1))}${"]}".repeat(20_000)}}`;
    expect((await firstValueFrom(open(deep))).stack.depth).toBe(20_001);
  });

  it.each([
    ['"selfSize" is not a number of bytes', ":100", ":-1"],
    ['a node has no "selfSize"', '"selfSize":100', '"size":100'],
    ['a node has no "children"', '"children"', '"kids"'],
    ['a call frame has no "functionName"', '"load"', "7"],
  ])("is refused when %s", async (reason, from, to) => {
    await expect(weightsOf(open(text.replace(from, to)))).rejects.toMatchObject({
      code: "malformed",
      reason,
    });
  });

  it("is an error when cut short, and gives what it has as a partial result", async () => {
    const cut = text.slice(0, text.indexOf("draw"));
    await expect(weightsOf(open(cut))).rejects.toMatchObject({ code: "truncated" });
    expect(await weightsOf(open(cut, { partial: true }))).toEqual({ "-": 8, "main;load": 100 });
  });

  it("from Node.js adds up to its self sizes", async () => {
    const real = readFileSync(new URL("../fixtures/app.heapprofile", import.meta.url), "utf8");
    const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b);
    const sizes = [...real.matchAll(/"selfSize":(\d+)/g)].map(([, size]) => Number(size));
    expect(sum(Object.values(await weightsOf(open(real))))).toBe(sum(sizes));
  });
});

it("says when V8 had collected a script, and not for a built-in", async () => {
  const codesOf = async (scriptId) => {
    const head = {
      callFrame: { functionName: "f", scriptId, url: "", lineNumber: -1 },
      selfSize: 8,
      children: [],
    };
    const reading = read(Buffer.from(JSON.stringify({ head })), v8());
    await lastValueFrom(reading);
    return reading.captures[0].warnings.map(({ code }) => code);
  };
  expect([await codesOf("111"), await codesOf("0")]).toEqual([["collected-scripts"], []]);
});
