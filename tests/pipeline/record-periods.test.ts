// `record --every --store` keeps a program under watch.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, it, onTestFinished } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";

const scratch = scratchFolder();
/** It works until its standard input ends, or for so many milliseconds. */
const APP = `
  const kept = [];
  function work() { const end = Date.now() + 5; while (Date.now() < end) kept[0] = new Array(100).fill(0); }
  const timer = setInterval(work, 10);
  const stop = () => clearInterval(timer);
  if (process.argv[2]) setTimeout(stop, Number(process.argv[2]));
  else process.stdin.on("end", stop).resume();`;
const EVERY = ["record", "--every", "500ms", "--label", "service=api", "--store"];
const unsentIn = (cwd: string) =>
  readdirSync(cwd).filter((name) => name.startsWith("profpipe-unsent"));

it("gives a capture for each period, and together they have all of the time", () => {
  const cwd = folderWith(scratch, { "app.cjs": APP });
  const { status, stderr } = profpipe([...EVERY, "builds", "--", "node", "app.cjs", "3000"], {
    cwd,
  });
  expect(status, stderr).toBe(0);
  const { rows } = profpipeJson(["store", "list", "builds"], { cwd });
  expect(rows.length).toBeGreaterThan(2);
  expect(rows.map(({ labels }) => labels.service)).toEqual(rows.map(() => "api"));
  expect(stderr).toContain(`Added ${rows.length} captures`);
  const { total, captures } = profpipeJson(["top", "store:builds?service=api"], { cwd });
  expect(total).toBeGreaterThan(3e9);
  // Periods do not overlap either.
  expect(total).toBeLessThan(captures[0].counters.elapsed_ns * 1.25);
  expect(readdirSync(cwd).sort()).toEqual(["app.cjs", "builds"]);
});

it("keeps allocations too", () => {
  const cwd = folderWith(scratch, { "app.cjs": APP });
  const { status, stderr } = profpipe(
    [...EVERY, "builds", "--allocations", "--", "node", "app.cjs", "1500"],
    { cwd },
  );
  expect(status, stderr).toBe(0);
  expect(profpipeJson(["top", "store:builds", "--own"], { cwd }).rows[0].name).toBe("work");
});

it("keeps a running process under watch, and lets it go on", async () => {
  const cwd = folderWith(scratch, { "app.cjs": `${APP} console.log("up");` });
  const app = spawn(process.execPath, ["--inspect-port=0", "app.cjs"], { cwd });
  onTestFinished(() => void app.kill());
  await once(app.stdout, "data");
  const flags = ["builds", "--pid", String(app.pid), "--duration", "2s"];
  const { status, stderr } = profpipe([...EVERY, ...flags], { cwd });
  expect(status, stderr).toBe(0);
  expect(profpipeJson(["store", "list", "builds"], { cwd }).rows.length).toBeGreaterThan(1);
  const { rows } = profpipeJson(["top", "store:builds", "--busy", "--own"], { cwd });
  expect(rows[0].name).toBe("work");
  app.stdin.end();
  expect(await once(app, "exit")).toEqual([0, null]);
});

it("holds captures back while the store is down, and sends them when it is back", async () => {
  const cwd = folderWith(scratch, { "app.cjs": APP, down: "a file, where a folder should be" });
  const child = spawn(process.execPath, [bin, ...EVERY, "down/builds", "--", "node", "app.cjs"], {
    cwd,
  });
  onTestFinished(() => void child.kill());
  const ended = once(child, "exit");
  let last = "";
  for await (last of createInterface(child.stderr)) {
    if (last.includes("captures wait in")) rmSync(join(cwd, "down"));
    if (last.includes("is back")) child.stdin.end();
  }
  expect(await ended).toEqual([0, null]);
  const { rows } = profpipeJson(["store", "list", "down/builds"], { cwd });
  expect(last).toContain(`Added ${rows.length} captures`);
  expect(rows[0].name).toMatch(/period-1$/);
  expect(unsentIn(cwd)).toEqual([]);
});

it("fails if the store stays down, with the command that sends what it kept", () => {
  const cwd = folderWith(scratch, { "app.cjs": APP });
  writeFileSync(join(cwd, "down"), "");
  const { status, stderr } = profpipe([...EVERY, "down/builds", "--", "node", "app.cjs", "1200"], {
    cwd,
  });
  expect(status, stderr).toBe(2);
  rmSync(join(cwd, "down"));
  const [, count, command] = /lacks (\d+ captures?).*\n +profpipe (.*)/.exec(stderr);
  expect(profpipe(command.split(" "), { cwd }).stderr).toContain(`Added ${count}`);
});

it.each([
  [["--label", "a=b"], "--label needs --store"],
  [["--store", "builds", "--label", "since=1"], 'cannot be called "since"'],
  [["--store", "builds", "--heap"], "cannot be used with"],
  [["--waits", "--allocations"], "cannot be used with"],
])("refuses %j before the program starts", (flags, message) => {
  const cwd = folderWith(scratch);
  const { status, stdout, stderr } = profpipe(["record", ...flags, "--", "node", "-p", "1"], {
    cwd,
  });
  expect([status, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
});
