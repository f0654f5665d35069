import { framesOf, read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { luau, luauCpu } from "../index.js";

/** Each sample as its nanoseconds, its state, and `name|file|line` of its frames, outermost first. */
async function load(text, { importers = luau(), ...options } = {}) {
  const reading = read(new TextEncoder().encode(text), importers, options);
  const rows = (await lastValueFrom(reading.pipe(toArray()))).map(({ values, labels, stack }) => [
    values[0],
    labels.state,
    ...framesOf(stack).map(({ func }) => `${func.name}|${func.file}|${func.line}`),
  ]);
  return { rows, codes: reading.captures[0].warnings.map(({ code }) => code) };
}

const profile = "30 GC,GC,;[C],rep,;a.luau,,1\n5 GC,work,2;a.luau,,1\n";
const rows = [
  [30_000, "gc", "|a.luau|1", "rep|[C]|0", "GC||0"],
  [5_000, "running", "|a.luau|1", "work|GC|2"],
];

test.each([
  ["as written", profile, []],
  ["with CRLF and blank lines", `\r\n${profile.replaceAll("\n", "\r\n\r\n")}`, []],
  ["without a final newline", profile.trimEnd(), []],
  ["indented", profile.replace(/^(?=\d)/gm, "    "), []],
  ["between console lines", `$ luau\n3 tests passed\n${profile}2 warnings\nbye`, ["skipped-text"]],
])("reads a profile %s, and a chunk named GC is not the collector", async (_, text, codes) => {
  expect(await load(text)).toEqual({ rows, codes });
});

test.each([
  "",
  "a, b.luau",
  "Door,1,2",
  "a;b.luau",
  "first\nsecond\nthird",
  '[string "f(a,b,1;g(c,d,;"]',
])("the chunk name %j stays whole", async (file) => {
  const { rows } = await load(`1 ${file},work,3;${file},,1\n`);
  expect(rows).toEqual([[1000, "running", `|${file}|1`, `work|${file}|3`]]);
});

test("the name of a C function may have commas", async () => {
  expect((await load("1 [C],max(a, b),;a,,1\n")).rows[0][3]).toBe("max(a, b)|[C]|0");
});

test.each(["7", "7 ", "7 a.lu", "7 a.luau,f,", "7 a.luau,f,2;", "7 a.luau,f,2;a.luau,"])(
  "a profile that ends in %j is truncated, and a partial result has the rest",
  async (end) => {
    await expect(load(profile + end)).rejects.toMatchObject({
      code: "truncated",
      position: { line: 3 },
    });
    expect(await load(profile + end, { partial: true })).toEqual({ rows, codes: ["partial"] });
  },
);

test("a cut right behind a frame gets a warning, since it may be a coroutine's whole stack", async () => {
  expect((await load(`${profile}7 [C],rep,`)).codes).toEqual(["maybe-truncated"]);
});

test.each([
  ["other text between stacks", `${profile}oops\n${profile}`, 3],
  ["a stack that has lost its end", `1 a,f,2;a,\n${profile}`, 1],
  ["a stack that has lost its ticks", `x a,f,2;a,,1\n${profile}`, 1],
  ["no stack at all", "hello\n", 1],
])("%s is an error", async (_, text, line) => {
  await expect(load(text, { importers: luauCpu() })).rejects.toMatchObject({
    code: "malformed",
    position: { line },
  });
});

test("a stack past the limit is refused at its own line", async () => {
  await expect(load(profile, { limits: { stackDepth: 2 } })).rejects.toMatchObject({
    code: "limit",
    position: { line: 1 },
  });
});

test.each(["main;parse 3\n", "1 f,g,2;h 3\n", "2024 10,20,30\n"])(
  "does not claim %j",
  async (text) => {
    await expect(load(text)).rejects.toMatchObject({ code: "unknown-format" });
  },
);
