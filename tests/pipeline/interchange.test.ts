import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";

const cwd = scratchFolder();
const run = (...args) => profpipe(args, { cwd });
const json = (...args) => profpipeJson(args, { cwd });
const selves = ({ rows }) => rows.map(({ name, self }) => [name, self]);

describe("mangled names", () => {
  // main calls game::World::step, which calls operator new, which the profile says to drop.
  const profile = join(import.meta.dirname, "fixtures/pprof/mangled.pb");

  it("of pprof are demangled unless that is turned off, and frames are dropped as pprof drops them", () => {
    expect(selves(json("top", profile))).toEqual([
      ["game::World::step", 1e9],
      ["main", 0],
    ]);
    expect(run("top", profile).stderr).toBe("");
    expect(selves(json("top", profile, "--no-demangle"))).toEqual([
      ["_ZN4game5World4stepEv", 1e9],
      ["main", 0],
    ]);
    expect(run("top", profile, "--no-demangle").stderr).toBe("");
  });

  it("of perf are always demangled", () => {
    writeFileSync(
      join(cwd, "perf"),
      "shop 41 1.000000: 5 cycles:\n\t 63c _Z4betav+0x1 (/srv/shop)\n",
    );
    expect(selves(json("top", "perf"))).toEqual([["beta", 5]]);
  });
});

describe.each(["out.pb.gz", "out.speedscope.json"])("%s, read back,", (output) => {
  const sampled = {
    sample_rate: 0.25,
    allocs: [{ type: "Int", size: 8, stacktrace: [{ func: "f", file: "a.jl", line: 1 }] }],
  };
  writeFileSync(join(cwd, "sampled"), JSON.stringify(sampled));

  it("keeps its sample rate, and that it was scaled up", () => {
    run("convert", "sampled", "--no-estimate", "-o", output);
    expect(run("top", output, "--no-estimate").stdout).toContain("Sampled at a rate of 0.25");
    expect(json("top", output).total).toBe(32);
    run("convert", "sampled", "-o", output);
    expect(run("top", output).stdout).toContain("Estimated");
    expect(json("top", output, "--estimate").total).toBe(32);
  });

  it.each([
    ["Partial", "3 a.luau,f,1\n4 a.lu", ["--partial"]],
    ["Incomplete", "a;b 3\na;c\na;d 4\n", []],
  ])("keeps the mark %s, and passes no check", (mark, text, flags) => {
    writeFileSync(join(cwd, "damaged"), text);
    expect(run("convert", "damaged", "-o", output, ...flags).status).toBe(0);
    expect(run("top", output).stdout).toContain(`${mark}: `);
    expect(run("check", output, "--max", "1e9").status).toBe(2);
  });
});

describe("a Roblox heap report", () => {
  const before = join(root, "packages/importers/roblox/fixtures/heap-report.json");
  const grown = readFileSync(before, "utf8").replace(
    /6000|8500|10000/g,
    (size) => `${+size + 3000}`,
  );
  writeFileSync(join(cwd, "after"), grown);

  it("gives its tree, or the table that --by names", () => {
    expect(json("tree", before).root.children).toMatchObject([
      { name: "registry", self: 1000, total: 10_000 },
    ]);
    expect(selves(json("top", before, "--by", "userdata"))).toEqual([
      ["Instance", 1200],
      ["CFrame", 800],
    ]);
    expect(run("convert", before, "--to", "html").stdout).toContain("onAdded");
  });

  it("says what grew with diff, which leaks points to", () => {
    expect(json("diff", before, "after").rows[0]).toMatchObject({ name: "items", delta: 3000 });
    expect(json("diff", before, "after", "--by", "category").rows).toMatchObject([
      { name: "Inventory", delta: 3000 },
    ]);
    expect(run("leaks", before, "after")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("diff for what grew"),
    });
  });
});
