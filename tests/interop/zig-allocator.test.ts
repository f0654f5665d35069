import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const programs = join(root, "tests/interop/fixtures/zig");
const timeout = 300_000;
const LEAKED = 8 * 2 ** 20 + 5 * 2;

const source = readFileSync(join(programs, "threads.zig"), "utf8").split("\n");
const lineOf = (text: string) => source.findIndex((line) => line.includes(text)) + 1;

function build(program: string, name: string, ...flags: string[]) {
  execFileSync(tool("zig"), ["build-exe", program, "--name", name, ...flags], { cwd });
}

/** Runs a build of threads.zig, and gives the program's own count. */
function run(name: string, log: string, ...mode: string[]) {
  return JSON.parse(execFileSync(join(cwd, name), [log, ...mode], { cwd, encoding: "utf8" }));
}

function ownLines(log: string) {
  const { rows } = profpipeJson(["top", log, "--own", "--by", "line"], { cwd });
  return rows.filter(({ self }) => self !== 0).map(({ name, line, self }) => [name, line, self]);
}

const check = (log: string, max = 0) => profpipe(["check", log, "--max", `${max}`], { cwd });

beforeAll(() => {
  cpSync(programs, cwd, { recursive: true });
  // As a user finds it.
  const [path] = /\/.*profpipe\.zig$/m.exec(profpipe(["formats", "zig"]).stdout);
  copyFileSync(path, join(cwd, "profpipe.zig"));
  build("threads.zig", "debug");
}, timeout);

describe.each([["-ODebug"], ["-OReleaseSafe"], ["-OReleaseFast -lc"]])("built with %s", (flags) => {
  const log = `${flags.slice(2)}.proflog`;
  let counted;
  beforeAll(() => {
    build("threads.zig", "app", ...flags.split(" "));
    counted = run("app", log);
  }, timeout);

  it.each(["node-oldest", "node-current"])("has the program's totals and peak, on %s", (node) => {
    const json = execFileSync(tool(node), [bin, "ledger", log, "--json"], {
      cwd,
      encoding: "utf8",
    });
    const [{ totals, peak }] = JSON.parse(json).sections;
    expect({ ...totals, peak }).toMatchObject(counted);
    expect(totals.remaining).toMatchObject({ bytes: LEAKED, count: 6 });
  });

  it("ranks the leaks by size, at the lines that made them", () => {
    expect(ownLines(log)).toEqual([
      ["loadTextures", lineOf("large leak"), 8 * 2 ** 20],
      ["copyName", lineOf("small leak"), 10],
    ]);
  });

  it("has whole stacks, without start-up code, allocators or serial numbers", () => {
    expect(profpipe(["convert", log, "--to", "folded"], { cwd })).toMatchObject({
      stdout: "main;copyName 10\nloadTextures;initCapacity;ensureTotalCapacityPrecise 8388608\n",
      stderr: "",
    });
    expect(readFileSync(join(cwd, log), "utf8")).toContain('"dupe" "std/mem/Allocator.zig"');
  });

  it("labels threads in the order of their first allocation", () => {
    const { rows } = profpipeJson(["top", log, "--by", "thread"], { cwd });
    expect(rows.slice(0, 2).map(({ name, self }) => [name, self])).toEqual([
      ["2", 8 * 2 ** 20],
      ["1", 10],
    ]);
  });
});

it("counts a run without leaks as 0, and a leak as growth", { timeout }, () => {
  run("debug", "tidy.proflog", "tidy");
  run("debug", "leaky.proflog");
  expect([check("tidy.proflog").status, check("leaky.proflog").status]).toEqual([0, 1]);
  const { rows } = profpipeJson(["diff", "tidy.proflog", "leaky.proflog", "--own"], { cwd });
  expect(rows[0].name).toBe("loadTextures");
});

it("keeps a block whose address another thread has just given back", { timeout }, () => {
  build("reuse.zig", "reuse");
  execFileSync(join(cwd, "reuse"), { cwd });
  expect(ownLines("reuse.proflog")).toEqual([["take", expect.any(Number), 14]]);
});

it("leaves a partial log when the program exits without deinit", { timeout }, () => {
  execFileSync(join(cwd, "debug"), ["exit.proflog", "exit"], { cwd });
  expect(check("exit.proflog", LEAKED).status).toBe(2);
  expect(profpipeJson(["top", "exit.proflog", "--partial"], { cwd }).total).toBe(LEAKED);
});

it.each([
  ["-fstrip", "", "have no stacks. Build with debug info"],
  ["-fPIE", "", "have no stacks. Build with LLVM"],
  ["-fomit-frame-pointer", "", "stacks stop short of main"],
  ["-ODebug", "deep", "1 of "],
])("says what is missing with %s %s, and keeps the totals", { timeout }, (flag, mode, message) => {
  build("threads.zig", "lacking", flag);
  run("lacking", "lacking.proflog", mode);
  const { stdout, stderr } = profpipe(["top", "lacking.proflog", "--json"], { cwd });
  expect(stderr).toContain(message);
  expect(JSON.parse(stdout).total).toBe(LEAKED);
  expect(check("lacking.proflog", LEAKED).status).toBe(2);
});

it("lets the program finish when the log cannot be written", { timeout }, () => {
  const shell = (script: string) => spawnSync("sh", ["-c", script], { cwd, encoding: "utf8" });
  expect(shell("./debug no/such/folder.proflog")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("cannot write no/such/folder.proflog"),
  });
  expect(shell("trap '' XFSZ; ulimit -f 64; ./debug full.proflog")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("the log stops early"),
  });
  expect(profpipe(["top", "full.proflog"], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("writing it failed: FileTooBig"),
  });
});

// Only Zig 0.15 is at hand, so the file gets a `builtin` with another version, and an empty `std`.
it.each([
  ["0.16.0-dev.1+abc", "too new"],
  ["0.17.0", "too new"],
  ["1.15.0", "too new"],
  ["0.14.1", "too old"],
])("says only that Zig %s is %s", { timeout }, (version, verdict) => {
  const other = join(cwd, version);
  mkdirSync(other);
  const allocator = readFileSync(join(cwd, "profpipe.zig"), "utf8");
  const files = {
    "threads.zig": source.join("\n"),
    "profpipe.zig": allocator.replace(/@import\("(std|builtin)"\)/g, '@import("other-$1.zig")'),
    "other-std.zig": "",
    "other-builtin.zig": `pub const zig_version_string = "${version}";
      pub const zig_version = @import("std").SemanticVersion.parse(zig_version_string) catch unreachable;`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(other, name), text);
  const args = ["build-exe", "threads.zig", "-fno-emit-bin"];
  const { stderr } = spawnSync(tool("zig"), args, { cwd: other, encoding: "utf8" });
  expect(stderr.match(/(?<=: error: ).*/g)).toEqual([
    `Zig ${version} is ${verdict} for profpipe.zig, which needs Zig 0.15`,
  ]);
});

describe("a program with a peak, churn and an arena", () => {
  let counted;
  const json = (...args) => profpipeJson([...args, "app.proflog"], { cwd });
  beforeAll(() => {
    build("arena.zig", "arena");
    const { stderr } = spawnSync(join(cwd, "arena"), { cwd, encoding: "utf8" });
    counted = Number(/peak=(\d+)/.exec(stderr)[1]);
  }, timeout);

  it("has rows at the peak that add up to a counting allocator's", () => {
    const rows = json("top", "--at", "peak", "--own").rows.filter(({ self }) => self > 0);
    expect(rows.map(({ name }) => name)).toEqual(["parseOnce", "makeJson"]);
    expect(rows.reduce((sum, { self }) => sum + self, 0)).toBe(counted);
    expect(json("timeline").worst).toBe(counted);
  });

  it("says that one buffer would do for the churn", () => {
    const [{ related }] = json("ledger", "--own").sections;
    expect(related[0].rows[0]).toMatchObject({
      name: "churn",
      shortLived: { count: 2000 },
      mostAlive: 32 * 1024,
    });
  });
});
