// Holds the figures of real Julia programs to what Julia or the system measured in the same run.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { collectStacks, read } from "@profpipe/core";
import { julia as importers } from "@profpipe/importer-julia";
import { estimate } from "@profpipe/operators";
import { lastValueFrom } from "rxjs";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const timeout = 600_000;
const sum = (rests) => rests.reduce((total, { weight }) => total + weight, 0);
const restOf = ({ rests }, name) => sum(rests.filter((rest) => rest.name === name));

function prepare(julia: string) {
  const cwd = scratchFolder();
  const run = (...args) => profpipe(args, { cwd });
  const record = (name, flags, ...args) =>
    run("record", ...flags, "-o", name, "--", tool(julia), "--startup-file=no", ...args);
  beforeAll(() => {
    cpSync(join(root, "tests/interop/fixtures/julia"), cwd, { recursive: true });
    const [, script] = /include\("(.*)"\)/.exec(run("formats", "julia").stdout);
    writeFileSync(join(cwd, "Profpipe.jl"), readFileSync(script));
  });
  return { cwd, run, record, json: (...args) => profpipeJson(args, { cwd }) };
}

describe.each(["julia", "julia-1.10"])("%s", { timeout }, (julia) => {
  const { cwd, run, record, json } = prepare(julia);
  const check = (name, ...flags) => run("check", `${name}.jlprofile`, ...flags).status;

  async function accountOf(name, metric?) {
    const from = read(join(cwd, `${name}.jlprofile`), importers());
    const stacks = from.pipe(estimate(), collectStacks({ accounts: true, from, metric }));
    return (await lastValueFrom(stacks)).accounts[0];
  }

  let truth: Record<string, number>;
  beforeAll(() => {
    const args = ["--startup-file=no", "truths.jl"];
    const output = execFileSync(tool(julia), args, { cwd, encoding: "utf8", stdio: "pipe" });
    const lines = output.trim().split("\n");
    truth = Object.fromEntries(lines.map((line) => line.split(" ")).map(([k, v]) => [k, +v]));
    expect(record("script.jlprofile", [], "-t", "2", "--gcthreads=2", "script.jl").status).toBe(0);
  }, timeout);

  describe("allocations", () => {
    test.each(["small", "large", "none", "solve", "old", "new", "rare"])(
      "those of %s add up to what @allocated says",
      async (name) => {
        const { sampled, rests } = await accountOf(name);
        // From 1.12 on, Julia counts what malloc handed out, which varies a little.
        expect(Math.abs(sampled + sum(rests) - truth[name])).toBeLessThanOrEqual(truth[name] / 100);
      },
    );

    test("an ordinary program leaves only headers and padding, and no object", async () => {
      expect((await accountOf("old")).rests.map(({ name }) => name)).toEqual([
        "(headers and padding)",
      ]);
      expect(await accountOf("old", "count")).toMatchObject({
        sampled: truth.old_count,
        rests: [],
        isCounted: true,
      });
      expect(run("top", "old.jlprofile").stdout).not.toContain("Estimated");
    });

    test("a large object that the sampler missed, and a library's malloc, are not sampled", async () => {
      expect(restOf(await accountOf("rare"), "(not sampled)")).toBeGreaterThan(16e6);
      expect(restOf(await accountOf("solve"), "(not sampled)")).toBeGreaterThan(0.9 * truth.solve);
    });

    test("none at all pass a budget of 0, without a warning", () => {
      expect(run("check", "none.jlprofile", "--max", "0")).toMatchObject({ status: 0, stderr: "" });
    });

    test("a stack that Julia cut is unplaced", () => {
      const { rows } = json("top", "cut.jlprofile", "--by", "unplaced");
      expect(rows.find(({ name }) => name === "cut stacks").self).toBeGreaterThan(800);
    });
  });

  describe("time", () => {
    test.each(["short", "long", "child"])("%s has the time of its own clocks", async (name) => {
      const { elapsed, cpu, otherPrograms, otherThreads } = (await accountOf(name)).totals;
      expect(elapsed).toBeGreaterThanOrEqual(truth[`${name}_elapsed`]);
      // The sampler interrupts each thread, and may be charged up to a 25th of the time for that.
      const difference = cpu - otherPrograms - otherThreads - truth[`${name}_cpu`];
      expect(Math.abs(difference)).toBeLessThan(20e6 + elapsed / 25);
    });

    test("a child's time is that of other programs", async () => {
      const programs = restOf(await accountOf("child", "time"), "(other programs)");
      expect(programs / truth.shell).toBeGreaterThan(0.95);
      expect(programs - truth.shell).toBeLessThan(50e6);
    });

    test("BLAS's time is that of other threads, and the sampler's is not", async () => {
      expect((await accountOf("blas")).totals.otherThreads).toBeGreaterThan(truth.blas_cpu / 10);
      expect((await accountOf("long")).totals.otherThreads).toBeLessThan(truth.long_cpu / 20);
    });
  });

  describe("a recorded script", () => {
    test("has no busy time in the collector's waiting thread", () => {
      const costs = (...flags) =>
        json("top", "script.jlprofile", "--by", "cost", ...flags).rows.map(({ name }) => name);
      expect(costs()).toContain("waiting collector thread");
      expect(costs("--busy")).not.toContain("waiting collector thread");
    });

    test("keeps its top-level lines, but not those of a macro's file", () => {
      const { stdout, stderr } = run("source", "script.jlprofile", "top-level", "--json");
      const lines = JSON.parse(stdout).rows.filter(({ total }) => total > 0);
      expect([stderr, lines.map(({ line }) => line)]).toEqual(["", [5]]);
    });
  });

  describe("default reports and verdicts", () => {
    test("the summary leaves the collector's waiting thread out of its tables", () => {
      const { stdout } = run("script.jlprofile");
      const awake = json("top", "script.jlprofile", "--busy").rows;
      const [, none = "0"] = /^ *([\d,]+) .*%.*%.*\(none\)$/m.exec(stdout) ?? [];
      expect(+none.replaceAll(",", "")).toBeLessThanOrEqual(
        awake.find(({ name }) => name === "(none)")?.self ?? 0,
      );
      expect(stdout).not.toContain("waiting collector thread");
    });

    test.each([
      ["small", "2MiB"],
      ["large", "2MiB"],
      ["solve", "200KiB"],
      ["rare", "2MiB"],
    ])("%s is over a budget of %s, and within one a little above the truth", (name, budget) => {
      const fair = `${Math.ceil(1.02 * truth[name])}`;
      expect([check(name, "--max", budget), check(name, "--max", fair)]).toEqual([1, 0]);
    });

    test.each([
      ["new", "old"],
      ["long", "short"],
    ])("%s has grown from %s", (after, before) => {
      expect(check(after, "--baseline", `${before}.jlprofile`)).toBe(1);
    });

    test("fewer allocations pass", () => {
      expect(check("old", "--baseline", "new.jlprofile")).toBe(0);
    });

    test("the default report has the object that the sampler missed", () => {
      const [first] = json("top", "rare.jlprofile").rows;
      expect(first.name).toBe("(not sampled)");
      expect(first.self / truth.rare).toBeCloseTo(1, 2);
    });
  });
});

describe("a script that uses the profiler itself", { timeout }, () => {
  const ALLOCATIONS = ["--allocations", "--sample-rate", "0.0001"];
  describe.each([
    ["julia", "@profile", [], 'include("own-profile.jl")'],
    ["julia-1.10", "Profile.clear", [], "Profile.clear(); sleep(0.1)"],
    ["julia", "Profile.init", [], "Profile.init(delay = 0.001); sleep(0.1)"],
    ["julia-1.10", "Allocs.@profile", ALLOCATIONS, "Profile.Allocs.@profile zeros(9)"],
  ])("on %s, %s", (julia, _, flags, code) => {
    const { run, record } = prepare(julia);
    test("leaves an incomplete capture", () => {
      const recorded = record("own.jlprofile", flags, "-e", "import Profile", "-e", code);
      expect(recorded).toMatchObject({
        status: 0,
        stderr: expect.stringContaining("used Julia's profiler itself"),
      });
      expect(run("check", "own.jlprofile", "--max", "1000000000").status).toBe(2);
    });
  });
});
