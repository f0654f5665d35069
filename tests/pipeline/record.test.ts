import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";

const scratch = scratchFolder();
const HASHLINK_PROFILE = "packages/importers/hashlink/fixtures/thread-names.hlprofile.dump";

// It counts CPU time, so that it gets its samples on a busy machine too.
const PLANTED = `
  function plantedHot(ms = 100) {
    const start = process.cpuUsage();
    let sum = 0;
    while (process.cpuUsage(start).user < ms * 1000) for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i);
    return sum;
  }
  const say = (text) => require("node:fs").writeSync(1, text + "\\n");
`;

/** A new folder that holds the program as `app.cjs`. */
function project(program: string) {
  const cwd = mkdtempSync(join(scratch, "a b-"));
  writeFileSync(join(cwd, "app.cjs"), `#!/usr/bin/env node\n${PLANTED}${program}`, { mode: 0o755 });
  return cwd;
}

const record = (cwd: string, flags: string[] = [], options = {}) =>
  profpipe(["record", ...flags, "--", process.execPath, "app.cjs"], { cwd, ...options });

const rowsOf = (cwd: string, name = "profpipe.cpuprofile") =>
  profpipeJson(["top", join(cwd, name)]).rows;
const namesIn = (cwd: string) => rowsOf(cwd).map((row) => row.name);

/** Records the program, and signals it each time that it prints `ready`. */
async function interrupt(cwd: string, signal: NodeJS.Signals, whom: "group" | "profpipe") {
  const args = [bin, "record", "--", process.execPath, "app.cjs"];
  const child = spawn(process.execPath, args, { cwd, detached: true });
  const output = { stdout: "", stderr: "" };
  child.stderr.on("data", (data) => (output.stderr += data));
  child.stdout.on("data", (data) => {
    output.stdout += data;
    if (String(data).includes("ready"))
      process.kill(whom === "group" ? -child.pid : child.pid, signal);
  });
  const [status, diedOf] = await once(child, "close");
  return { ...output, ending: diedOf ?? status };
}

describe("record", () => {
  it("finds a hot function, and leaves standard input and output to the program", () => {
    const cwd = project(
      `plantedHot(300); say(require("node:fs").readFileSync(0)); console.error("oh");`,
    );
    const { status, stdout, stderr } = record(cwd, [], { input: "hello" });
    expect([status, stdout]).toEqual([0, "hello\n"]);
    expect(stderr).toMatch(/^oh\n\nWrote profpipe\.cpuprofile\n[^]*plantedHot/);
    expect(rowsOf(cwd)[0]).toMatchObject({ name: "plantedHot", line: 3 });
    expect(rowsOf(cwd).filter(({ file }) => file?.includes("record-preload"))).toEqual([]);
    expect(readdirSync(cwd).sort()).toEqual(["app.cjs", "profpipe.cpuprofile"]);
  });

  it("finds allocations that were collected", () => {
    const cwd = project(`
      function plantedGarbage() { for (let i = 0; i < 10000; i++) globalThis.last = new Array(1000).fill(i); }
      plantedGarbage();`);
    expect(record(cwd, ["--allocations", "-o", "garbage"]).status).toBe(0);
    const [{ name, self }] = rowsOf(cwd, "garbage");
    expect(name).toBe("plantedGarbage");
    expect(self / 80e6).toBeCloseTo(1, 0);
  });

  it.each([
    ["throws", `throw new Error("planted");`, 1],
    ["rejects", `Promise.reject(new Error("planted"));`, 1],
    ["exits", `process.chdir(".."); process.exit(7);`, 7],
    ["kills itself", `process.kill(process.pid); say("still here");`, null],
  ])("keeps the capture of a program that %s", (_, ending, expected) => {
    const cwd = project(`plantedHot(); ${ending}`);
    expect(record(cwd)).toMatchObject({ status: expected, stdout: "" });
    expect(namesIn(cwd)).toContain("plantedHot");
  });

  it("adds no flag to the program, keeps its NODE_OPTIONS, and opens no port", () => {
    const cwd = project(`
      process.emitWarning("unwanted");
      say(JSON.stringify([process.execArgv, require("node:inspector").url()]));`);
    const env = { ...process.env, NODE_OPTIONS: "--no-warnings" };
    const { stdout, stderr } = record(cwd, [], { env });
    expect(JSON.parse(stdout)).toEqual([[], null]);
    expect(stderr).toMatch(/^\nWrote/);
  });

  it("says that a command started no Node.js", () => {
    const cwd = project("");
    const { status, stdout, stderr } = profpipe(["record", "--", "ls"], { cwd });
    expect([status, stdout]).toEqual([2, "app.cjs\n"]);
    expect(stderr).toMatch(/started no Node\.js[^]*ls ended with status 0 and wrote no capture/);
  });

  it.each([[[]], [["--"]]])(
    "leaves the flags after the program's name to it, with %j",
    (dashes) => {
      const cwd = project("say(process.argv.slice(2).join());");
      const theirs = ["-o", "x", "--own", "app.cjs", "--plugin", "nope", "--version"];
      const args = ["record", ...dashes, process.execPath, "app.cjs", ...theirs];
      expect(profpipe(args, { cwd })).toMatchObject({ status: 0, stdout: `${theirs.join()}\n` });
      expect(readdirSync(cwd)).toEqual(["app.cjs", "profpipe.cpuprofile"]);
    },
  );

  it("runs a script by its #! line", () => {
    const cwd = project(`plantedHot(); say(process.argv[2]);`);
    expect(profpipe(["record", "--", "./app.cjs", "--help"], { cwd }).stdout).toBe("--help\n");
    expect(namesIn(cwd)).toContain("plantedHot");
  });

  it("leaves an older capture alone when the program writes none", () => {
    const cwd = project(`process.kill(process.pid, "SIGKILL");`);
    const older = '{"nodes":[{"id":1,"callFrame":{}}]}';
    writeFileSync(join(cwd, "profpipe.cpuprofile"), older);
    expect(record(cwd).stderr).toMatch(/an earlier run[^]*died of SIGKILL and wrote no capture/);
    expect(readFileSync(join(cwd, "profpipe.cpuprofile"), "utf8")).toBe(older);
  });

  it.each([
    ["-o missing/out -- node app.cjs", "cannot write: no such file or directory"],
    ["-o app.cjs -- node app.cjs", "would replace a file of the command"],
    ["-o out.html -- node app.cjs", "profpipe convert"],
    ["--sample-rate 0.5 -- node app.cjs", "Use --sample-bytes"],
    ["--frequency 0 -- node app.cjs", "Expected a number from 1"],
    ["--heap --waits -- node app.cjs", "cannot"],
    ["--every 10 -- node app.cjs", "Expected a time such as"],
    ["--heap --every 0s -- node app.cjs", "--every must be"],
    ["--duration 1s -- node app.cjs", "--duration needs --pid"],
    ["--pid 1 --timeout 1s", "use --duration"],
    ["--timeout 0s -- node app.cjs", "--timeout must be"],
    ["--pid 1 -- node app.cjs", "either a command or --pid"],
    ["--allocations -- luau app.luau", "profpipe.h"],
    ["--heap -- hl app.hl", "Profpipe.hx"],
    ["--heap -o app.cjs -- node app.cjs", "cannot write"],
    ["-- missing/node app.cjs", "there is no such program"],
  ])("refuses `%s` before anything runs", (line, message) => {
    const cwd = project(`say("ran");`);
    const { status, stdout, stderr } = profpipe(["record", ...line.split(" ")], { cwd });
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toContain(message);
    expect(existsSync(join(cwd, "profpipe.cpuprofile"))).toBe(false);
  });
});

describe.each([
  ["luau", "profile.out", "profpipe.luau.out", "--profile=250", "examples/captures/profile.out"],
  ["hl", "hlprofile.dump", "profpipe.hl.dump", "--profile 250", HASHLINK_PROFILE],
])("record -- %s", (name, fixed, output, flags, capture) => {
  /** A stand-in for the runtime, which writes a real capture of it where the runtime would. */
  function run(script: string) {
    const cwd = project("");
    writeFileSync(join(cwd, name), `#!/bin/sh\necho "$@"\n${script}`, { mode: 0o755 });
    writeFileSync(join(cwd, fixed), "the user's");
    const env = { ...process.env, CAPTURE: join(root, capture) };
    const result = profpipe(["record", "--frequency", "250", `./${name}`, "game"], { cwd, env });
    expect(readFileSync(join(cwd, fixed), "utf8")).toBe("the user's");
    return { ...result, cwd, files: readdirSync(cwd).sort() };
  }

  it("turns on the runtime's profiler, and keeps a file of the user's", () => {
    const { status, stdout, stderr, cwd, files } = run(`cat "$CAPTURE" > ${fixed}; exit 3`);
    expect([status, stdout]).toEqual([3, `${flags} game\n`]);
    expect(stderr).toMatch(/self +% +total/);
    expect(readFileSync(join(cwd, output)).equals(readFileSync(join(root, capture)))).toBe(true);
    expect(files).toEqual(["app.cjs", name, fixed, output].sort());
  });

  it("does not take the user's file for the capture of a run that wrote none", () => {
    const { stderr, files } = run("kill -TERM $$");
    expect(stderr).toMatch(/ends by itself[^]*died of SIGTERM and wrote no capture/);
    expect(files).not.toContain(output);
  });
});

describe.each([
  ["SIGINT", "group"],
  ["SIGTERM", "profpipe"],
] as const)("%s to %s", (signal, whom) => {
  it.each([
    ["waits", `setInterval(() => {}, 1000);`],
    ["is in an endless loop", `for (;;);`],
  ])("ends a program that %s, and keeps its capture", async (_, rest) => {
    const cwd = project(`plantedHot(); say("ready"); ${rest}`);
    const { ending, stderr } = await interrupt(cwd, signal, whom);
    expect(ending).toBe(signal);
    expect(stderr).toMatch(/^\nWrote/);
    expect(namesIn(cwd)).toContain("plantedHot");
  });

  it("reaches a program's own listener once, and lets it finish", async () => {
    const cwd = project(`
      const timer = setInterval(() => {}, 1000);
      process.once("${signal}", () => {
        plantedHot(300);
        setTimeout(() => { say("finished"); process.exitCode = 5; clearInterval(timer); }, 300);
      });
      setImmediate(() => say("ready with " + process.listenerCount("${signal}")));`);
    const result = await interrupt(cwd, signal, whom);
    expect(result).toMatchObject({ ending: 5, stdout: "ready with 1\nfinished\n" });
    expect(namesIn(cwd)).toContain("plantedHot");
  });

  it("ends a program that cleans up and raises the signal again", async () => {
    const cwd = project(`
      setInterval(() => {}, 1000);
      process.once("${signal}", () => { plantedHot(); process.kill(process.pid, "${signal}"); });
      say("ready");`);
    expect((await interrupt(cwd, signal, whom)).ending).toBe(signal);
    expect(namesIn(cwd)).toContain("plantedHot");
  });
});
