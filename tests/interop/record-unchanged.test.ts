// A recorded program does what it does unrecorded, which each test finds out by running it so.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith, startRecording } from "../support/recording.js";
import { tool } from "../support/tools.js";

const scratch = scratchFolder();

const FILES = {
  "opts.env": "NODE_OPTIONS=--require ./setup.js --max-old-space-size=333\n",
  "small.env": "OTHER=1\nNODE_OPTIONS='--max-old-space-size=222'\n",
  "plain.env": "OTHER=2\n",
  "node.config.json": JSON.stringify({ nodeOptions: { require: ["./setup.js"] } }),
  "versions.json": JSON.stringify({
    configs: [20, 26].map((nodeVersion) => ({
      nodeVersion,
      config: { nodeOptions: { "max-http-header-size": nodeVersion * 1000 } },
    })),
  }),
  "setup.js": "globalThis.SETUP = (globalThis.SETUP ?? 0) + 1;",
  "show.js": `
    const heap = require("v8").getHeapStatistics().heap_size_limit;
    const { execArgv, argv, env } = process;
    console.log(globalThis.SETUP, heap, require("http").maxHeaderSize, env.OTHER, execArgv, argv.slice(2));
    (function planted() {
      const start = process.cpuUsage();
      while (process.cpuUsage(start).user < 5e4);
    })();
    process.send?.("sent");
    process.exitCode = 3;`,
  "fork.js": `
    require("child_process").fork("show.js", { execArgv: process.argv.slice(2) })
      .on("message", console.log).on("exit", (status) => (process.exitCode = status));`,
  "sync.js": `
    const { status } = require("child_process").spawnSync(process.argv[2], process.argv.slice(3), { stdio: "inherit" });
    process.exitCode = status;`,
  "package.json": JSON.stringify({ scripts: { start: "node --env-file=opts.env show.js" } }),
};

function on(node: string) {
  const PATH = dirname(node) + delimiter + process.env.PATH;
  const plain = { ...process.env, PATH, TMPDIR: scratch };
  for (const name of Object.keys(plain)) if (/^(VITEST|NODE_|npm_)/.test(name)) delete plain[name];

  /** Runs the command with and without profpipe, and expects the same output and status. */
  function compare(line: string | string[], files = {}, variables = {}) {
    const [program, ...args] = typeof line === "string" ? line.split(" ") : line;
    const cwd = folderWith(scratch, { ...FILES, ...files });
    const options = { cwd, env: { ...plain, ...variables }, encoding: "utf8" } as const;
    const { status, stdout } = spawnSync(program, args, options);
    expect(stdout).not.toBe("");
    const recorded = spawnSync(process.execPath, [bin, "record", "--", program, ...args], options);
    expect([recorded.status, recorded.stdout], recorded.stderr).toEqual([status, stdout]);
    return { cwd, stderr: recorded.stderr };
  }
  return { compare, env: plain };
}

const check = (cwd: string) =>
  profpipe(["check", "profpipe.cpuprofile", "--max", "60min"], { cwd });

function expectRecorded({ cwd }: { cwd: string }) {
  const { rows, captures } = profpipeJson(["top", "profpipe.cpuprofile"], { cwd });
  expect(rows.map(({ name }) => name)).toContain("planted");
  expect(captures[0].warnings.filter(({ incomplete }) => incomplete)).toEqual([]);
}

function expectUnrecorded({ cwd, stderr }: { cwd: string; stderr: string }, reason: string) {
  expect(stderr).toMatch(new RegExp(`not recorded.*${reason}`));
  if (existsSync(join(cwd, "profpipe.cpuprofile"))) expect(check(cwd).stderr).toContain(reason);
}

describe.each([
  ["node-oldest", "--experimental-permission"],
  ["node-current", "--permission"],
])("on %s", (release, permission) => {
  const node = realpathSync(tool(release));
  const { compare, env } = on(node);

  it.each(
    [
      "node --env-file=opts.env show.js",
      "node --env-file opts.env --env-file plain.env show.js",
      "node --env-file=opts.env --env-file-if-exists=small.env --env-file-if-exists=none show.js",
      "node -- show.js --env-file=opts.env",
      "node -- fork.js --env-file=opts.env",
      "node --env-file=opts.env fork.js",
      "node -- sync.js node --env-file=opts.env show.js",
      "npm -s start",
      `node -e process.loadEnvFile("opts.env");require("./fork.js")`,
      [["sh", "-c", `'${node}' --env-file=opts.env -e 'require("./show.js")' -- -x; exit $?`]],
      ...(release === "node-oldest"
        ? []
        : [
            "node --run start",
            "node --experimental-config-file=node.config.json --env-file=small.env show.js",
            "node --experimental-config-file=versions.json show.js",
            "node --experimental-default-config-file fork.js",
            "env node --experimental-default-config-file show.js",
          ]),
    ].map((each) => [each].flat()),
  )("the options in files count as ever for %s", (line) => {
    expectRecorded(compare(line));
  });

  it.each(["--no-warnings", ""])("the user's NODE_OPTIONS of %j hide a file's", (NODE_OPTIONS) => {
    expectRecorded(compare("node --env-file=opts.env show.js", {}, { NODE_OPTIONS }));
  });

  it("the program gets the descriptors that profpipe or a shell was given", () => {
    const reads = `for (const fd of [3, 7]) console.log(require("fs").readFileSync(fd, "utf8"))`;
    const [redirections, program] = [
      "3<plain.env 7< <(echo piped)",
      "node --env-file=opts.env reads.js",
    ];
    const { cwd } = compare(["bash", "-c", `${program} ${redirections}; exit`], {
      "reads.js": reads,
    });
    const line = `"$0" "$1" record -- ${program} ${redirections}`;
    const { stdout } = spawnSync("bash", ["-c", line, process.execPath, bin], { cwd, env });
    expect(String(stdout)).toBe("OTHER=2\n\npiped\n\n");
  });

  it("test coverage is what it is unrecorded", () => {
    const files = {
      "lib.js":
        "exports.pick = (x) => {\n  if (x) return 1;\n  return 2;\n};\nfunction never() {\n}\n",
      "lib.test.js": `require("node:test")("picks", () => require("./lib.js").pick(1));`,
    };
    const line = "node --test --experimental-test-coverage lib.test.js 2>&1 | grep -E '[|{]'";
    compare(["sh", "-c", line], files);
  });

  it("Node.js's own profiler runs beside ours, without a word", () => {
    const recorded = compare("node --cpu-prof --cpu-prof-name=own.cpuprofile show.js");
    expectRecorded(recorded);
    expect(recorded.stderr).toMatch(/^\nWrote /);
    expect(readFileSync(join(recorded.cwd, "own.cpuprofile"), "utf8")).toContain('"planted"');
  });

  it("a shell's child with options in a file keeps its channel and its descriptors", () => {
    const program = `require("child_process")
      .spawn("bash", ["-c", "node --env-file=opts.env reads.js <(echo piped)"], { stdio: [0, 1, 2, "ipc"] })
      .on("message", console.log)`;
    const reads = `console.log(require("fs").readFileSync(process.argv[2], "utf8")); require("./show.js"); process.exitCode = 0; process.argv.pop()`;
    expectRecorded(compare(["node", "-e", program], { "reads.js": reads }));
  });

  it.each(["SIGINT", "SIGTERM"])("and gets %s once", async (signal) => {
    const cwd = folderWith(scratch, {
      ...FILES,
      "app.js": `let count = 0;
        process.on("${signal}", () => ++count === 1 && setTimeout(() => process.exit(10 + count), 500));
        setInterval(() => {}, 1000);
        console.log(String(process.pid));`,
    });
    const args = ["--", "env", "node", "--env-file=opts.env", "app.js"];
    const { child, nextPid, ending } = startRecording(args, { cwd, env });
    await nextPid();
    process.kill(signal === "SIGINT" ? -child.pid : child.pid, signal);
    expect(await ending).toBe(11);
  });

  describe("the permission model", () => {
    const flags = `${permission} --allow-fs-read=${realpathSync(scratch)}/*`;
    const files = {
      "strict.js": `console.log(process.permission.has("child"))`,
      "strict.env": `NODE_OPTIONS=${flags}`,
      "run.sh": `node show.js\nif true; then\n  node ${flags} \\\n strict.js\nfi`,
      "tool.js": `#!/usr/bin/env -S node ${flags}\nconsole.log("tool")`,
      "package.json": JSON.stringify({ scripts: { start: `node ${flags} strict.js` } }),
    };

    it.each([
      `node ${flags} strict.js`,
      `node ${permission} -p process.permission.has("child")`,
      "node --env-file=strict.env strict.js",
      `node -- fork.js ${flags}`,
      `node sync.js node ${flags} strict.js`,
      "npm -s start",
      "sh run.sh",
      "./tool.js",
      "xargs -a /dev/null node --env-file=strict.env strict.js",
    ])("lets `%s` run unrecorded", (line) => {
      expectUnrecorded(compare(line, files), "permission model");
    });

    it("is noticed in NODE_OPTIONS", () => {
      const line = `NODE_OPTIONS="$NODE_OPTIONS ${flags}" node strict.js`;
      expectUnrecorded(compare(["node", "sync.js", "sh", "-c", line], files), "permission model");
    });

    it("is not taken for an argument of the script", () => {
      expectRecorded(compare(`node show.js ${permission}`));
    });
  });

  it.each([
    "--frozen-intrinsics",
    "--disallow-code-generation-from-strings",
    "--no-addons",
    "--pending-deprecation --throw-deprecation",
  ])("records a program with %s", (flags) => {
    expectRecorded(compare(`node ${flags} show.js`));
  });

  it("says that processes are missing once its folder is gone", () => {
    const TMPDIR = folderWith(scratch);
    const line = ["sh", "-c", `node show.js; rm -rf "$TMPDIR"/*; node show.js`];
    expect(check(compare(line, {}, { TMPDIR }).cwd).stderr).toContain("folder was removed");
  });

  it("lets a process run whose settings are damaged", () => {
    compare("node sync.js env PROFPIPE_RECORD={ node show.js");
  });

  it.runIf(process.getuid?.() === 0)("lets a child of another user run", () => {
    const program = `require("child_process").spawnSync("sh", ["-c", "echo $NODE_OPTIONS node"], { uid: 65534, cwd: "/", stdio: "inherit" })`;
    expectUnrecorded(compare(["node", "-e", program]), "another user");
  });

  describe("a worker that starts during a blocking call", () => {
    function run(block: string, isNested = false) {
      const cwd = folderWith(scratch, {
        "app.cjs": `
          const { Worker, isMainThread, workerData } = require("node:worker_threads");
          const fs = require("node:fs");
          if (isMainThread) {
            const done = new Int32Array(new SharedArrayBuffer(4));
            new Worker(__filename, { workerData: { done, isNested: ${isNested} } });
            ${block};
          } else if (workerData.isNested) {
            while (!fs.existsSync("blocked"));
            new Worker(__filename, { workerData: { done: workerData.done } });
          } else {
            (function hog() { for (let i = 0; i < 1e4; i++) globalThis.last = new Array(1000).fill(i); })();
            fs.writeFileSync("done", "");
            Atomics.store(workerData.done, 0, 1);
            Atomics.notify(workerData.done, 0);
          }`,
      });
      const args = [bin, "record", "--allocations", "node", "app.cjs"];
      expect(spawnSync(node, args, { cwd, env }).status).toBe(0);
      return profpipe(["check", "profpipe.heapprofile", "--max", "60MB"], { cwd });
    }
    const EXEC = `require("node:child_process").execSync("touch blocked; until [ -e done ]; do sleep 0.05; done")`;

    // It allocates 80 MB.
    it.each([
      ["execSync", EXEC],
      ["Atomics.wait", "Atomics.wait(done, 0, 0)"],
    ])("is recorded whole while the main thread is in %s", (_, block) => {
      expect(run(block).status).toBe(1);
    });

    it("is reported if another worker starts it", () => {
      expect(run(EXEC, true)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("blocking call"),
      });
    });
  });
});

describe("other runtimes", () => {
  const { compare } = on(process.execPath);
  const files = { "hello.js": `console.log("hello")` };

  it.each([
    ["deno run hello.js", "Deno"],
    ["node sync.js deno run -A hello.js", "Deno"],
  ])("`%s` runs, and is said not to be recorded", (line, name) => {
    tool("deno");
    const { cwd, stderr } = compare(line, files, { DENO_NO_UPDATE_CHECK: "1" });
    expect(stderr).toContain(`${name} is not recorded`);
    expect(check(cwd).status).toBe(2);
  });

  it("Node.js 10 runs, and is said not to be recorded", () => {
    expectUnrecorded(compare(["node", "sync.js", tool("node-10"), "hello.js"], files), "too old");
  });
});
