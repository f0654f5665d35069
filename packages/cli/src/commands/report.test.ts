import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, test } from "vitest";

const bin = process.env.PROFPIPE_BIN ?? resolve(import.meta.dirname, "../../bin/profpipe.js");
const cwd = mkdtempSync(join(tmpdir(), "profpipe-test-"));
afterAll(() => rmSync(cwd, { recursive: true, force: true }));
writeFileSync(join(cwd, "in.folded"), "main;parse 3\nmain 1\n");

const profpipe = (line: string, input?: string) =>
  spawnSync(process.execPath, [bin, ...line.split(" ")], { cwd, input, encoding: "utf8" });

test("--style is the flag that cannot go with --json", () => {
  expect(profpipe("top in.folded --json --style luau").stderr).toContain(
    "option '--style <tool>' cannot be used with option '--json'",
  );
});

test("help says what a pattern is matched against", () => {
  expect(profpipe("top --help").stdout).toContain("expression on function and file");
  expect(profpipe("why --help").stdout).toContain("expression on the frames that `tree` shows");
});

test("a diff as stacks writes nothing but the stacks", () => {
  const outcome = profpipe("diff - in.folded --normalize --to folded", "main 40\n");
  expect(outcome).toMatchObject({ status: 0, stderr: "" });
});

test("a baseline on standard input loses no byte to being recognised", () => {
  const capture = "main;parse 1\n".repeat(100_000);
  const verdict = JSON.parse(profpipe("check in.folded --baseline - --json", capture).stdout);
  expect(verdict.rows[0]).toMatchObject({ before: 100_000, value: 4 });
});
