import { stableName } from "@profpipe/core";
import { samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { diff, diffTable } from "./index.js";

/** The rows whose self weight changed, as `name:line before>after`. */
async function changes(before: string, after: string, options = {}) {
  const { rows } = diffTable(
    await lastValueFrom(samples(after).pipe(diff(samples(before), options))),
  );
  return rows
    .filter(({ delta }) => delta !== 0)
    .map(({ name, line, before: old, after: now }) => `${name}:${line} ${old}>${now}`)
    .sort();
}

describe("nothing changes when", () => {
  it.each([
    ["a comment moves a function", "f@a#1:2;g@a#5:6 3", "f@a#3:4;g@a#7:8 3"],
    [
      "a comment moves namesakes onto each other's lines",
      "@a#1 1\n@a#2 2\n@a#3 4",
      "@a#2 1\n@a#3 2\n@a#4 4",
    ],
    ["namesakes are met in another order", "f@a#1 1\nf@a#9 2", "f@a#19 2\nf@a#11 1"],
    ["Julia renumbers closures", "#9#10@a:1 1\n#11#12@a:5 2", "#11#12@a:2 1\n#13#14@a:6 2"],
    [
      "HashLink renumbers lambdas",
      "W.~step.0@a:1 1\nW.~step.1@a:5 2",
      "W.~step.1@a:1 1\nW.~step.2@a:5 2",
    ],
    ["only their numbers give the order", "fun$9@a 1\nfun$10@a 2", "fun$99@a 1\nfun$100@a 2"],
  ])("%s", async (_, before, after) => {
    expect(await changes(before, after)).toEqual([]);
  });
});

describe("among namesakes", () => {
  it.each([
    [
      "one inserted between others is new",
      "@a#10 1\n@a#20 2",
      "@a#10 1\n@a#20 7\n@a#30 2",
      [":20 0>7"],
    ],
    ["one added at the top is new", "@a#10 1\n@a#11 2", "@a#10 7\n@a#11 1\n@a#12 2", [":10 0>7"]],
    [
      "one added at the end is new",
      "@a#10 50\n@a#20 60",
      "@a#10 52\n@a#20 63\n@a#30 61",
      [":10 50>52", ":20 60>63", ":30 0>61"],
    ],
    [
      "a removed one is gone, though another has its line",
      "@a#10 1\n@a#20 2",
      "@a#10 2",
      ["(anonymous) (old):10 1>0"],
    ],
    [
      "callers tell which is new when the weights all differ",
      "f@a#1;@a#2 10\ng@a#8;@a#9 20",
      "f@a#1;@a#2 11\nh@a#5;@a#9 20\ng@a#12;@a#13 25",
      [":13 20>25", ":2 10>11", ":9 0>20"],
    ],
    [
      "callers tell when one came and another went",
      "f@b;@a#1 10\ng@b;@a#2 20",
      "h@b;@a#1 10\nf@b;@a#3 10",
      [":1 0>10", ":2 20>0"],
    ],
    [
      "those of an unchanged file keep their lines, though each run missed one",
      "top@a#1 1\n@a#10 5\n@a#20 6\n@a#30 7\nend@a#99 1",
      "top@a#1 1\n@a#20 5\n@a#30 6\n@a#40 7\nend@a#99 1",
      [":10 5>0", ":20 6>5", ":30 7>6", ":40 0>7"],
    ],
  ])("%s", async (_, before, after, expected) => {
    expect(await changes(before, after)).toEqual(expected);
  });

  it("thousands are paired by their places", async () => {
    const run = (lines: number[]) => lines.map((line) => `@a#${line} ${line}`).join("\n");
    const even = Array.from({ length: 2000 }, (_, i) => 2 * i + 2);
    expect(await changes(run(even), run([...even, 777]))).toEqual([":777 0>777"]);
  });

  it("any one inserted anywhere is the only change", async () => {
    const weights = fc.uniqueArray(fc.integer({ min: 1, max: 999 }), {
      minLength: 2,
      maxLength: 12,
    });
    const run = (all: number[], top: number) =>
      all.map((weight, i) => `@a#${top + i} ${weight}`).join("\n");
    const property = fc.asyncProperty(weights, fc.nat(), fc.nat(3), async (all, pick, comments) => {
      const at = pick % all.length;
      expect(await changes(run(all.toSpliced(at, 1), 1), run(all, 1 + comments))).toEqual([
        `:${1 + comments + at} 0>${all[at]}`,
      ]);
    });
    await fc.assert(property, { seed: 6 });
  });
});

it("keeps one name in two files apart", async () => {
  expect(await changes("f@a 1\nf@b 2", "f@a 2\nf@b 1")).toEqual(["f:0 1>2", "f:0 2>1"]);
});

it("goes by line when asked, and lets the lines move with a known definition", async () => {
  const by = "line";
  expect(await changes("f@a#1:2 1\nf@a#1:3 2", "f@a#11:12 2\nf@a#11:13 1", { by })).toEqual([
    "f:12 1>2",
    "f:13 2>1",
  ]);
  expect(await changes("f@a:2 1", "f@a:3 1", { by })).toEqual(["f:2 1>0", "f:3 0>1"]);
});

it("matches the types of renumbered closures", async () => {
  expect(await changes('f 1 type=var"#1#2"', 'f 1 type=var"#3#4"', { by: "type" })).toEqual([]);
});

it.each([
  ["#tasks##4", "#tasks##N"],
  ["game.$World.~__constructor__.10", "game.$World.~__constructor__.N"],
  ["main.serve.func1.2", "main.serve.funcN.N"],
  ["print__anon_2381", "print__anon_N"],
  ["./game(update+0x4ff) [0x55e1f69b345b]", "./game(update+0x4ff) [N]"],
  ["sha256", "sha256"],
  ["Worker #2", "Worker #2"],
  ["stage.1", "stage.1"],
])("takes %s for %s", (name, expected) => {
  expect(stableName(name)).toBe(expected);
});
