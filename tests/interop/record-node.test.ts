// Real commands and servers, with profpipe and the program both on the oldest and a current Node.js.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { read } from "@profpipe/core";
import { v8CpuProfile } from "@profpipe/importer-v8";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it, onTestFinished } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const scratch = scratchFolder();

/** A function that runs for so many milliseconds, or for ever. */
const planted = (name: string) => `function ${name}(ms = Infinity) {
  const start = Date.now();
  let sum = 0;
  while (Date.now() - start < ms) for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i);
  return sum;
}`;

// Compilers drop the type, so that the function is on line 5 only in the source.
const HOT_TS = `interface Order {\n  id: number;\n}\n\nexport ${planted("plantedHot")}\n`;

const LEAKY = `
  class Session { data = new Array(500).fill(1); }
  const sessions = [];
  function plantedLeak() { for (let i = 0; i < 20; i++) sessions.push(new Session()); }
  ${planted("plantedHot")}
  const timer = setInterval(() => { plantedLeak(); plantedHot(10); }, 20);`;

const SERVER = `${LEAKY}
  const inspector = require("node:inspector");
  const server = require("node:http").createServer((request, response) => {
    if (request.url === "/quit") { clearInterval(timer); server.close(); }
    response.setHeader("connection", "close");
    response.end(JSON.stringify({ requests: ++server.requests, isOpen: Boolean(inspector.url()) }));
  });
  server.requests = 0;
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

function project(files: Record<string, string>) {
  const cwd = mkdtempSync(join(scratch, "a b-"));
  symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

const rowsOf = (cwd: string, ...flags: string[]) =>
  profpipeJson(["top", "profpipe.cpuprofile", ...flags], { cwd }).rows;
const millisecondsOf = (rows, name: string) =>
  (rows.find((row) => row.name === name)?.total ?? 0) / 1e6;
const millisecondsIn = (cwd: string, name: string) => millisecondsOf(rowsOf(cwd), name);
const threadsOf = (cwd: string, name: string) =>
  rowsOf(cwd, "--focus", name, "--by", "process,thread").map(
    ({ labels }) => `${labels.process}: ${labels.thread}`,
  );
const leaksIn = (cwd: string) => profpipeJson(["leaks", "profpipe-heaps"], { cwd }).rows;

describe.each([
  ["node-oldest", "julia"],
  ["node-current", "julia-1.10"],
])("on %s", (release, julia) => {
  const node = realpathSync(tool(release));
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  // The command is a test run of its own.
  for (const name of Object.keys(env)) if (/^(VITEST|NODE_TEST|npm_)/.test(name)) delete env[name];

  const record = (cwd: string, ...args: string[]) =>
    spawnSync(node, [bin, "record", ...args], { cwd, env, encoding: "utf8", timeout: 400_000 });

  function start(cwd: string, args: string[], options = {}) {
    const child = spawn(node, args, { cwd, env, ...options });
    onTestFinished(() => void child.kill("SIGKILL"));
    let stderr = "";
    child.stderr.on("data", (data) => (stderr += data));
    const firstLine = once(createInterface(child.stdout), "line").then(([line]) => line);
    const ended = once(child, "close").then(([status, signal]) => ({
      ending: signal ?? status,
      stderr,
    }));
    return { child, firstLine, ended };
  }

  describe("a command", () => {
    it.each(["forks", "threads"])(
      "npm test with vitest's %s shows the line of a test's source",
      (pool) => {
        const cwd = project({
          "package.json": JSON.stringify({
            type: "module",
            scripts: { test: `vitest run --pool ${pool}` },
          }),
          "hot.ts": HOT_TS,
          "hot.test.ts": `import { test } from "vitest"; import { plantedHot } from "./hot.ts"; test("hot", () => void plantedHot(1500));`,
        });
        const { status, stderr } = record(cwd, "--", "npm", "test");
        expect(status, stderr).toBe(0);
        expect(stderr).toMatch(/plantedHot .*hot\.ts:5\n[^]*Busy threads[^]*vitest/);
        expect(stderr).not.toContain("(idle)");
        const [top] = rowsOf(cwd, "--own", "--busy", "--focus", "plantedHot", "--by", "line");
        expect(top).toMatchObject({ name: "plantedHot", file: join(cwd, "hot.ts"), line: 8 });
        expect(millisecondsIn(cwd, "plantedHot")).toBeGreaterThan(1000);
      },
    );

    it("npx tsx is mapped without tsx's cache, and not mapped a second time", () => {
      const cwd = project({ "app.ts": `${HOT_TS}plantedHot(500);` });
      const { status, stderr } = record(
        cwd,
        "env",
        "TSX_DISABLE_CACHE=1",
        "npx",
        "--no",
        "tsx",
        "app.ts",
      );
      expect(status, stderr).toBe(0);
      expect(stderr).toContain("let Node.js 22.18 or later run the TypeScript itself");
      const again = profpipe(["top", "profpipe.cpuprofile", "--own", "--source-maps"], { cwd });
      expect(again.stdout).toMatch(/plantedHot .*app\.ts:5\n/);
      expect(again.stderr).not.toContain("app.ts");
      expect(threadsOf(cwd, "plantedHot")).toEqual(["app.ts: main"]);
    });

    it("keeps a bundle's original names after the build is gone, unless told not to", () => {
      const cwd = project({ "app.ts": `${HOT_TS}plantedHot(300); plantedHot(1);` });
      const flags = ["app.ts", "--bundle", "--minify", "--sourcemap", "--outfile=dist/app.js"];
      execFileSync(join(root, "node_modules/.bin/esbuild"), flags, { cwd, stdio: "ignore" });
      record(cwd, "node", "dist/app.js");
      record(cwd, "--no-source-maps", "-o", "plain", "node", "dist/app.js");
      rmSync(join(cwd, "dist"), { recursive: true });
      expect(rowsOf(cwd, "--own")[0]).toMatchObject({
        name: "plantedHot",
        file: join(cwd, "app.ts"),
        line: 5,
      });
      const { rows } = profpipeJson(["top", "plain", "--own", "--busy"], { cwd });
      expect(rows.find(({ file }) => file)).toMatchObject({ file: join(cwd, "dist/app.js") });
    });

    it("node --test has each test file, and passes a check", () => {
      const test = (name) =>
        `${planted(name)}; require("node:test")("t", () => void ${name}(300));`;
      const cwd = project({ "a.test.cjs": test("plantedA"), "b.test.cjs": test("plantedB") });
      const { status, stderr } = record(cwd, "node", "--test", "a.test.cjs", "b.test.cjs");
      expect(status, stderr).toBe(0);
      expect([threadsOf(cwd, "plantedA"), threadsOf(cwd, "plantedB")]).toEqual([
        ["a.test.cjs: main"],
        ["b.test.cjs: main"],
      ]);
      expect(profpipe(["check", "profpipe.cpuprofile", "--max", "60min"], { cwd }).status).toBe(0);
    });

    it("has workers and children however they end, and exit handlers, in order of time", async () => {
      const roles = ["ends", "nested", "terminated", "killed", "waitedFor", "atExit"];
      const cwd = project({
        "run.sh": "node app.cjs",
        "app.cjs": `
          const { fork, execFileSync } = require("node:child_process");
          const { once } = require("node:events");
          const { Worker, workerData, parentPort } = require("node:worker_threads");
          ${roles.map(planted).join("\n")}
          const start = (role) => new Worker(__filename, { workerData: role });
          const role = workerData ?? process.argv[2];
          if (role === "ends") { ends(400); start("nested"); }
          else if (role === "nested") nested(400);
          else if (role === "terminated") { terminated(400); parentPort.postMessage(0); terminated(); }
          else if (role === "killed") { killed(400); process.send(0, () => killed()); }
          else if (role === "waitedFor") waitedFor(400);
          else (async () => {
            await once(start("ends"), "exit");
            const worker = start("terminated");
            await once(worker, "message");
            await worker.terminate();
            const child = fork(__filename, ["killed"]);
            await once(child, "message");
            child.kill("SIGKILL");
            await once(child, "exit");
            execFileSync(process.execPath, [__filename, "waitedFor"]);
            process.on("exit", () => atExit(400));
            start("terminated").unref();
          })();`,
      });
      const { status, stderr } = record(cwd, "sh", "run.sh");
      expect(status, stderr).toBe(0);
      expect(stderr).toMatch(/^\nWrote/);
      const rows = rowsOf(cwd);
      for (const role of roles) expect(millisecondsOf(rows, role), role).toBeGreaterThan(200);
      expect(threadsOf(cwd, "^nested")).toEqual(["app.cjs: worker 2 (app.cjs)"]);
      expect(threadsOf(cwd, "^killed")).toEqual(["app.cjs #2: main"]);
      expect(rowsOf(cwd, "--focus", "spawnSync", "--by", "state")[0].name).toBe("sleeping");

      const samples = await lastValueFrom(
        read(join(cwd, "profpipe.cpuprofile"), [v8CpuProfile()]).pipe(toArray()),
      );
      expect(
        samples.every((each, i) => i === 0 || each.timestamp >= samples[i - 1].timestamp),
      ).toBe(true);
      const names = new Set(samples.map(({ stack }) => stack.frame.func.name));
      expect([...names].filter((name) => roles.includes(name))).toEqual(roles);
    });

    it("keeps most of a busy child that is killed from outside, and says what is missing", () => {
      const cwd = project({
        "child.cjs": `${planted("killed")} killed(3000); require("node:fs").writeFileSync("ready", ""); killed();`,
        "run.sh": "node child.cjs & until [ -e ready ]; do sleep 0.05; done; kill -9 $!; wait",
      });
      expect(record(cwd, "sh", "run.sh").stderr).toMatch(/child\.cjs .* ended without notice/);
      expect(millisecondsIn(cwd, "killed")).toBeGreaterThan(1500);
      expect(profpipe(["check", "profpipe.cpuprofile", "--max", "60min"], { cwd }).status).toBe(2);
    });

    it("names a process whose NODE_OPTIONS were replaced", () => {
      const cwd = project({
        "busy.cjs": "while (process.cpuUsage().user < 1e6);",
        "run.sh": "node -e 0; NODE_OPTIONS=--no-warnings node busy.cjs",
      });
      expect(record(cwd, "sh", "run.sh").stderr).toMatch(
        /node took at least .* without profpipe's NODE_OPTIONS/,
      );
    });

    it("labels the allocations of a worker", () => {
      const cwd = project({
        "app.cjs": `
          const { Worker, isMainThread } = require("node:worker_threads");
          function plantedGarbage(count) { for (let i = 0; i < count; i++) globalThis.last = new Array(1000).fill(i); }
          if (isMainThread) new Worker(__filename);
          plantedGarbage(isMainThread ? 10000 : 30000);`,
      });
      record(cwd, "--allocations", "node", "app.cjs");
      const query = ["top", "profpipe.heapprofile", "--focus", "plantedGarbage", "--by", "thread"];
      const [worker, main] = profpipeJson(query, { cwd }).rows;
      expect([worker.name, main.name]).toEqual(["worker 1 (app.cjs)", "main"]);
      expect(Math.abs(worker.self / 240e6 - 1)).toBeLessThan(0.15);
      expect(Math.abs(main.self / 80e6 - 1)).toBeLessThan(0.15);
    });

    it("does not take a script that V8 may have collected for built-in code", () => {
      const cwd = project({
        "app.cjs": `require("./once.cjs"); setTimeout(() => { for (let i = 0; i < 30; i++) gc(); }, 10);`,
        "once.cjs": `(function plantedGarbage() { for (let i = 0; i < 1e4; i++) globalThis.last = new Array(1000).fill(i); })();`,
      });
      record(cwd, "--allocations", "node", "--expose-gc", "app.cjs");
      const [top] = profpipeJson(["top", "profpipe.heapprofile"], { cwd }).rows;
      expect(top.name).toBe("plantedGarbage");
      expect([join(cwd, "once.cjs"), "(collected script)"]).toContain(top.file);
    });

    it("lets a program and its worker end when profpipe is killed", async () => {
      const cwd = project({
        "app.cjs": `
          const worker = new (require("node:worker_threads").Worker)("setTimeout(() => {}, 1500)", { eval: true });
          worker.on("online", () => setTimeout(() => console.log("ready"), 200));
          process.on("SIGTERM", () => {}).on("exit", () => console.error("ended"));`,
      });
      const { child, firstLine, ended } = start(cwd, [bin, "record", "node", "app.cjs"], {
        env: { ...env, TMPDIR: scratch },
      });
      await firstLine;
      child.kill("SIGKILL");
      expect((await ended).stderr).toBe("ended\n");
    });

    it.each([
      ["plantedHot(300)"],
      ['plantedHot(300); new (require("node:worker_threads").Worker)("", { eval: true })'],
    ])("DevTools reads the capture of %s", (program) => {
      const cwd = project({ "app.cjs": `${planted("plantedHot")}; ${program}` });
      record(cwd, "node", "app.cjs");
      const script = join(import.meta.dirname, "fixtures/devtools-samples.js");
      const theirs = execFileSync(
        tool("node-current"),
        [script, "profpipe.cpuprofile", "plantedHot"],
        { cwd },
      );
      const ours = rowsOf(cwd, "--metric", "samples").find(({ name }) => name === "plantedHot");
      expect(ours.total).toBeGreaterThan(10);
      expect(Number(theirs)).toBe(ours.total);
    });
  });

  describe("--pid", () => {
    async function serve(...flags: string[]) {
      const cwd = project({ "server.cjs": SERVER });
      const server = start(cwd, [...flags, "server.cjs"]);
      const port = await server.firstLine;
      const ask = async (path = "") => (await fetch(`http://127.0.0.1:${port}/${path}`)).json();
      return { ...server, cwd, ask, pid: `${server.child.pid}` };
    }

    /** A port of ours, which counts its connections. */
    async function occupy() {
      const other = Object.assign(
        createServer((socket) => (other.count++, socket.destroy())),
        { count: 0 },
      );
      await once(other.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void other.close());
      return other;
    }

    it.each([
      ["--inspect-port=0", false],
      ["--inspect=127.0.0.1:0", true],
    ])(
      "finds the hot function of a server with %s, and leaves it as it was",
      async (flag, isOpen) => {
        const { cwd, pid, ask } = await serve(flag);
        const { status, stderr } = record(cwd, "--pid", pid, "--duration", "1s");
        expect(status, stderr).toBe(0);
        expect(rowsOf(cwd, "--busy", "--own").find(({ file }) => file).name).toBe("plantedHot");
        expect(await ask()).toEqual({ requests: 1, isOpen });
      },
    );

    it("names a loop that was optimized before, and never yields", async () => {
      const cwd = project({
        "stuck.cjs": `${planted("stuck")} stuck(500); require("node:fs").writeSync(1, "ready\\n"); stuck();`,
      });
      const { child, firstLine } = start(cwd, ["--inspect-port=0", "stuck.cjs"]);
      await firstLine;
      record(cwd, "--pid", `${child.pid}`, "--duration", "1s");
      expect(rowsOf(cwd)[0].name).toBe("stuck");
    });

    it("records allocations until Ctrl-C", async () => {
      const { cwd, pid, ask } = await serve("--inspect-port=0");
      const { child, ended } = start(cwd, [bin, "record", "--pid", pid, "--sample-bytes", "1024"]);
      while (!(await ask()).isOpen);
      setTimeout(() => child.kill("SIGINT"), 2000);
      expect(await ended).toMatchObject({
        ending: 0,
        stderr: expect.stringContaining("plantedLeak"),
      });
      expect((await ask()).isOpen).toBe(false);
    });

    it("finds a leak", async () => {
      const { cwd, pid, ask } = await serve("--inspect-port=0");
      const { stderr } = record(cwd, "--pid", pid, "--heap", "--duration", "1s");
      expect(stderr).toMatch(/^Each heap dump pauses[^]*× Session .*sessions/);
      expect((await ask()).isOpen).toBe(false);
    });

    it("keeps the capture of a process that ends meanwhile, and lets it end", async () => {
      const { cwd, pid, ask, ended } = await serve("--inspect-port=0");
      const recorder = start(cwd, [bin, "record", "--pid", pid]);
      while (!(await ask()).isOpen);
      setTimeout(() => ask("quit"), 2000);
      expect([(await ended).ending, (await recorder.ended).ending]).toEqual([0, 0]);
      expect(millisecondsIn(cwd, "plantedHot")).toBeGreaterThan(0);
    });

    it("closes the inspector after an error", async () => {
      const { cwd, pid, ask } = await serve("--inspect-port=0");
      const recorder = start(cwd, [
        bin,
        "record",
        "--pid",
        pid,
        "--heap",
        "--every",
        "100ms",
        "--duration",
        "3s",
      ]);
      while (!(await ask()).isOpen);
      // A file in place of the folder.
      while (
        spawnSync("sh", ["-c", "rm -r profpipe-heaps && touch profpipe-heaps"], { cwd }).status
      );
      expect(await recorder.ended).toMatchObject({
        ending: 2,
        stderr: expect.stringContaining("failed"),
      });
      expect((await ask()).isOpen).toBe(false);
    });

    it("does not connect to another process that has the inspector's port", async () => {
      const other = await occupy();
      const { cwd, pid } = await serve(`--inspect-port=${other.address().port}`);
      const { ending, stderr } = await start(cwd, [bin, "record", "--pid", pid]).ended;
      expect([ending, other.count]).toEqual([2, 0]);
      expect(stderr).toContain("did not open its inspector");
    });

    it("does not open an inspector that would listen beyond loopback", async () => {
      const { cwd, pid, ask } = await serve("--inspect-port=0.0.0.0:0");
      expect(record(cwd, "--pid", pid).stderr).toContain("not on loopback");
      expect((await ask()).isOpen).toBe(false);
    });

    it("does not signal another program, even one called node", async () => {
      const cwd = project({});
      copyFileSync("/bin/sleep", join(cwd, "node"));
      const other = spawn(join(cwd, "node"), ["600"]);
      const { status, stderr } = record(cwd, "--pid", `${other.pid}`);
      other.kill("SIGTERM");
      expect([status, await once(other, "exit")]).toEqual([2, [null, "SIGTERM"]]);
      expect(stderr).toContain("is not Node.js");
    });
  });

  describe("--heap", () => {
    it("finds a leak that the program lets go of at its end", () => {
      const cwd = project({
        "app.cjs": `${LEAKY}
          const enough = setInterval(() => {
            if (require("node:fs").existsSync("profpipe-heaps/0003.heapsnapshot")) [timer, enough].forEach(clearInterval);
          }, 10);
          process.on("exit", () => (sessions.length = 0));`,
      });
      const { status, stderr } = record(cwd, "--heap", "--every", "500ms", "node", "app.cjs");
      expect(status, stderr).toBe(0);
      expect(stderr).toMatch(
        /^Each heap dump pauses[^]*last dump is left out[^]*× Session .*sessions/,
      );
      expect(record(cwd, "--heap", "-o", "profpipe-heaps", "node", "app.cjs").stderr).toContain(
        "has heap dumps already",
      );
    });

    it("takes the last dump of npm start before Ctrl-C ends it", async () => {
      const cwd = project({
        "package.json": JSON.stringify({ scripts: { start: "node app.cjs" } }),
        "app.cjs": `${LEAKY}
          let turns = 0;
          setInterval(() => {
            if (require("node:fs").existsSync("profpipe-heaps/0001.heapsnapshot") && ++turns === 50) console.log("ready");
          }, 20);`,
      });
      const { child, firstLine, ended } = start(
        cwd,
        [bin, "record", "--heap", "npm", "-s", "start"],
        { detached: true },
      );
      await firstLine;
      process.kill(-child.pid, "SIGINT");
      expect((await ended).stderr).toMatch(/× Session .*sessions/);
      expect(readdirSync(join(cwd, "profpipe-heaps")).slice(0, 2)).toEqual([
        "0001.heapsnapshot",
        "0002.heapsnapshot",
      ]);
      expect(leaksIn(cwd)[0].path).toContain("sessions");
    });

    it(`finds a leak in a ${julia} script that never yields`, () => {
      const cwd = project({
        "app.jl": `
          struct Session; data::Vector{Float64}; end
          const SESSIONS = Session[]
          while !isfile("profpipe-heaps/0001.heapsnapshot"); Libc.systemsleep(0.01); GC.safepoint(); end
          foreach(_ -> push!(SESSIONS, Session(zeros(1000))), 1:2000)`,
      });
      const { status, stderr } = record(cwd, "--heap", tool(julia), "--startup-file=no", "app.jl");
      expect(status, stderr).toBe(0);
      expect(stderr).toMatch(/^Each heap dump pauses[^]*\n *\+15\.\d MiB .* Main\.SESSIONS/);
    });

    it(`takes the last dump of a ${julia} script on Ctrl-C`, async () => {
      const cwd = project({
        "app.jl": `
          struct Session; data::Vector{Float64}; end
          const SESSIONS = Session[]
          while !isfile("profpipe-heaps/0001.heapsnapshot"); sleep(0.01); end
          foreach(_ -> push!(SESSIONS, Session(zeros(1000))), 1:2000)
          # Julia deadlocks on a signal that lands in malloc, so all is compiled before "ready".
          function idle()
              ccall(:write, Cssize_t, (Cint, Cstring, Csize_t), 1, "ready\\n", 6)
              while true; Libc.systemsleep(0.01); GC.safepoint(); end
          end
          idle()`,
      });
      const args = [bin, "record", "--heap", tool(julia), "--startup-file=no", "app.jl"];
      const { child, firstLine, ended } = start(cwd, args, { detached: true });
      await firstLine;
      process.kill(-child.pid, "SIGINT");
      expect((await ended).stderr).toMatch(/\n *\+15\.\d MiB .* Main\.SESSIONS/);
      expect(readdirSync(join(cwd, "profpipe-heaps"))).toEqual([
        "0001.heapsnapshot",
        "0002.heapsnapshot",
      ]);
    });
  });
});
