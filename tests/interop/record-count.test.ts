// The counted gate, from the recording to the verdict.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";
import { tool } from "../support/tools.js";

function project(files: Record<string, string>) {
  const cwd = folderWith(scratchFolder(), files);
  const run = (...args) => profpipe(args, { cwd });
  function count(output, ...command) {
    const result = run("record", "--count", "-o", output, "--", ...command);
    expect(result.status, result.stderr).toBe(0);
    return result;
  }
  function check(after, before, ...flags) {
    const { status, stdout, stderr } = run(
      "check",
      after,
      "--baseline",
      before,
      "--max-growth",
      "1%",
      "--json",
      ...flags,
    );
    expect(status, stderr).not.toBe(2);
    return { status, ...JSON.parse(stdout).rows[0] };
  }
  return { cwd, run, count, check, json: (...args) => profpipeJson(args, { cwd }) };
}

const APP = `
const WORDS = Array.from({ length: 24 }, (_, i) => "w" + i);
const SET = new Set(WORDS);
const isSlow = process.argv[2] === "b";
function isKeyword(word) {
  return isSlow ? WORDS.includes(word) : SET.has(word);
}
function digest(n) {
  for (let i = 0; i < 20_000_000; i++) n = (Math.imul(n, 31) + i) | 0;
  return n;
}
function scan(found) {
  for (let i = 0; i < 60_000; i++) found += isKeyword(WORDS[i % 24]);
  return found;
}
scan(digest(1));
// Only the first of these two has old objects to move when it sets off a collection.
const kept = Array.from({ length: 5000 }, (_, i) => ({ i }));
function split1() { for (let i = 0; i < 20; i++) "x".repeat(2e5).split("y"); }
function split2() { for (let i = 0; i < 20; i++) "x".repeat(2e5).split("y"); }
split1(), split2();
console.log(process.execArgv.length);`;

describe("Node.js", () => {
  const { cwd, run, count, check, json } = project({ "app.cjs": APP });
  const node = tool("node-oldest");
  const WORK = ["--where", "phase=work"];
  beforeAll(() => {
    count("runs", node, "app.cjs", "a", "--versus", node, "app.cjs", "b");
  });

  it("fails on a slower built-in, and names the function that calls it", () => {
    const { status, contributors } = check("runs/after", "runs/before", ...WORK);
    expect([status, contributors[0]]).toMatchObject([
      1,
      { name: "isKeyword", file: join(cwd, "app.cjs") },
    ]);
    const [{ name, line, labels }] = json(
      "diff",
      "runs/before",
      "runs/after",
      "--by",
      "function,builtin",
    ).rows;
    expect([name, line, labels.builtin]).toEqual([
      "isKeyword",
      5,
      expect.stringContaining("ArrayIncludes"),
    ]);
  });

  it("keeps a collection out of the function that set it off", () => {
    const { rows } = json("top", "runs/before", ...WORK);
    const selfOf = (name) => rows.find((row) => row.name === name).self;
    expect(selfOf("(garbage collector)")).toBeGreaterThan(selfOf("split1") / 2);
    expect(selfOf("split1") / selfOf("split2")).toBeCloseTo(1, 1);
  });

  it("passes on the same program, also if a shell starts it, and leaves nothing behind", () => {
    const { stdout } = count("again.pb.gz", "sh", "-c", `${node} app.cjs a; true`);
    expect(stdout).toBe("0\n");
    const { status, value, before } = check("again.pb.gz", "runs/before", ...WORK);
    expect(status).toBe(0);
    expect(Math.abs(value / before - 1)).toBeLessThan(0.005);
    const processes = json("top", "again.pb.gz", "--by", "process").rows.map(({ name }) => name);
    expect(processes.filter((name) => !name.startsWith("node"))).toEqual(["sh"]);
    expect(readdirSync(cwd).sort()).toEqual(["again.pb.gz", "app.cjs", "runs"]);
  });

  it("refuses a baseline of another processor, also from a store", () => {
    expect(run("check", "runs/before", "--save-baseline", "base.json").status).toBe(0);
    expect(run("store", "add", "builds", "runs/before").status).toBe(0);
    const statusOf = () => run("check", "store:builds", "--baseline", "base.json");
    expect(statusOf().status).toBe(0);
    const baseline = JSON.parse(readFileSync(join(cwd, "base.json"), "utf8"));
    const version = execFileSync(node, ["-p", "process.versions.node"], {
      encoding: "utf8",
    }).trim();
    expect(baseline.environment.runtime).toBe(`Node.js ${version}`);
    baseline.environment.processor = "Z80";
    writeFileSync(join(cwd, "base.json"), JSON.stringify(baseline));
    expect(statusOf()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("the processor Z80"),
    });
  });
});

it("names code by its sources, though V8 gives its address to other code", () => {
  // Each function is compiled, run and collected before the next, and runs a loop as long as its number.
  const { count, json } = project({
    "app.cjs": `
    for (let n = 1; n <= 6; n++) {
      const code = "(function f" + n + "() { let x = 0; for (let i = 0; i < " + n * 2000 + "; i++) x ^= i; return x; })()";
      require("vm").runInThisContext(code, { filename: "/f" + n + ".js" });
      for (let i = 0; i < 3; i++) gc({ type: "major", execution: "sync", flavor: "last-resort" });
    }`,
  });
  count(
    "out",
    tool("node-current"),
    "--expose-gc",
    "--max-lazy",
    "--no-opt",
    "--no-maglev",
    "--no-sparkplug",
    "--no-compilation-cache",
    "app.cjs",
  );
  const rows = json("top", "out", "--sort", "name").rows.filter(({ name }) => /^f\d/.test(name));
  expect(rows.map(({ name, self }) => [name, Math.round((6 * self) / rows.at(-1).self)])).toEqual(
    [1, 2, 3, 4, 5, 6].map((n) => [`f${n}`, n]),
  );
});

it("follows a worker and a forked Node.js, which keeps its channel and its standard error", () => {
  const { run, count, json } = project({
    "parent.cjs": `
    new (require("worker_threads").Worker)("0", { eval: true });
    require("child_process").fork("child.cjs").on("message", (text) => console.log(text));`,
    "child.cjs": `
    function digest(n) { for (let i = 0; i < 20_000_000; i++) n = (Math.imul(n, 31) + i) | 0; return n; }
    digest(1);
    process.send("done", () => process.disconnect());`,
  });
  const { stdout, stderr } = count("out", tool("node-current"), "parent.cjs");
  expect([stdout, stderr]).toEqual(["done\n", expect.not.stringContaining("Callgrind")]);
  const { rows } = json("top", "out", "--where", "phase=work");
  // Optimised, a round is a few instructions. A call of Math.imul alone would take 30.
  expect([rows[0].name, rows[0].self < 20 * 20_000_000]).toEqual(["digest", true]);
  expect(rows.filter(({ name }) => name.startsWith("Interpreter"))).toEqual([]);
  expect(run("check", "out", "--max", "10000M").status).toBe(0);
});

const ZIG = `
const std = @import("std");
noinline fn digest(rounds: u64) u64 {
    var hash: u64 = 1;
    for (0..rounds) |i| { hash = hash *% 31 +% i; std.mem.doNotOptimizeAway(hash); }
    return hash;
}
noinline fn planted(rounds: u64) u64 {
    var hash: u64 = 1;
    for (0..rounds) |i| { hash = hash *% 33 +% i; std.mem.doNotOptimizeAway(hash); }
    return hash;
}
pub fn main() void {
    const more = std.os.argv.len - 1;
    std.mem.doNotOptimizeAway(digest(5_000_000 + more) + planted(100_000 * more));
}`;

describe("Zig", () => {
  const { cwd, run, count, check, json } = project({ "app.zig": ZIG });
  beforeAll(() => {
    execFileSync(tool("zig"), ["build-exe", "app.zig", "-OReleaseFast", "-mcpu=baseline"], { cwd });
    count("before", "./app");
  });

  it("has Valgrind's own count, catches 2% more, and passes the same", () => {
    const args = ["--tool=callgrind", "--callgrind-out-file=own", "./app"];
    execFileSync(tool("valgrind"), args, { cwd, stdio: "ignore" });
    const [, total] = /^totals: (\d+)/m.exec(readFileSync(join(cwd, "own"), "utf8"));
    // The program walks its environment, to which the recorder adds a few variables.
    expect(Math.abs(json("top", "before").total - Number(total))).toBeLessThan(500);

    count("after", "./app", "more");
    const { status, contributors } = check("after", "before");
    expect([status, contributors[0].name]).toEqual([1, "app.planted"]);
    count("after", "./app");
    expect(check("after", "before").status).toBe(0);
  });

  it("counts each child once", () => {
    count("twice", "sh", "-c", "./app; (./app; true); true");
    const selfIn = (name) => json("top", name).rows[0];
    expect(selfIn("twice")).toMatchObject({ name: "app.digest", self: 2 * selfIn("before").self });
  });

  it("passes no check if a process was killed", () => {
    const { stderr } = count("killed", "sh", "-c", "mkfifo p; cat p & exec 3>p; kill -9 $!; wait");
    expect(stderr).toContain("its counts are missing");
    expect(run("check", "killed", "--max", "1000M").status).toBe(2);
  });

  it("says how to get Valgrind", () => {
    const { status, stderr } = profpipe(["record", "--count", "./app"], {
      cwd,
      env: { PATH: cwd },
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("apt-get install valgrind")]);
  });
});

describe("a process that forks, replaces itself or fails", () => {
  const { cwd, run, count, json } = project({
    "app.c": `
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    volatile long sum;
    __attribute__((noinline)) void work(void) { for (long i = 0; i < 1000000; i++) sum += i; }
    int main(int count, char **args) {
      work();
      switch (atoi(args[1])) {
        case 1: return system("true");
        case 2: if (!vfork()) execl("/bin/true", "true", NULL); wait(0); break;
        case 3: execl("/bin/sh", "sh", "-c", "/bin/true; /bin/true; true", NULL);
        case 4: if (!syscall(SYS_fork)) _exit(0); wait(0); break;
        case 5: syscall(SYS_execve, "/bin/true", args, NULL); break;
        case 7: return system("kill -SEGV $$") * 0;
        case 8: return 3;
        case 10: { int life[2]; pipe(life); if (!fork()) { close(life[1]); read(life[0], args[0], 1); sleep(1); } break; }
        case 11: __asm__(".byte 0x66, 0x4D, 0x0F, 0x57, 0xED"); break;
        case 9: raise(SIGTERM);
        case 6: { int ready[2]; pipe(ready); int child = fork(); if (!child) { write(ready[1], "", 1); pause(); } read(ready[0], args[0], 1); kill(child, SIGKILL); wait(0); }
      }
    }`,
  });
  const workIn = (name) => json("top", name).rows.find((row) => row.name === "work").self;
  beforeAll(() => {
    execFileSync("gcc", ["-O1", "-w", "app.c", "-o", "app"], { cwd });
    count("plain", "./app", "0");
  });

  it.each([
    ["system", "1"],
    ["vfork", "2"],
    ["exec", "3"],
    ["a child that ends after it", "10"],
  ])("has its work counted once with %s", (name, way) => {
    count(name, "./app", way);
    expect(workIn(name)).toBe(workIn("plain"));
    expect(run("check", name, "--max", "1000M").status).toBe(0);
  });

  it.each([
    ["was forked without the C library", "4"],
    ["replaced itself without the C library", "5"],
    ["was killed", "6"],
    ["crashed with SIGSEGV", "7"],
  ])("passes no check if it %s", (what, way) => {
    expect(count(way, "./app", way).stderr).toContain(what);
    expect(run("check", way, "--max", "1000M").status).toBe(2);
  });

  it("says what to do about the instruction of HashLink's that Valgrind lacks", () => {
    const { stderr } = run("record", "--count", "-o", "zero", "--", "./app", "11");
    expect(stderr).toContain("Compile the Haxe to C");
    expect(run("check", "zero", "--max", "1000M").status).toBe(2);
  });

  it.each([
    ["failed", "8", "the exit status 3"],
    ["was stopped", "9", "stopped by SIGTERM"],
  ])("is not compared with a whole run if it %s", (_, way, words) => {
    const { stderr } = run("record", "--count", "-o", way, "--", "./app", way);
    const checked = run("check", way, "--baseline", "plain", "--max-growth", "1%");
    expect([checked.status, stderr + checked.stderr]).toEqual([2, expect.stringContaining(words)]);
  });
});

it("keeps a collector that goes by the clock, as Luau's does, out of the work", () => {
  const { cwd, count, json } = project({
    "app.c": `
    volatile long sum;
    void sweep(void) { for (long i = 0; i < 1000000; i++) sum += i; }
    void luaC_step(void) { sweep(); }
    int main(void) { luaC_step(); sweep(); sweep(); }`,
  });
  execFileSync("gcc", ["app.c", "-o", "app"], { cwd });
  count("out", "./app");
  const [work, gc] = json("top", "out", "--by", "phase").rows;
  expect([work.name, gc.name, work.self / gc.self]).toEqual(["work", "gc", expect.closeTo(2, 1)]);
});

it("names Julia's functions, and keeps their compilation apart", () => {
  const { count, json } = project({
    "app.jl": `@noinline digest(n) = (x = 1.0; for i in 1:n; x = x * 0.999 + 1 / i; end; x)
    exit(digest(20_000_000) > 0 ? 0 : 1)`,
  });
  count("out", tool("julia"), "--startup-file=no", "app.jl");
  const { rows, total } = json("top", "out", "--where", "phase=work");
  expect(rows[0]).toMatchObject({ name: "digest", file: expect.stringMatching(/app\.jl$/) });
  expect(rows[0].self).toBeGreaterThan(0.9 * total);
  const phases = json("top", "out", "--by", "phase").rows.map(({ name }) => name);
  expect(phases.sort()).toEqual(["compile", "startup", "work"]);
});
