// `record --pid` leaves a real server as it found it. 127.0.0.2 stands in for an outside address.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { bin, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const scratch = scratchFolder();
const [OLDEST, CURRENT] = ["node-oldest", "node-current"].map((name) =>
  fs.realpathSync(tool(name)),
);

/** It runs each line of its input, and prints the result. */
const SERVER = `
  const [fs, inspector, cluster] = ["fs", "inspector", "cluster"].map(require);
  function plantedHot() { for (const end = Date.now() + 5; Date.now() < end; ); }
  setInterval(plantedHot, 50);
  if (cluster.isWorker) process.on("message", () => process.send(inspector.url() ?? null));
  else require("readline").createInterface(process.stdin).on("line", async (line) =>
    console.log(JSON.stringify((await eval(JSON.parse(line))) ?? null)));`;

const ANY_PORT = "--inspect-port=0";
const OUTSIDE = "--inspect-port=127.0.0.2:0";
const UNPUBLISHED = "--inspect-publish-uid=stderr";
const SET_TITLE = 'process.title = "server"';

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 20 });
const proc = (pid: number | string, name: string) => {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
};
const hasEnded = (pid: number) => !/\) [^Z]/.test(proc(pid, "stat"));
/** V8 runs one such thread for each CPU profiler. */
const profilersIn = (pid: number) =>
  fs.readdirSync(`/proc/${pid}/task`).filter((id) => /ProfEv/.test(proc(pid, `task/${id}/comm`)))
    .length;
const guardOf = (pid: number) =>
  Number(
    fs
      .readdirSync("/proc")
      .find(
        (id) =>
          proc(id, "status").includes(`\nPPid:\t${pid}\n`) &&
          proc(id, "cmdline").includes("record-guard"),
      ),
  );

describe.each([
  ["the oldest Node.js", OLDEST],
  ["a current Node.js", CURRENT],
])("on %s", (_, node) => {
  async function serve(flags: string[], { env = {}, files = {}, args = [], logs = false } = {}) {
    const cwd = fs.mkdtempSync(join(scratch, "a b-"));
    for (const [name, content] of Object.entries<string>({ ...files, "server.cjs": SERVER }))
      fs.writeFileSync(join(cwd, name), content);
    const log = logs ? fs.openSync(join(cwd, "log"), "a") : "pipe";
    const child = spawn(node, [...flags, "server.cjs", ...args], {
      cwd,
      env,
      stdio: ["pipe", "pipe", log],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    let printed = "";
    child.stderr?.on("data", (data) => (printed += data));
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    async function run(code: string) {
      child.stdin.write(`${JSON.stringify(code)}\n`);
      return JSON.parse((await lines.next()).value);
    }
    await run("0");

    function start(flags: string[], runtime = node) {
      const command = [bin, "record", "--pid", `${child.pid}`, ...flags];
      const recorder = spawn(runtime, command, { cwd, detached: true });
      onTestFinished(() => void recorder.kill("SIGKILL"));
      const ended = Promise.all([once(recorder, "close"), text(recorder.stderr)]);
      return { pid: recorder.pid, ended: ended.then(([[status], stderr]) => ({ status, stderr })) };
    }
    return {
      child,
      cwd,
      run,
      start,
      record: () => start(["--duration", "300ms"]).ended,
      url: () => run("inspector.url()"),
      openings: () => printed.split("Debugger listening").length - 1,
      hasProfilers: (count: number) => eventually(() => expect(profilersIn(child.pid)).toBe(count)),
      /** Keeps the main thread in `code` until the file `go` has been written. */
      async hold(code: string) {
        await run(`void setTimeout(() => { fs.writeFileSync("held", ""); ${code} })`);
        await eventually(() => fs.accessSync(join(cwd, "held")));
        return () => fs.writeFileSync(join(cwd, "go"), "");
      },
    };
  }

  const refused = (words: string | RegExp) => ({ status: 2, stderr: expect.stringMatching(words) });
  const functionsIn = (cwd: string) =>
    profpipeJson(["top", "profpipe.cpuprofile", "--own"], { cwd }).rows.map(({ name }) => name);

  describe("sends no signal", () => {
    const files = {
      "port.env": `NODE_OPTIONS=${OUTSIDE}`,
      "empty.cjs": "",
      "node.config.json": '{"nodeOptions": {"inspect-publish-uid": "stderr"}}',
    };
    const outside = /inspector on 127\.0\.0\.2, not on loopback at 127\.0\.0\.1/;
    const permission = node === OLDEST ? "--experimental-permission" : "--permission";
    it.each([
      [["--env-file=port.env"], outside],
      [["--inspect_port=127.0.0.2:0"], outside],
      [["-r", "./empty.cjs", "--debug_port", "127.0.0.2:0", ANY_PORT], outside],
      [[], outside, { NODE_OPTIONS: '--no-warnings "--inspect-port" 127."0.0.2:0"' }],
      [[ANY_PORT, UNPUBLISHED], /would not publish its id/],
      [[ANY_PORT, permission, "--allow-fs-read=*"], /does not let its inspector be opened/],
      ...(node === CURRENT
        ? [
            [[ANY_PORT, "--experimental-default-config-file"], /would not publish its id/],
            [[ANY_PORT, "--disable-sigusr1"], /does not let its inspector be opened/],
          ]
        : []),
    ])("with %j: %s", async (flags, message, env = {}) => {
      const { run, record } = await serve(flags, { files, env });
      await run('globalThis.signals = 0; void process.on("SIGUSR1", () => signals++)');
      expect(await record()).toEqual(refused(message));
      expect(await run("signals")).toBe(0);
    });

    it("to a process whose inspector is open, and leaves that open", async () => {
      const { run, record, url } = await serve([]);
      await run('inspector.open(0); void process.on("SIGUSR1", () => process.exit())');
      const before = await url();
      expect((await record()).status).toBe(0);
      expect(await url()).toBe(before);
    });
  });

  it("does not take the script's arguments for options", async () => {
    const { record } = await serve([ANY_PORT], { args: [OUTSIDE] });
    expect((await record()).status).toBe(0);
  });

  it.each([
    ["a title hides", [OUTSIDE], SET_TITLE],
    ["the program chose", [], 'inspector.open(0, "127.0.0.2"); inspector.close()'],
  ])("closes an inspector on an outside address that %s", async (_, flags, code) => {
    const { run, record, url } = await serve(flags);
    await run(code);
    expect(await record()).toEqual(refused(/opened its inspector on 127\.0\.0\.2[^]*closed again/));
    expect(await url()).toBeNull();
  });

  it("finds an id that is only in the log", async () => {
    const { run, record, url } = await serve([ANY_PORT, UNPUBLISHED], { logs: true });
    await run(SET_TITLE);
    expect((await record()).status).toBe(0);
    expect(await url()).toBeNull();
  });

  it("says what stays open if it cannot learn the id", async () => {
    const { run, record, url } = await serve([ANY_PORT, UNPUBLISHED]);
    await run(SET_TITLE);
    const { status, stderr } = await record();
    expect(stderr).toContain(`is now open on ${new URL(await url()).host}, and profpipe cannot`);
    expect(status).toBe(2);
  });

  it("follows process.debugPort when the port of the options is taken", async () => {
    const other = createServer();
    await once(other.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void other.close());
    const { run, record, url } = await serve([`--inspect-port=${other.address().port}`]);
    expect(await record()).toEqual(refused(/did not open its inspector/));
    await run("process.debugPort = 0");
    expect((await record()).status).toBe(0);
    expect(await url()).toBeNull();
  });

  it("leaves alone a server that the program's own handler starts", async () => {
    const { run, record } = await serve([ANY_PORT]);
    await run(`globalThis.connections = 0;
      globalThis.server = require("net").createServer(() => connections++);
      void process.on("SIGUSR1", () => server.listen(0, "127.0.0.1"))`);
    expect(await record()).toEqual(refused(/did not open its inspector/));
    expect(await run("[server.listening, connections]")).toEqual([true, 0]);
  });

  it("closes the inspectors that a cluster opens in its workers", async () => {
    const { run, record, url, openings } = await serve([ANY_PORT]);
    const askWorker = () =>
      run('new Promise((resolve) => worker.once("message", resolve).send(""))');
    await run(`cluster.setupPrimary({ inspectPort: () => 0 }); globalThis.worker = cluster.fork();
      new Promise((resolve) => worker.on("online", resolve))`);
    await askWorker();
    expect((await record()).status).toBe(0);
    expect([await url(), await askWorker()]).toEqual([null, null]);
    expect(openings()).toBeGreaterThanOrEqual(2);
  });

  it("closes an inspector that opens after it has given up", async () => {
    const { hold, start, url, openings } = await serve([ANY_PORT]);
    const go = await hold(
      'require("child_process").execSync("until [ -e go ] || [ ! -e /proc/$PPID ]; do /bin/sleep 0.1; done")',
    );
    const { status, stderr } = await start([]).ended;
    expect({ status, stderr }).toEqual(refused(/has not opened its inspector yet/));
    go();
    await eventually(() => expect(hasEnded(+/process (\d+) closes it/.exec(stderr)[1])).toBe(true));
    expect([await url(), openings() > 0]).toEqual([null, true]);
  });

  it("closes the inspector that Node.js opens again when a long loop ends", async () => {
    const { hold, record, url, openings } = await serve([ANY_PORT]);
    const go = await hold('while (!fs.existsSync("go")) plantedHot()');
    expect([(await record()).status, (await record()).status]).toEqual([0, 0]);
    go();
    await eventually(() => expect(openings()).toBeGreaterThan(2));
    await eventually(async () => expect(await url()).toBeNull());
  });

  it("ends with the inspector closed if it is interrupted just as that opens", async () => {
    const { child, start, url } = await serve([ANY_PORT]);
    const { pid, ended } = start([]);
    await once(child.stderr, "data");
    process.kill(pid, "SIGINT");
    expect((await ended).stderr).not.toContain("not opened");
    expect(await url()).toBeNull();
  });

  it("refuses one of two recordings that start together, on either Node.js", async () => {
    const { cwd, start, url, hasProfilers } = await serve([ANY_PORT]);
    const both = [OLDEST, CURRENT].map((runtime) => start([], runtime));
    const loser = await Promise.race(both.map(({ ended }, index) => ended.then(() => index)));
    expect(await both[loser].ended).toEqual(refused(/is already being recorded/));
    await hasProfilers(1);
    process.kill(both[1 - loser].pid, "SIGINT");
    expect((await both[1 - loser].ended).status).toBe(0);
    expect(functionsIn(cwd)).toContain("plantedHot");
    expect(await url()).toBeNull();
  });

  it.each([ANY_PORT, "--inspect=0"])(
    "leaves a server with %s and a worker as it was when its whole group is killed",
    async (flag) => {
      const { child, run, start, url, hasProfilers } = await serve([flag]);
      await run(`globalThis.worker = new (require("worker_threads").Worker)(
        "setInterval(() => {}, 50)", { eval: true, execArgv: [] });
        new Promise((resolve) => worker.on("online", resolve))`);
      const state = () => run("[inspector.url(), Reflect.ownKeys(globalThis).map(String)]");
      const before = await state();
      const { pid } = start([]);
      await hasProfilers(2);
      const guard = guardOf(pid);
      process.kill(-pid, "SIGKILL");
      await eventually(() => expect(hasEnded(guard)).toBe(true));
      expect([await state(), profilersIn(child.pid)]).toEqual([before, 0]);
      await run("worker.terminate()");
      expect(await url()).toBe(before[0]);
    },
  );

  it("leaves no draft when it is killed during a heap dump", async () => {
    const { cwd, run, start, url } = await serve([ANY_PORT]);
    // The dump lasts until the test has killed the recorder.
    await run(`const v8 = require("v8"), write = v8.writeHeapSnapshot;
      void (v8.writeHeapSnapshot = (path) => { write(path); fs.writeFileSync("held", ""); while (!fs.existsSync("go")); })`);
    const { pid, ended } = start(["--heap"]);
    await eventually(() => fs.accessSync(join(cwd, "held")));
    const guard = guardOf(pid);
    process.kill(pid, "SIGKILL");
    await ended;
    fs.writeFileSync(join(cwd, "go"), "");
    await eventually(() => expect(hasEnded(guard)).toBe(true));
    expect([await url(), fs.readdirSync(join(cwd, "profpipe-heaps"))]).toEqual([null, []]);
  });

  it("refuses allocations that the recorder of a command is sampling", async () => {
    const cwd = fs.mkdtempSync(join(scratch, "a b-"));
    const program = "console.log(process.pid); process.stdin.resume()";
    const first = spawn(
      node,
      [bin, "record", "--allocations", "--", node, ANY_PORT, "-e", program],
      { cwd },
    );
    const [pid] = await once(createInterface(first.stdout), "line");
    const second = spawn(
      node,
      [bin, "record", "--allocations", "--duration", "300ms", "--pid", pid],
      { cwd },
    );
    const stderr = await text(second.stderr);
    first.stdin.end();
    await once(first, "exit");
    expect(stderr).toContain("are already being recorded");
  });

  it("closes the inspector itself if its guard is killed", async () => {
    const { start, url, hasProfilers } = await serve([ANY_PORT]);
    const { pid, ended } = start([]);
    await hasProfilers(1);
    process.kill(guardOf(pid), "SIGKILL");
    await ended;
    expect(await url()).toBeNull();
  });

  it("does not say that a process ended which only closed its inspector", async () => {
    const { cwd, run, start } = await serve([ANY_PORT]);
    const { ended } = start(["--heap", "--every", "100ms"]);
    await eventually(() => fs.accessSync(join(cwd, "profpipe-heaps/0002.heapsnapshot")));
    await run("inspector.close()");
    expect((await ended).stderr).toContain("runs on, but its inspector hung up");
  });
});
