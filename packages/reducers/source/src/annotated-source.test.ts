import { metrics } from "@profpipe/core";
import { emit, samples } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { annotatedSource, listing } from "./index.js";

const GAME = `-- A game.
function step(n)
  local sum = 0
  for i = 1, n do
    sum = sum + plan(i)
  end
  return sum
end

function plan(n)
  if n > 1 then plan(n - 1) end
  return sort(n)
end
`;
const STACKS = `
  step@game.lua#2:5;plan@game.lua#10:11;plan@game.lua#10:11;plan@game.lua#10:12;sort@lib.lua#1:2 8
  step@game.lua#2:5;plan@game.lua#10:11 2
  step@game.lua#2:4 1`;

async function annotate(stacks, text, { isInside = true, ...options } = {}) {
  const warnings = [];
  const file = { path: "game.lua", isInside, hasMoved: true, modified: 0, read: () => text };
  const sourceRoot = {
    find: (path) => (path === "game.lua" && text !== undefined ? file : undefined),
  };
  const isOwn = ({ func }) => func.file !== "lib.lua";
  const onWarning = ({ message }) => warnings.push(message);
  const table = await lastValueFrom(
    samples(stacks).pipe(annotatedSource({ sourceRoot, isOwn, onWarning, ...options })),
  );
  return {
    table,
    warnings,
    lines: table.rows.map(
      (row) => `${row.name} ${row.line} ${row.self} ${row.total} ${row.text?.trim()}`,
    ),
  };
}

it("names a costly function that it cannot list for want of a line", async () => {
  const { table } = await annotate("step@game.lua#2:5;plan@game.lua 9\nstep@game.lua#2:4 1", GAME);
  expect(table.notes).toEqual([
    "plan in game.lua has 9 of its own, but no line, so it is not listed.",
  ]);
});

it.each([GAME, GAME.replaceAll("\n", "\r\n")])(
  "ranks by what a function and its libraries cost, and counts recursion once",
  async (text) => {
    const { lines, warnings } = await annotate(STACKS, text);
    expect(lines).toEqual([
      "plan 10 0 0 function plan(n)",
      "plan 11 2 10 if n > 1 then plan(n - 1) end",
      "plan 12 0 8 return sort(n)",
      "plan 13 0 0 end",
      "step 2 0 0 function step(n)",
      "step 3 0 0 local sum = 0",
      "step 4 1 1 for i = 1, n do",
      "step 5 0 10 sum = sum + plan(i)",
      "step 6 0 0 end",
      "step 7 0 0 return sum",
      "step 8 0 0 end",
      "sort 2 8 8 undefined",
    ]);
    expect(warnings).toEqual([]);
  },
);

it("finds where a function begins when the capture does not say", async () => {
  const { table } = await annotate("step@game.lua:7 1", GAME);
  expect(table.rows.map(({ line }) => line)).toEqual([2, 3, 4, 5, 6, 7, 8]);
});

it("lists the functions that match, and counts those beyond the limit", async () => {
  const { table } = await annotate(STACKS, GAME, { match: "step|plan", limit: 1 });
  expect([table.functions.map(({ name }) => name), table.unlisted]).toEqual([["step"], 1]);
});

it.each([
  ["is missing", undefined, {}],
  ["is outside the source root", GAME, { isInside: false }],
])("keeps the figures, and shows no text, of a file that %s", async (problem, text, options) => {
  const { lines, warnings } = await annotate("step@game.lua#2:4 1", text, options);
  expect([lines, warnings]).toEqual([
    ["step 4 1 1 undefined"],
    [expect.stringContaining(`game.lua ${problem}`)],
  ]);
});

it.each([
  ["cut short", GAME.slice(0, 40), /it has 3 lines/],
  ["moved down", "local a\n".repeat(12) + GAME, /(plan|step) is not at line/],
  ["moved onto a blank line", `\n\n${GAME}`, /line \d+ ran, but has no code/],
  ["of another program", "print(1)\n".repeat(20), /it has no (step|plan)/],
])("says that a file does not fit when it is %s", async (_, text, reason) => {
  const { warnings } = await annotate(STACKS, text);
  expect(warnings).toEqual([expect.stringMatching(/does not fit the capture/)]);
  expect(warnings[0]).toMatch(reason);
});

it("marks the costliest line, and none where the lines are unknown", async () => {
  const marked = async (stacks) =>
    listing((await annotate(stacks, GAME)).table).sections[0].rows.flatMap(({ number }) =>
      number.startsWith(">") ? number : [],
    );
  expect(await marked("step@game.lua#2:4 1\nstep@game.lua#2:5 2")).toEqual(["> 5"]);
  expect(await marked("step@game.lua#2 3")).toEqual([]);
});

it("does not mark a line beyond a function, which V8 gives it for an inlined callee", async () => {
  const text = "// Runs.\nfunction run() {\n  mix();\n}\nfunction other() {\n  never();\n}\n";
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    const func = { name: "run", file: "a.js", line: 2, column: 13 };
    for (const [line, count] of [
      [3, 1],
      [6, 9],
    ])
      capture.sample({ stack: out.stack([out.frame({ func, line })]), values: [count] });
  });
  const sourceRoot = {
    find: (path) => ({ path, isInside: true, hasMoved: true, modified: 0, read: () => text }),
  };
  const { rows, functions } = await lastValueFrom(events.pipe(annotatedSource({ sourceRoot })));
  expect(rows.map(({ line, self }) => [line, self])).toEqual([
    [2, 9],
    [3, 1],
    [4, 0],
  ]);
  expect(functions).toMatchObject([{ unplaced: 9, strayLine: 6 }]);
});

it("takes a name of any length", async () => {
  const { table } = await annotate(`${"f".repeat(200_000)}@game.lua:4 1`, GAME);
  expect(table.rows.find(({ self }) => self > 0).line).toBe(4);
});

it("refuses stacks without lines", async () => {
  await expect(annotate("main;step 1", GAME)).rejects.toThrow(/no files and lines/);
});
