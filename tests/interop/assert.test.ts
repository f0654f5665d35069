// The assertion, on the programs of the leak table and in each test runner.
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { ITEM } from "../support/heaps.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";
import { LEAKS, SOUND } from "./leak-shapes.js";

const scratch = scratchFolder();
/** More show whether a verdict holds from run to run. */
const repeats = Number(process.env.PROFPIPE_TRIALS ?? 1) - 1;

function project(files: Record<string, string>) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

/** The leaks that the assertion throws for a program, or null if it passes. */
async function leaksOf(node: string, code: string) {
  const name = /^\s*(import|export) /m.test(code) ? "app.mjs" : "app.cjs";
  const cwd = project({
    [name]: `${ITEM}${code}
    import("@profpipe/assert")
      .then(({ assertNoLeak }) => assertNoLeak(step))
      .then(() => null, (error) => error.leaks ?? error.stack)
      .then((leaks) => process.stdout.write(JSON.stringify(leaks), () => process.exit()));`,
  });
  const { stdout } = await promisify(execFile)(tool(node), ["--no-warnings", name], { cwd });
  return JSON.parse(stdout);
}

// The programs take turns on the two releases.
const inNode = (programs) =>
  programs
    .filter(({ only }) => only !== "page")
    .map((each, i) => ({ ...each, node: i % 2 ? "node-current" : "node-oldest" }));

/** Each container has room for all the repeats, so the heap does not grow during them. */
const INTO_SPARE_ROOM = [
  ["a Map", "new Map()", "seen.set(n, 1)"],
  ["a Set", "new Set()", "seen.add(n)"],
  ["an array", "[]", "seen.push(Item)"],
  ["an object without a prototype", "Object.create(null)", "seen[n] = 1"],
].map(([name, made, add]) => ({
  name: `what goes into the spare room of ${name}`,
  code: `const seen = ${made}; let next = 0; function step() { const n = next++; ${add}; } while (next < 140_000) step();`,
}));

describe.concurrent("the leak table", () => {
  test.for(inNode(LEAKS))(
    "$name fails on $node",
    { repeats },
    async ({ code, node, rows }, { expect }) => {
      const [{ path, gained, callbacks, parts }] = await leaksOf(node, code);
      const text = [
        path,
        gained.replace(/^[\d,]+/, "400"),
        [...callbacks, ...parts.map((part) => part.path)],
      ];
      expect(text.join(" | ")).toMatch(rows[0]);
    },
  );

  test.for(inNode(INTO_SPARE_ROOM))(
    "$name fails on $node",
    { repeats },
    async ({ code, node }, { expect }) => {
      expect(await leaksOf(node, code)).toMatchObject([
        { path: "seen", gained: expect.stringMatching(/ entries$/) },
      ]);
    },
  );

  const MOVED = {
    name: "numbers that move from list to list",
    code: `const todo = Array.from({ length: 90_000 }, (_, n) => n), done = todo.slice(); done.push(0); function step() { done.push(todo.pop()); }`,
  };
  const CACHE = {
    name: "a cache that takes 5,000 repeats to fill",
    code: `const cache = new Map(); function step(n) { cache.set(n, new Item(n)); cache.delete(n - 5000); }`,
  };
  test.for(inNode([...SOUND, CACHE, MOVED]))(
    "$name passes on $node",
    { repeats },
    async ({ code, node }, { expect }) => {
      expect(await leaksOf(node, code)).toBe(null);
    },
  );
});

const SUITE = `
const sessions = [];
function createSession(id) {
  return { id, data: new Array(100).fill(id) };
}

test("leaks", async () => {
  await assertNoLeak((id) => void sessions.push(createSession(id)));
}, TIMEOUT);

test("is sound", async () => {
  await assertNoLeak(async (id) => check(createSession(await id).id, id));
}, TIMEOUT);
`.replaceAll("TIMEOUT", "120_000");
const IMPORT = 'import { assertNoLeak } from "@profpipe/assert";';
const EXPECT = "const check = (a, b) => expect(a).toBe(b);";

test.each([
  [
    "Vitest",
    "app.test.ts",
    `${IMPORT} import { expect, test, vi } from "vitest"; ${EXPECT} vi.useFakeTimers(); type Unused = {\n}`,
    ["node_modules/vitest/vitest.mjs", "run"],
    /Tests +1 failed \| 1 passed/,
  ],
  [
    "Jest",
    "app.test.js",
    `const { assertNoLeak } = require("@profpipe/assert"); ${EXPECT}\njest.useFakeTimers();`,
    ["node_modules/jest/bin/jest.js", "--config={}", "--no-cache"],
    /Tests: +1 failed, 1 passed/,
  ],
  [
    "node:test",
    "app.test.mjs",
    `${IMPORT} import { equal as check } from "node:assert";\nimport { test } from "node:test";`,
    ["--test", "--test-reporter=tap"],
    /# pass 1\n# fail 1/,
  ],
])("in %s, only the leak fails, with its holder and line", (_, name, head, args, counts) => {
  const cwd = project({ [name]: head + SUITE, "package.json": "{}" });
  const env = { PATH: process.env.PATH };
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  const output = stripVTControlCharacters(stdout + stderr);
  expect(output).toMatch(counts);
  expect(output).toMatch(/sessions grew by .* allocated in createSession at \S*app\.test\.\w+:4\b/);
});
