import { execFileSync } from "node:child_process";
import { prefixesOf } from "@profpipe/core";
import { createEngine } from "@profpipe/engine";
import { samples } from "@profpipe/testing";
import fc from "fast-check";
import { firstValueFrom, lastValueFrom } from "rxjs";
import { quoted } from "@profpipe/core/internal";
import { expect, test } from "vitest";
import { matcherOf, patternOf } from "../search.js";
import { builtIn } from "./built-in.js";
import { commandLine } from "./command-line.js";
import { FlameTree, pathOf } from "./flame-tree.js";
import { layOut, zoomOf } from "./layout.js";
import { patternFor } from "./pattern.js";

async function treeOf(folded) {
  const source = { name: "in.folded", data: new TextEncoder().encode(folded) };
  return new FlameTree(
    await lastValueFrom(createEngine(builtIn()).run(source, { report: "tree" })),
    false,
  );
}

test("frames are laid out widest first, and a zoom fills the width", async () => {
  const tree = await treeOf("main;a 10\nmain;b;c 30\nmain;b 10\nother 50\n");
  const drawn = (zoom) =>
    layOut(tree, zoomOf(tree, zoom)).boxes.map(
      ({ figures, row, x, width }) => `${figures.name} ${row} ${x.toFixed(2)} ${width.toFixed(2)}`,
    );
  expect(drawn("").filter((box) => /^[abc] /.test(box))).toEqual([
    "b 2 0.00 0.40",
    "a 2 0.40 0.10",
    "c 3 0.00 0.30",
  ]);
  const toB = tree.step(tree.step([tree.root], "down"), "down");
  expect(drawn(pathOf(toB)).slice(2)).toEqual(["b 2 0.00 1.00", "c 3 0.00 0.75"]);
});

test("frames too thin to draw are merged with all their weight, and can be opened", async () => {
  const thin = Array.from({ length: 150 }, (_, i) => `f${i}x 1\n`).join("");
  const tree = await treeOf(`wide 9850\n${thin}`);
  const merged = layOut(tree, zoomOf(tree, "")).boxes.at(-1);
  expect(merged.figures).toEqual({ name: "150 more frames", total: 150 });
  expect(layOut(tree, zoomOf(tree, merged.key)).boxes).toHaveLength(151);
});

test("the pattern for a function picks it, and none of its namesakes", async () => {
  const { stack } = await firstValueFrom(samples("start 1"));
  const { table } = stack.frame;
  const funcs = [
    { name: "run", file: "a/x.js", line: 1, column: 1 },
    { name: "run", file: "b/x.js", line: 1, column: 1 },
    { name: "run", file: "b/x.js", line: 12, column: 1 },
    { name: "", file: "b/x.js", line: 1, column: 5 },
    { name: "", file: "b/x.js", line: 1, column: 50 },
    { name: "a.b(*)[$]", file: "", line: 0, column: 0 },
  ];
  for (const func of funcs) table.stack([table.frame({ func })]);
  for (const func of funcs) {
    const pattern = patternFor(func, prefixesOf(table).frames);
    expect(funcs.filter(matcherOf({ text: pattern, namesOnly: true }))).toEqual([func]);
  }
});

test.each([
  ["check|bind", "check|bind"],
  ["/^check/i", "(?i)^check"],
  ["/a|b/", "a|b"],
  ["/src/", "/src/"],
])("the search %s is the pattern %s", (typed, pattern) => {
  expect(patternOf(typed, false)).toBe(pattern);
});

test("a shell reads a quoted word as it was", () => {
  const characters = fc.constantFrom(..."a '\"\\$`!*\n\t\x1bé\u202e😀");
  const words = fc.sample(fc.string({ unit: characters, maxLength: 8 }), { seed: 1, numRuns: 300 });
  const script = `printf '%s\\0' ${words.map(quoted).join(" ")}`;
  expect(
    String(execFileSync("bash", ["-c", script]))
      .split("\0")
      .slice(0, -1),
  ).toEqual(words);
});

test("a command has the flags that a page was made with, unless they do not add up", () => {
  const options = createEngine(builtIn()).optionsOf("top");
  const lineOf = (query, applied) =>
    commandLine(["-a b.out"], { report: "top", ...query }, applied, options);
  expect(lineOf({ hide: ["^x$"], busy: false }, { hide: ["y"], own: true })).toBe(
    "profpipe top './-a b.out' --hide y --own --hide '^x$'",
  );
  // A command would take own code first.
  expect(lineOf({ own: true }, { hide: ["y"] })).toBeUndefined();
  expect(lineOf({ focus: ["x"] }, { focus: ["y"] })).toBeUndefined();
  expect(lineOf({ focus: ["x"] }, { hide: ["y"] })).toBeUndefined();
  expect(lineOf({ focus: ["x"] }, { ignore: ["y"] })).toContain("--ignore y --focus x");
});
