import { fileURLToPath } from "node:url";
import { read } from "@profpipe/core";
import { checkImporter, weightsOf } from "@profpipe/testing";
import { describe, expect, test } from "vitest";
import { foldedImporter } from "./index.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const bytesOf = (text) => new TextEncoder().encode(text);

async function parse(text, { metric, partial, ...options } = {}) {
  const events = read(bytesOf(text), foldedImporter(options), { partial });
  const weights = await weightsOf(events, metric);
  const [{ origin, warnings }] = events.captures;
  return { weights, metrics: origin.metrics, warnings: warnings.map(({ message }) => message) };
}

test("conforms", () =>
  checkImporter(foldedImporter(), ["render.folded", "render-diff.folded"].map(fixture), {
    openEnded: true,
  }));

test("keeps a stack that has escape codes in a name", async () => {
  const { weights, warnings } = await parse("main;work 10\nmain;\x1b[31mred\x1b[0m 5\n");
  expect(weights).toEqual({ "main;work": 10, "main;\x1b[31mred\x1b[0m": 5 });
  expect(warnings).toEqual([]);
});

test("reads spaces, tabs, fractions, signs and comments", async () => {
  const text =
    "# by hand 1\n// too\n\n a;b c 1.5\na;b c\t2 \r\na 1e3\na;b; -4\n#f#1;g .5\n__proto__ 1";
  const { weights, warnings } = await parse(text);
  expect(Object.entries(weights)).toEqual([
    ["a;b c", 3.5],
    ["a", 1000],
    ["a;b", -4],
    ["#f#1;g", 0.5],
    ["__proto__", 1],
  ]);
  expect(warnings).toEqual([]);
});

test("weightUnit says what the weights are", async () => {
  expect(await parse("a 3", { weightUnit: "microseconds" })).toMatchObject({
    weights: { a: 3000 },
    metrics: [{ name: "time", unit: "nanoseconds" }],
  });
});

test("refuses a weight that would make sums infinite", async () => {
  await expect(parse("a 1e308\na 1e308\n")).rejects.toMatchObject({ code: "malformed" });
});

describe("two numbers at the end of a line", () => {
  test("are before and after when every stack has them", async () => {
    const text = "a 1 2\na;worker 7 3 4\n";
    expect((await parse(text)).weights).toEqual({ a: 2, "a;worker 7": 4 });
    expect((await parse(text, { metric: "before" })).weights).toEqual({ a: 1, "a;worker 7": 3 });
  });

  test("are a name and a weight when another stack has one, or when the user says so", async () => {
    expect((await parse("a;worker 1 5\na;b 2\n")).weights).toEqual({ "a;worker 1": 5, "a;b": 2 });
    expect((await parse("a;worker 1 5", { weightColumns: 1 })).weights).toEqual({
      "a;worker 1": 5,
    });
  });

  test("are a name and a weight when their caller has one weight", async () => {
    expect((await parse("a 2\na;worker 1 5\n")).weights).toEqual({ a: 2, "a;worker 1": 5 });
  });

  test("are a name and a weight when a stack of one frame has one weight", async () => {
    expect(await parse("idle 3\na;worker 1 5\n")).toMatchObject({
      weights: { idle: 3, "a;worker 1": 5 },
      warnings: [],
    });
  });

  test("are not undone by console text", async () => {
    const { weights, warnings } = await parse("exit status 1\na;b 1 2\n");
    expect(weights).toEqual({ "a;b": 2 });
    expect(warnings).toEqual([
      expect.stringContaining("`weightColumns: 1`"),
      expect.stringContaining('line 1 ("exit status 1")'),
    ]);
  });

  test("are an error if that proves wrong too late", async () => {
    await expect(parse(`${"a;b 1 2\n".repeat(1000)}a;c 3\n`)).rejects.toMatchObject({
      code: "malformed",
      position: { line: 1001 },
      hint: expect.stringContaining("`weightColumns: 1`"),
    });
  });
});

describe("lines that are not stacks", () => {
  test("are skipped and named", async () => {
    const { weights, warnings } = await parse("Samples: 500\na;b 1\na;c 12V.43\na;d 1e999\nDone");
    expect(weights).toEqual({ "a;b": 1 });
    expect(warnings).toEqual([expect.stringMatching(/line 1 .*line 3 .*line 4 .*line 5 /)]);
  });

  test("are an error when there is nothing else", async () => {
    await expect(parse("\n100 ./a.luau,f,1\n")).rejects.toMatchObject({
      code: "malformed",
      position: { line: 2 },
    });
  });

  test.each([
    "exit status 1",
    "Process finished with exit code 0",
    "$ perf record -g -- sleep 5",
    "12:00:01 served 200",
    "\tMaximum resident set size (kbytes): 5120",
    "\x1b[1;32mpassed\x1b[0m 12",
  ])("include %j, above or below the others", async (line) => {
    const { weights, warnings } = await parse(`${line}\na;b 1\n${line}\n`);
    expect(weights).toEqual({ "a;b": 1 });
    expect(warnings).toEqual([expect.stringMatching(/^skipped .*line 1 .*line 3 /)]);
  });

  test("include a phrase or a time that other text parts from the stacks", async () => {
    const { weights } = await parse("Loading level 3\nReady\na;b 1\nDone\nreal 1.20\n");
    expect(weights).toEqual({ "a;b": 1 });
  });

  test("are counted and pointed out when they may as well be a stack", async () => {
    expect(await parse("Web Content 2\na;c 1\nreal 1.5\nDone\n")).toMatchObject({
      weights: { "Web Content": 2, "a;c": 1, real: 1.5 },
      warnings: [
        expect.stringMatching(/^skipped .*line 4 /),
        expect.stringMatching(/^counted .*line 1 \("Web Content 2"\), line 3 /),
      ],
    });
  });

  test.each(["Web Content 2\na;c 1\nreal 1.5\n", "$ run 2\nidle 1\nexit code 1.5\n"])(
    "are not suspected in %j, which an exporter may have written",
    async (text) => {
      const { weights, warnings } = await parse(text);
      expect([Object.values(weights).sort(), warnings]).toEqual([[1, 1.5, 2], []]);
    },
  );

  test.each([
    ["calls something", "exit code 1\na;b 1\nexit code;c 1\n"],
    ["stands between stacks", "a;b 1\nexit code 1\na;c 1\n"],
    ["names a thread", "main thread 1\na;b 1\na;c 1\n"],
    ["is in a file without calls", "return rows 1\nlocal x 1\ny 1\n"],
  ])("do not include a phrase that %s", async (_, text) => {
    const { weights, warnings } = await parse(text);
    expect([Object.values(weights), warnings]).toEqual([[1, 1, 1], []]);
  });
});

test.each([
  ["main;a 1\nmain;b", { "main;a": 1 }],
  ["main;a 1\nma", { "main;a": 1 }],
  ["main;a 1 2\nmain;b 3", { "main;a": 2 }],
])("%j is cut short", async (text, weights) => {
  await expect(parse(text)).rejects.toMatchObject({ code: "truncated", position: { line: 2 } });
  expect((await parse(text, { partial: true })).weights).toEqual(weights);
});

test.each([
  ["stacks", "a;b 1\na 2\n", true],
  ["a single stack among console lines", "$ run\nstarting\na;b 1\ndone\n", "maybe"],
  ["stacks after a long log", `${"compiling\n".repeat(99)}a;b 1\na;c 1\na;d 1\n`, "maybe"],
  ["single frames", "table 100\nstring 50\n", "maybe"],
  ["single frames with spaces", "f (a.py:3) 7\nrows = Vector{Int}() 32\n", "maybe"],
  ["a Luau profile", "100 a.luau,f,1;a.luau,,1\n", false],
  ["a Luau profile whose chunk name has a line end", "100 a;b 2\nc,f,1;a.luau,,1\n", false],
  ["a log", "12:00:01 served 200\n12:00:02 served 404\n", false],
  ["a coloured log", "\x1b[1;32mpassed\x1b[0m 12\n", false],
  ["a long log with one line that fits", `${"compiling\n".repeat(99)}PATH a;b 1\n`, false],
  ["stacks in a CI log", "2024-05-01T12:00:01.5Z a;b 1\n", false],
  ["prose", "It was late; we left at 9\nThe road was route 66\n", false],
  ["a table", "name;count\na;1\n", false],
  ["nothing", "", false],
])("detection of %s", (_, text, verdict) => {
  expect(foldedImporter().detect({ text, bytes: bytesOf(text), complete: true })).toBe(verdict);
});
