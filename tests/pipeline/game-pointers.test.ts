// Captures of older recorders, whose plain reading points at the wrong code. The figures are those
// that their programs printed.
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";

describe("Luau", () => {
  const cwd = join(import.meta.dirname, "fixtures/luau");

  it("marks no line that pays for the C function before it, and says so", () => {
    const { stdout } = profpipe(["source", "c.proflog"], { cwd });
    expect(stdout).not.toMatch(/> +\d/);
    expect(stdout).toContain("table.sort on line 6");
    expect(profpipeJson(["top", "c.proflog", "--by", "line"], { cwd }).notes[0]).toContain(
      "later line",
    );
  });

  it.each([
    ["small-allocations.proflog", 1760],
    ["small-cpu.proflog", 54e3],
  ])("counts the frames of %s that have no sample", (file, each) => {
    const timeline = profpipeJson(["timeline", file], { cwd });
    // The log does not have the frames after its last sample.
    expect(timeline.rows.length).toBeGreaterThan(1950);
    expect(timeline).toMatchObject({ median: null, p95: null, p99: null, worst: null, spikes: [] });
    expect(Math.abs(timeline.mean / each - 1)).toBeLessThan(0.1);
    expect(profpipe(["timeline", file], { cwd }).stdout).not.toMatch(/median:|█/);
  });

  it.each([
    [["game_frame=142..192"], 51],
    [["game_frame=142", "game_frame=192"], 2],
  ])("does not count the frames that %j leaves out", (conditions, count) => {
    const args = conditions.flatMap((each) => ["--where", each]);
    expect(profpipeJson(["timeline", "small-cpu.proflog", ...args], { cwd }).rows).toHaveLength(
      count,
    );
  });
});

describe("HashLink", () => {
  const cwd = join(import.meta.dirname, "fixtures/hashlink");

  it("blames the collector for the frames that it fills", () => {
    const { spikes } = profpipeJson(["timeline", "stutter.hlprofile.dump.gz"], { cwd });
    expect(spikes.slice(0, 4).map(({ causes }) => causes[0].path)).toEqual(
      Array(4).fill("(garbage collector)"),
    );
  });

  it("leads the summary to the calls of the functions that it loses", () => {
    const { stdout } = profpipe(["leaf.hlprofile.dump.gz"], { cwd });
    const lines = [...stdout.matchAll(/^ *(\d+) ms .* Leaf\.hx:(\d+)$/gm)];
    expect(lines.map(([, , line]) => line)).toEqual(["6", "8"]);
    [390, 154].forEach((truth, i) => expect(Math.abs(+lines[i][1] / truth - 1)).toBeLessThan(0.05));
    expect(stdout).toContain("loses the running function");
  });

  it("leaves out the time in which marks wait for the sampler", () => {
    const { rows } = profpipeJson(["top", "mark-wait.hlprofile.dump.gz", "--by", "mark"], { cwd });
    expect(rows.map(({ name }) => name)).toEqual(["work"]);
    expect(Math.abs(rows[0].self / 410e6 - 1)).toBeLessThan(0.1);
  });
});
