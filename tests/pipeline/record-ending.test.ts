// However a recording ends, nothing of it is left behind.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { profpipe } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { folderWith, isRunning, startRecording } from "../support/recording.js";

const scratch = scratchFolder();
const WAITS = "console.log(`${process.pid}`); setInterval(() => {}, 1000);";

function start(args: string[], files = {}) {
  const cwd = folderWith(scratch, { "app.cjs": WAITS, ...files });
  const TMPDIR = folderWith(scratch);
  const temporary = () => readdirSync(TMPDIR).filter((name) => name.startsWith("profpipe"));
  return { ...startRecording(args, { cwd, env: { ...process.env, TMPDIR } }), cwd, temporary };
}

describe.runIf(process.platform === "linux")("a signal", () => {
  // One is an orphan in another session, one has no environment, and one is a plain grandchild.
  const FAMILY = `ulimit -c 0
    (setsid sleep 600 & echo $!)
    env -i sleep 600 & echo $!
    node -e 'while (process.cpuUsage().user < 3e5); require("./app.cjs")'; exit 1`;

  it.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGALRM", "SIGXCPU"] as const)(
    "%s leaves no process and no temporary folder, but the capture",
    async (signal) => {
      const { child, cwd, nextPid, ending, temporary } = start(["bash", "-c", FAMILY]);
      const pids = [await nextPid(), await nextPid(), await nextPid()];
      // A shell outlasts these while it waits, for a terminal sends them to the whole group.
      process.kill(/INT|QUIT/.test(signal) ? -child.pid : child.pid, signal);
      expect(await ending).not.toBe(0);
      expect([pids.filter(isRunning), temporary()]).toEqual([[], []]);
      expect(readdirSync(cwd)).toContain("profpipe.cpuprofile");
    },
  );

  it.each([[[]], [["--heap"]], [["--runs", "2"]]])(
    "SIGKILL leaves none, with %j",
    async (flags) => {
      const { child, nextPid, temporary } = start([...flags, "sh", "-c", FAMILY]);
      const pids = [await nextPid(), await nextPid(), await nextPid()];
      child.kill("SIGKILL");
      await vi.waitUntil(() => !pids.some(isRunning) && temporary().length === 0, 30_000);
    },
  );

  it("is not sent to a daemon of a command that ended by itself", async () => {
    const { nextPid, stderr } = start(["sh", "-c", "sleep 600 2>&- & echo $!; node -e 0"]);
    const pid = await nextPid();
    await stderr;
    expect(isRunning(pid)).toBe(true);
  });
});

describe("--timeout", () => {
  const check = (cwd: string, ...args: string[]) =>
    profpipe(["check", ...args, "--max", "60min"], { cwd });

  it.each([
    ["dies of SIGTERM", ""],
    ["then ends well", `process.on("SIGTERM", () => process.exit(0));`],
    ["has to be killed", `process.on("SIGTERM", () => {});`],
  ])("stops a program that %s, and no check passes", async (_, handler) => {
    const args = ["--timeout", "6s", "node", "app.cjs"];
    const { cwd, nextPid, ending } = start(args, { "app.cjs": handler + WAITS });
    const pid = await nextPid();
    expect([await ending, isRunning(pid)]).toEqual([124, false]);
    expect(check(cwd, "profpipe.cpuprofile")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("time limit of 6"),
    });
  });

  it("does not wait for the limit, or mark the capture, when the program ends before", async () => {
    // A program that does nothing may get no sample, and an empty capture passes no check.
    const work = "for (const start = process.cpuUsage(); process.cpuUsage(start).user < 1e5; );";
    const { cwd, ending } = start(["--timeout", "60min", "node", "-e", work]);
    expect([await ending, check(cwd, "profpipe.cpuprofile").status]).toEqual([0, 0]);
  });

  it("ends a series", async () => {
    const line = "--runs 3 --warmup 0 --timeout 8s -o runs -- node -e 0 --versus node app.cjs";
    const { cwd, ending, stderr } = start(line.split(" "));
    expect(await ending).toBe(124);
    expect(await stderr).toContain("the second command ran out of time");
    expect(check(cwd, "--runs", "runs/after").stderr).toContain("time limit");
  });

  it("marks the capture of a HashLink game that takes SIGTERM for a request to quit", async () => {
    const capture = join(root, "packages/importers/hashlink/fixtures/thread-names.hlprofile.dump");
    const hl = `#!/bin/sh\ntrap 'exit 0' TERM; cat "${capture}" > hlprofile.dump; sleep 600`;
    const { cwd, ending } = start(["--timeout", "2s", "./hl"], { hl });
    expect([await ending, check(cwd, capture).status]).toEqual([124, 0]);
    expect(check(cwd, "profpipe.hl.dump", "--partial").stderr).toContain("cannot be judged");
  });
});
