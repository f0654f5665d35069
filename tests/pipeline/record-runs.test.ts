import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";

const scratch = scratchFolder();

/** A folder whose `app.cjs` notes each run by its argument, and then goes on with `program`. */
function project(program = "") {
  const cwd = mkdtempSync(join(scratch, "runs "));
  const start = `
    const fs = require("node:fs");
    fs.appendFileSync("log", process.argv[2]);
    const count = fs.readFileSync("log").length;`;
  writeFileSync(join(cwd, "app.cjs"), start + program);
  const words = (line: string) => line.replace(/\bapp\b/g, "node app.cjs").split(" ");
  return {
    cwd,
    record: (line: string, options = {}) =>
      profpipe(["record", ...words(line)], { cwd, ...options }),
    log: () => readFileSync(join(cwd, "log"), "utf8"),
    files: (name: string) => readdirSync(join(cwd, name)).sort(),
  };
}

it("warms up once, and keeps a capture of each run, which check takes as repeats", () => {
  const { cwd, record, log, files } = project(`
    console.log(JSON.stringify(fs.readFileSync(0, "utf8")));
    globalThis.kept = Array.from({ length: 1e5 }, (_, i) => ({ i }));`);
  const { status, stdout, stderr } = record(
    "--runs 3 --allocations --sample-bytes 4096 -o out -- app A",
    { input: "once" },
  );
  expect([status, stdout, log()]).toEqual([0, '""\n'.repeat(4), "AAAA"]);
  expect(stderr).toMatch(/^\nWrote 3 captures to out\n[^]*Per run/);
  expect(files("out")).toEqual([1, 2, 3].map((run) => `run-${run}.heapprofile`));
  const verdict = profpipeJson(["check", "--runs", "out", "--max", "1GiB"], { cwd });
  expect([verdict.runs, verdict.origins[0].period.value]).toEqual([3, 4096]);
});

it("lets two commands take turns, and compares them", () => {
  const { record, log, files } = project();
  const { status, stderr } = record("--runs 4 --warmup 0 -- app A --versus app B");
  expect([status, log()]).toEqual([0, "ABBAABBA"]);
  expect(stderr).toContain("Means of 4 runs before and 4 after.");
  expect(["before", "after"].map((side) => files(`profpipe-runs/${side}`).length)).toEqual([4, 4]);
});

it("stops at a run that fails, with its status, and keeps only the whole ones", () => {
  const { record, log, files } = project(`if (count === 3) process.exit(7);`);
  const { status, stderr } = record("--runs 5 -o out -- app A");
  expect([status, log(), files("out")]).toEqual([7, "AAA", ["run-1.cpuprofile"]]);
  expect(stderr).toContain("ended with status 7, so that run is not kept");
});

it("stops at a signal, even if the program then ends well", () => {
  const { record, log, files } = project(`
    if (count === 2) {
      process.on("SIGINT", () => process.exit(0));
      process.kill(process.ppid, "SIGINT");
      setInterval(() => {}, 1000);
    }`);
  const { status, stderr } = record("--runs 5 --warmup 0 -o out -- app A");
  expect([status, log(), files("out")]).toEqual([null, "AA", ["run-1.cpuprofile"]]);
  expect(stderr).toContain("SIGINT");
});

it("does not mix its runs with older files", () => {
  const { cwd, record, files } = project();
  mkdirSync(join(cwd, "profpipe-runs"));
  writeFileSync(join(cwd, "profpipe-runs/run-9.cpuprofile"), "older");
  expect(record("--runs 1 -o profpipe-runs -- app A").stderr).toContain("it has files already");
  expect(record("--runs 1 --warmup 0 -- app A").status).toBe(0);
  expect([files("profpipe-runs"), files("profpipe-runs-2")]).toEqual([
    ["run-9.cpuprofile"],
    ["run-1.cpuprofile"],
  ]);
});

it.runIf(process.platform === "linux")("shows a progress bar on a terminal", () => {
  const { cwd } = project();
  const line = `"${process.execPath}" "${bin}" record --runs 3 -- node app.cjs A`;
  const { stdout } = spawnSync("script", ["-qec", line, "/dev/null"], { cwd, encoding: "utf8" });
  expect(stdout).toMatch(/░+ +0% warming up[^]*█+░+ +75% run 3 of 3, \d+ s left/);
});

it.each([
  ["--runs 0 -- app A", "from 1"],
  ["--runs 2.5 -- app A", "whole numbers"],
  ["--runs 3 --heap -- app A", "cannot be used with"],
  ["--warmup 2 -- app A", "need --runs"],
  ["--runs 2 -- app A --versus app B", "at least 3 runs"],
  ["--runs 3 -- app A --versus", "no command"],
  ["--runs 3 --allocations -- app A --versus luau b.luau", "only CPU time"],
  ["--runs 3 -- no-such-program", "no such program"],
])("refuses %s, and leaves nothing", (line, words) => {
  const { cwd, record } = project();
  expect(record(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  expect(["log", "profpipe-runs"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});
