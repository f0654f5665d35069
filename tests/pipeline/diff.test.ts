import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";

const folder = scratchFolder();
function file(name: string, ...lines: string[]) {
  writeFileSync(join(folder, name), lines.map((line) => `${line}\n`).join(""));
  return join(folder, name);
}

// Luau's profiles: microseconds, then frames from the innermost. The later checkout is elsewhere,
// and has a comment at the top.
const before = file(
  "before.out",
  "30 /a/g.luau,draw,5;/a/g.luau,,1",
  "10 /a/g.luau,,9;/a/g.luau,,1",
  "7 /a/g.luau,same,20;/a/g.luau,,1",
);
const after = file(
  "after.out",
  "20 /b/g.luau,draw,7;/b/g.luau,,1",
  "10 /b/g.luau,,11;/b/g.luau,,1",
  "7 /b/g.luau,same,22;/b/g.luau,,1",
  "50 /b/g.luau,plan,30;/b/g.luau,,1",
);
const both = ["diff", before, after, "--strip-path", "/a", "--strip-path", "/b"];
const zig = join(root, "packages/importers/zig/fixtures");

describe("diff", () => {
  it("gives self values and totals as JSON", () => {
    expect(profpipeJson(both)).toMatchObject({
      metric: "time",
      unit: "nanoseconds",
      before: 47_000,
      after: 87_000,
      rows: [
        { name: "plan", file: "g.luau", before: 0, after: 50_000, delta: 50_000, status: "new" },
        { name: "draw", line: 7, before: 30_000, after: 20_000, delta: -10_000 },
        { name: "", line: 1, delta: 0, total: { before: 47_000, after: 87_000 } },
      ],
    });
  });

  it("shows people the rows that changed, with signs and marks", () => {
    const { stdout, stderr } = profpipe(both);
    expect(stdout).toMatch(/\+50\.0 µs.* new +plan/);
    expect(stdout).toMatch(/-10\.0 µs +-33\.3%.* draw/);
    expect(stdout).not.toMatch(/same|anonymous/);
    expect(stderr).toBe("");
    expect(profpipe([...both, "--min", "0"]).stdout).toContain("(anonymous)");
  });

  it("makes a tree, and normalizes", () => {
    const { root: top } = profpipeJson([...both, "--tree", "--normalize"]);
    expect(top.delta).toBe(0);
    expect(top.children[0].children.find(({ name }) => name === "draw").before).toBeCloseTo(
      (30_000 * 87) / 47,
    );
  });

  it("warns of a pattern only if it matches in neither run", () => {
    expect(profpipe([...both, "--focus", "plan"]).stderr).toBe("");
    expect(profpipe([...both, "--focus", "plna"]).stderr).toBe(
      'warning: focus "plna" matches nothing.\n',
    );
  });

  it("reads one run from standard input", () => {
    const { rows } = profpipeJson(["diff", "-", before], { input: readFileSync(before) });
    expect(rows).toEqual([]);
  });

  it("compares a section that only one input has with nothing", () => {
    const report = readFileSync(join(zig, "small.report.txt"), "utf8");
    const twice = file("twice.txt", report, report);
    const [first, second] = profpipeJson(["diff", join(zig, "small.report.txt"), twice]).sections;
    expect(first.rows).toEqual([]);
    expect(second).toMatchObject({ name: `${first.name}#2`, before: 0, after: first.after });
    expect(profpipe(["diff", twice, twice, "--to", "folded"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--section"),
    });
  });

  it("refuses other units, and names both inputs", () => {
    const { status, stderr } = profpipe(["diff", before, join(zig, "small.report.txt")]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/before\.out.*small\.report\.txt/)]);
  });

  it("never writes over an input", () => {
    expect(profpipe([...both, "--json", "-o", before]).status).toBe(2);
    expect(readFileSync(before, "utf8")).toMatch(/^30 /);
  });
});

describe("an exported diff", () => {
  function exported(name: string) {
    expect(profpipe([...both, "-o", join(folder, name)])).toMatchObject({ status: 0, stderr: "" });
    return join(folder, name);
  }

  it("has one line for both runs in folded stacks", () => {
    const lines = readFileSync(exported("d.folded"), "utf8").trim().split("\n");
    expect(lines.map((line) => line.split(" ").slice(-2).join(" ")).sort()).toEqual([
      "0 50000",
      "10000 10000",
      "30000 20000",
      "7000 7000",
    ]);
  });

  it("has what grew and what shrank in speedscope", () => {
    const { profiles } = JSON.parse(readFileSync(exported("d.speedscope.json"), "utf8"));
    expect(profiles).toMatchObject([
      { name: expect.stringContaining("grew"), weights: [50_000] },
      { name: expect.stringContaining("shrank"), weights: [10_000] },
    ]);
  });

  it("has the earlier run negated in pprof", () => {
    const { rows } = profpipeJson(["top", exported("d.pb.gz")]);
    expect(rows.filter(({ self }) => self !== 0)).toMatchObject([
      { name: "plan", self: 50_000 },
      { name: "draw", self: -10_000 },
    ]);
  });
});
