// Waits are held to the programs' own clocks, on the oldest and a current Node.js.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const fixture = (name: string) => join(import.meta.dirname, "fixtures/waits", name);
const json = (...args) => profpipeJson(args, { cwd });
const linesOf = (child) => createInterface(child.stdout)[Symbol.asyncIterator]();

const database = spawn(process.execPath, [fixture("database.js")]);
afterAll(() => void database.kill());
const ports = (await linesOf(database).next()).value.split(" ");

/** The number of the line that ends with this comment. */
const lineOf = (name: string, mark: string) =>
  readFileSync(fixture(name), "utf8")
    .split("\n")
    .findIndex((line) => new RegExp(`(//|#) ${mark}$`).test(line)) + 1;

function expectClock(rows, name: string, mark: string, ms: number) {
  const own = rows.filter(
    ({ file, line }) => file === fixture(name) && line === lineOf(name, mark),
  );
  const ratio = own.reduce((sum, { self }) => sum + self, 0) / 1e6 / ms;
  expect(Math.abs(ratio - 1), `${mark} has ${ratio} of its time`).toBeLessThan(0.1);
  return own[0];
}
const waitsIn = (capture: string, metric = "wait") =>
  json("top", capture, "-m", metric, "--own", "--by", "line,waits_for").rows;

function record(...args: string[]) {
  const { status, stdout, stderr } = profpipe(["record", "--waits", ...args], { cwd });
  expect(status, stderr).toBe(0);
  return { stdout, stderr };
}

/** Starts the service, perhaps behind other words. */
async function serve(...words: string[]) {
  const child = spawn(words[0], [...words.slice(1), fixture("service.js"), ports[0]], { cwd });
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => void (child.kill(), agent.destroy()));
  const [lines, stderr] = [linesOf(child), text(child.stderr)];
  const url = (await lines.next()).value;
  const ask = async (path: string) => text((await once(get(url + path, { agent }), "response"))[0]);
  return {
    pid: child.pid,
    /** So many clients each ask so many times. */
    load: (path: string, clients: number, times: number) =>
      Promise.all(
        Array.from({ length: clients }, async () => {
          for (let i = 0; i < times; i++) await ask(path);
        }),
      ),
    async quit() {
      await ask("/quit");
      return { clock: JSON.parse((await lines.next()).value), summary: await stderr };
    },
  };
}

describe.each(["node-oldest", "node-current"])("on %s", (name) => {
  const node = tool(name);
  const recorded = () =>
    serve(node, bin, "record", "--waits", "-o", "service.cpuprofile", "--", node);
  const at = (mark: string) => `\\S*service\\.js:${lineOf("service.js", mark)}\\b`;

  it("each way to wait is on its line, once, with what it waits for", () => {
    const { stdout } = record(
      "-o",
      "shapes.cpuprofile",
      "--",
      node,
      fixture("shapes.js"),
      ...ports,
    );
    const clock = JSON.parse(stdout);
    const rows = waitsIn("shapes.cpuprofile");
    const kinds = Object.entries(clock).map(([mark, ms]) => [
      mark,
      expectClock(rows, "shapes.js", mark, ms).labels.waits_for,
    ]);
    const each = (kind: string, marks: string) => marks.split(" ").map((mark) => [mark, kind]);
    expect(Object.fromEntries(kinds)).toEqual(
      Object.fromEntries([
        ...each(
          "timer",
          "nested returned later thenable subclass timers wrapped afterMany timeout overtaken aborted polled bare",
        ),
        ...each("socket", "race socket fetched body request pooled written"),
        ...each("child process", "executed spawned child"),
        ...each("thread pool", "pool job zip"),
      ]),
    );
    const all = Object.values(clock).reduce((sum: number, ms: number) => sum + ms, 0);
    expect(json("top", "shapes.cpuprofile", "-m", "wait").total / 1e6 / all).toBeLessThan(1.1);
  });

  it.each([
    ["alone", { series: "wait" }],
    ["beside", { series: "wait", long: "wait" }],
    ["serving", { series: "wait" }],
    ["polling", { long: "wait", poll: "background_wait" }],
  ])("a loop of timers is background only if nobody awaits it: %s", (shape, expected) => {
    const { stdout } = record("-o", "loops.cpuprofile", "--", node, fixture("loops.js"), shape);
    const clock = JSON.parse(stdout);
    for (const [mark, metric] of Object.entries(expected))
      expectClock(waitsIn("loops.cpuprofile", metric), "loops.js", mark, clock[mark]);
  });

  it("the summary names serial queries, and no background timer", async () => {
    const service = await recorded();
    await service.load("/serial/60", 4, 4);
    const { clock, summary } = await service.quit();
    expect(summary).toMatch(
      new RegExp(`Awaits in series: serial at ${at("serial")} .* socket \\(160 times`),
    );
    expect(summary).not.toMatch(/flushMetrics|thread pool|slow peer/);
    const rows = waitsIn("service.cpuprofile");
    expect(expectClock(rows, "service.js", "serial", clock.serial)).toBe(rows[0]);
    expect(waitsIn("service.cpuprofile", "background_wait").map(({ name }) => name)).toContain(
      "flushMetrics",
    );
  });

  it("the summary tells queries side by side from those in series", async () => {
    const service = await recorded();
    await service.load("/parallel/300", 2, 4);
    const { summary } = await service.quit();
    expect(summary).toMatch(new RegExp(`Awaits side by side: parallel at ${at("parallel")}`));
    expect(summary).not.toContain("in series");
  });

  it("the summary tells a queue for a connection from a slow peer", async () => {
    const service = await recorded();
    await service.load("/pooled/100", 5, 4);
    const { clock, summary } = await service.quit();
    expect(summary).toMatch(new RegExp(`A queue for a connection: pooled at ${at("pooled")}`));
    expect(summary).not.toMatch(/slow peer|thread pool/);
    expectClock(waitsIn("service.cpuprofile"), "service.js", "pooled", clock.pooled);
    // All but the 20 queries of 100 ms.
    const where = ["--where", "held_up_by=connection queue"];
    const { total } = json("top", "service.cpuprofile", "-m", "wait", ...where);
    expect(Math.abs(total / 1e6 / (clock.pooled - 2000) - 1)).toBeLessThan(0.1);
  });

  it("a worker has its waits, and the launcher of tsx has none", () => {
    const script = writerIn(cwd)(
      "naps.ts",
      `import { Worker } from "node:worker_threads";
      new Worker("setTimeout(() => {}, 600)", { eval: true });
      (async () => { for (let i: number = 0; i < 5; i++) await new Promise((done) => setTimeout(done, 200)); })();`,
    );
    const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
    const { stderr } = record("-o", "tsx.cpuprofile", "--", node, tsx, script);
    expect(stderr).not.toContain("are missing");
    expect(json("summary", "tsx.cpuprofile").findings[0]).toMatchObject({
      cause: "in series",
      line: 3,
    });
    const { rows } = json("top", "tsx.cpuprofile", "-m", "wait", "--own");
    expect(rows.find(({ file }) => file === "[worker eval]").self).toBeGreaterThan(540e6);
  });

  it("a program whose stacks cannot be read is not said to have no waits", () => {
    const script = writerIn(cwd)("nap.cjs", "setTimeout(() => {}, 300);");
    const { stderr } = record("-o", "frozen.cpuprofile", "--", node, "--frozen-intrinsics", script);
    expect(stderr).toContain("are missing: the program froze Error");
    expect(stderr).toContain("Incomplete: ");
  });

  it("the summary names what starves the thread pool, and what waits behind it", async () => {
    const service = await recorded();
    await Promise.all([service.load("/hash", 12, 4), service.load("/read", 2, 2)]);
    const { clock, summary } = await service.quit();
    expect(summary).toMatch(
      new RegExp(`A queue for the thread pool: .* hash at ${at("hash")}.* read at ${at("read")}`),
    );
    const rows = waitsIn("service.cpuprofile");
    expectClock(rows, "service.js", "hash", clock.hash);
    expect(expectClock(rows, "service.js", "read", clock.read).labels.waits_for).toBe("file");
  });

  it("the summary names the call that blocks the loop, and does not blame the peer", async () => {
    const service = await recorded();
    await Promise.all([service.load("/block", 1, 10), service.load("/parallel/5", 1, 3)]);
    const { clock, summary } = await service.quit();
    expect(summary).toMatch(new RegExp(`A blocked event loop: block at ${at("block")}`));
    expect(summary).not.toContain("slow peer");
    expectClock(waitsIn("service.cpuprofile", "blocked"), "service.js", "block", clock.block);
  });

  it("a running process gives its waits, and goes on", async () => {
    const service = await serve(node, "--inspect-port=0");
    const args = [bin, "record", "--waits", "-o", "pid.cpuprofile", "--pid", String(service.pid)];
    const recorder = spawn(process.execPath, [...args, "--duration", "4s"], { cwd });
    const ended = once(recorder, "exit");
    while (recorder.exitCode === null) await service.load("/serial/20", 2, 1);
    expect(await ended).toEqual([0, null]);
    await service.load("/serial/0", 1, 1);
    expect(json("summary", "pid.cpuprofile").findings[0]).toMatchObject({
      cause: "in series",
      line: lineOf("service.js", "serial"),
    });
  });

  it("sampled stacks share out the time of many waits, and say so", () => {
    const { stdout, stderr } = record("-o", "many.cpuprofile", "--", node, fixture("many.js"));
    const { often, seldom } = JSON.parse(stdout);
    const rows = waitsIn("many.cpuprofile");
    const total = rows.reduce((sum, { self }) => sum + self, 0) / 1e6;
    expect(Math.abs(total / (often + seldom) - 1)).toBeLessThan(0.1);
    expect(rows.slice(0, 2).map(({ line }) => line)).toEqual(
      ["often", "seldom"].map((mark) => lineOf("many.js", mark)),
    );
    expect(Math.abs(rows[1].self / 1e6 / total - seldom / (often + seldom))).toBeLessThan(0.15);
    expect(stderr).toContain("Estimated in part");
  });

  it("a wait keeps its stack if it is fetched while the program formats another", () => {
    const { stdout } = record("-o", "format.cpuprofile", "--", node, fixture("formatting.js"));
    expectClock(waitsIn("format.cpuprofile"), "formatting.js", "nap", parseFloat(stdout));
  });

  it("packages rank as their imports do when each is timed alone", () => {
    const timeOf = (name: string) => {
      const code = `const before = process.cpuUsage(); await import("${name}");
        const { user, system } = process.cpuUsage(before); console.log(user + system);`;
      return Number(execFileSync(node, ["--input-type=module", "-e", code], { cwd: fixture(".") }));
    };
    const names = ["marked", "typescript", "zod"];
    const alone = names.map((name) => Math.min(...[1, 2, 3].map(() => timeOf(name))));
    const runs = `imports-${name}`;
    const { stderr } = profpipe(
      ["record", "--runs", "5", "-o", runs, "--", node, fixture("imports.js")],
      { cwd },
    );
    expect(stderr).toContain("By package");
    const { rows, total } = json("top", runs, "--busy", "--by", "package");
    const selfOf = (wanted: string) => rows.find((row) => row.name === wanted).self;
    // Only those that are clearly apart have a rank.
    for (const [i, slower] of names.entries()) {
      const faster = names.filter((_, j) => alone[i] > 2 * alone[j]);
      for (const other of faster)
        expect(selfOf(slower), `${slower} over ${other}`).toBeGreaterThan(selfOf(other));
    }
    expect(rows[0].name).toBe("typescript");
    expect(selfOf("(runtime)") / total).toBeLessThan(0.25);
  });
});

it("--versus calls the gain of Promise.all real", () => {
  const run = [process.execPath, fixture("client-run.js"), ports[0]];
  const { stderr } = record(
    "--runs",
    "5",
    "-o",
    "versus",
    "--",
    ...run,
    "--versus",
    ...run,
    "together",
  );
  expect(stderr).toMatch(/^elapsed before: .* \(-\d.*verdict: real$/m);
});

it("a plain recording that is mostly idle suggests --waits", () => {
  const run = [process.execPath, fixture("client-run.js"), ports[0]];
  const { stderr } = profpipe(["record", "-o", "plain.cpuprofile", "--", ...run], { cwd });
  expect(stderr).toContain("profpipe record --waits");
  // An argument may be a secret.
  expect(stderr).not.toContain("profpipe record --waits --");

  writerIn(cwd)("a nap.cjs", "setTimeout(() => {}, 1000);");
  const napped = profpipe(["record", "-o", "plain.cpuprofile", "node", "a nap.cjs"], { cwd });
  expect(napped.stderr).toMatch(/\nNext\n {2}profpipe record --waits -- node 'a nap\.cjs'\n$/);
});

it("the waits of a minified bundle are on the lines of its source", async () => {
  const { build } = await import("esbuild");
  const outfile = join(cwd, "bundle.mjs");
  const entryPoints = [fixture("shapes.js")];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    minify: true,
    sourcemap: true,
    format: "esm",
    platform: "node",
  });
  const { stdout, stderr } = record(
    "--source-root",
    "/",
    "-o",
    "bundle.cpuprofile",
    "--",
    process.execPath,
    outfile,
    ...ports,
  );
  expect(stderr).not.toContain("warning");
  const rows = waitsIn("bundle.cpuprofile");
  expect(expectClock(rows, "shapes.js", "nested", JSON.parse(stdout).nested).name).toBe(
    "innermost",
  );
});

it("Julia's tasks have their waits, however many overlap", () => {
  const { stdout } = record("-o", "tasks.jlprofile", "--", tool("julia"), fixture("tasks.jl"));
  const [polled, napped] = stdout.split(" ").map((seconds) => 1000 * Number(seconds));
  const rows = waitsIn("tasks.jlprofile");
  expect(expectClock(rows, "tasks.jl", "poll", polled).labels.waits_for).toBe("timer");
  expectClock(rows, "tasks.jl", "nap", napped);
});

it("Julia 1.10 says that it cannot", () => {
  const { status, stderr } = profpipe(["record", "--waits", "--", tool("julia-1.10"), "-e", "1"], {
    cwd,
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining("needs Julia 1.12")]);
});
