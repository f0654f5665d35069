import { execFileSync } from "node:child_process";
import { cpSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf, root, scratchFolder, textOf } from "../support/paths.js";

const cwd = scratchFolder();
const fixtures = join(import.meta.dirname, "fixtures");
const fixture = (name) => join(fixtures, name);
const sum = (rows, key) => rows.reduce((all, row) => all + row[key], 0);

function record(script, ...args) {
  const name = `${script}${args}.cpuprofile`;
  cpSync(fixture(`node/${script}`), join(cwd, script));
  execFileSync(process.execPath, ["--cpu-prof", "--cpu-prof-name", name, script, ...args], { cwd });
  return join(cwd, name);
}

describe("lines", () => {
  it("gives V8's own ticks to each line, marks the hot one, and notices a later edit", () => {
    const capture = record("hot-line.cjs");
    const node = jsonOf(capture).nodes.find(
      ({ callFrame }) => callFrame.functionName === "handler",
    );
    const { rows, total } = profpipeJson(["top", capture, "--by", "line", "--metric", "samples"]);
    const hot = rows.find(({ name }) => name === "handler");
    expect(hot.line).toBe(6);
    // Newer releases of V8 list a line once for each of its columns.
    const ticks = node.positionTicks.filter(({ line }) => line === 6);
    // A sample that V8 takes as it leaves optimised code is not among its ticks.
    expect(Math.abs(hot.self - sum(ticks, "ticks"))).toBeLessThan(4);
    expect([total, sum(rows, "self")]).toEqual(Array(2).fill(jsonOf(capture).samples.length));

    expect(profpipe(["source", capture], { cwd })).toMatchObject({
      stdout: expect.stringMatching(/> 6 +for .*all the time/),
      stderr: "",
    });
    const later = new Date(Date.now() + 60_000);
    utimesSync(join(cwd, "hot-line.cjs"), later, later);
    expect(profpipe(["source", capture], { cwd }).stderr).toContain(
      "was written after the capture",
    );

    const elsewhere = profpipe(["source", capture], { cwd: fixture("luau") });
    expect(elsewhere.stdout).not.toContain("all the time");
    expect(elsewhere.stderr).toMatch(/is outside the source root.*--source-root/);
  });

  describe("a recursion whose innermost call has a line", () => {
    const f = { functionName: "f", url: "file:///a.js", lineNumber: 0, columnNumber: 10 };
    const nodes = [
      { id: 1, callFrame: { functionName: "(root)" }, children: [2] },
      { id: 2, callFrame: f, children: [3] },
      { id: 3, callFrame: f, hitCount: 4, positionTicks: [{ line: 3, ticks: 4 }] },
    ];
    const capture = join(cwd, "recursion.cpuprofile");
    writeFileSync(capture, JSON.stringify({ nodes, startTime: 0, endTime: 4 }));

    it.each(["direct", "collapse", "flat", "flatc"])("is folded by %s", (mode) => {
      const { root } = profpipeJson(["tree", capture, "--recursion", mode]);
      expect(root.children).toMatchObject([{ name: "f", self: 4000, children: [] }]);
    });

    it("passes a baseline of version 1, whose rows are on definitions", () => {
      const sections = [{ total: 4000, rows: [{ name: "f", file: "/a.js", line: 1, self: 4000 }] }];
      const saved = {
        baselineVersion: 1,
        metric: "time",
        unit: "nanoseconds",
        by: ["line"],
        conditions: [],
        sections,
      };
      writeFileSync(join(cwd, "old.json"), JSON.stringify(saved));
      expect(
        profpipeJson(["check", capture, "--by", "line", "--each-row", "--baseline", "old.json"], {
          cwd,
        }).passed,
      ).toBe(true);
    });
  });

  it.each([
    [{ 3: 95, 4: 5 }, "50us", [3, 1]],
    [{ 3: 70, 4: 30 }, "30us", [1]],
    [{ 3: 70, 4: 30 }, "1s", [3, 4]],
  ])(
    "keeps of the lines %j until %s only those that cannot have run later",
    (ticks, until, lines) => {
      const positionTicks = Object.entries(ticks).map(([line, ticks]) => ({
        line: Number(line),
        ticks,
      }));
      const nodes = [
        { id: 1, callFrame: { functionName: "(root)" }, children: [2] },
        {
          id: 2,
          callFrame: { functionName: "f", url: "file:///a.js", lineNumber: 0 },
          positionTicks,
        },
      ];
      const input = JSON.stringify({
        nodes,
        startTime: 0,
        endTime: 101,
        samples: Array(100).fill(2),
        timeDeltas: Array(100).fill(1),
      });
      expect(
        profpipeJson(["top", "-", "--by", "line", "--until", until], { input }).rows.map(
          ({ line }) => line,
        ),
      ).toEqual(lines);
    },
  );

  it("tells functions on one line apart by column", () => {
    const { stdout } = profpipe(["top", fixture("node/one-line-bundle.cpuprofile")]);
    expect(stdout.match(/b\.js:\S+/g)).toEqual(["b.js:1:901", "b.js:1:11"]);
  });

  it.each(["top", "tree"])("%s --by line says when there are only definitions", (command) => {
    const notesOf = (file) => profpipeJson([command, file, "--by", "line"]).notes;
    expect(notesOf(join(root, "packages/importers/luau/fixtures/gc.out"))).toEqual([
      expect.stringContaining("definition"),
    ]);
    expect(notesOf(fixture("hashlink/marks.hlprofile.dump.gz"))).toBeUndefined();
  });

  it("shows the source of a .mem file from the file itself", () => {
    const lines = [
      "        - function f(n)",
      "       64     a = zeros(n)",
      "      512     [a; a]",
      "        - end",
    ];
    writeFileSync(join(cwd, "gone.jl.1.mem"), `${lines.join("\n")}\n`);
    const { rows } = profpipeJson(["source", "gone.jl.1.mem"], { cwd });
    expect(rows.map(({ self, text }) => [self, text])).toEqual(
      lines.map((line) => [Number(line.slice(0, 9)) || 0, line.slice(10)]),
    );
  });

  it("spells out the control characters in source text", () => {
    writeFileSync(
      join(cwd, "Marks.hx"),
      textOf(fixture("hashlink/Marks.hx")).replace("var t", "/*\x1b[2J*/ var t"),
    );
    const { stdout } = profpipe(["source", fixture("hashlink/marks.hlprofile.dump.gz")], { cwd });
    expect([stdout.includes("\x1b"), stdout.includes("\\x1b[2J")]).toEqual([false, true]);
  });
});

describe("times", () => {
  it.each([[[]], [["saturated"]]])("finds the stall of a real server: %j", (args) => {
    const capture = record("stalling-server.cjs", ...args);
    const { spikes, rows, total } = profpipeJson(["timeline", capture]);
    expect(spikes[0].causes[0].path).toContain("rebuildIndex");
    expect(spikes[0].total).toBeGreaterThan(250e6);
    expect([total, sum(rows, "total")]).toEqual(
      Array(2).fill(profpipeJson(["top", capture, "--busy"]).total),
    );

    const range = ["--from", `${spikes[0].start}ns`, "--until", `${spikes[0].end}ns`];
    expect(profpipeJson(["top", capture, "--busy", ...range]).total).toBe(spikes[0].total);
    expect(profpipeJson(["timeline", capture, ...range]).rows[0].start).toBe(spikes[0].start);
  });

  const game = fixture("hashlink/slow-frame.hlprofile.dump.gz");

  it("finds the slow frames of a HashLink game, worst first", () => {
    const { spikes, rows } = profpipeJson(["timeline", game, "--by", "game_frame"]);
    expect(rows).toHaveLength(60);
    expect(spikes.map(({ labels, causes }) => [labels.game_frame, causes[0].path])).toEqual([
      [37, expect.stringContaining("replanPaths")],
      [12, expect.stringContaining("saveGame")],
    ]);
    expect(profpipe(["timeline", game]).stdout).toMatch(/^37 .*█{40} {2}spike 1$/m);
  });

  it("picks a range of frames, and sorts them as numbers", () => {
    const query = [game, "--where", "game_frame=8..11", "--sort", "name"];
    const names = (nodes) => nodes.map(({ name }) => name);
    expect(names(profpipeJson(["top", ...query, "--by", "game_frame"]).rows)).toEqual([
      "8",
      "9",
      "10",
      "11",
    ]);
    expect(names(profpipeJson(["top", ...query, "--by", "state,game_frame"]).rows).at(-1)).toBe(
      "running, 11",
    );
    expect(
      names(profpipeJson(["tree", ...query, "--label-root", "game_frame"]).root.children).at(-1),
    ).toBe("game_frame 11");
  });

  it("splits a game's time by its marks, as the program waited", () => {
    const { rows, total } = profpipeJson([
      "top",
      fixture("hashlink/marks.hlprofile.dump.gz"),
      "--by",
      "mark",
    ]);
    expect(rows.slice(0, 2).map(({ name, self }) => [name, self / total])).toEqual([
      ["render", expect.closeTo(0.75, 1)],
      ["physics", expect.closeTo(0.25, 1)],
    ]);
  });

  const heap = fixture("luau/fields-1.json.gz");
  it.each([
    ["summary"],
    ["info"],
    ["top"],
    ["tree"],
    ["source"],
    ["callers", "."],
    ["timeline"],
    ["retained"],
    ["why", "table"],
    ["leaks", heap],
    ["ledger"],
    ["diff", heap],
    ["convert", "--to", "folded"],
    ["check", "--max", "1"],
  ])("%s refuses --from on a capture without times", (command, ...args) => {
    expect(profpipe([command, heap, ...args, "--from", "1s"])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("has no times"),
    });
  });

  it.each([
    [["top", game, "--from", "500"], "Expected a time with its unit"],
    [["timeline", game, "--every", "1s", "--by", "mark"], "not by both"],
    [["check", game, "--from", "1min", "--max", "1s"], "no sample is in that stretch"],
  ])("refuses %j", (args, message) => {
    expect(profpipe(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });
});

it("names what Julia's runtime costs", () => {
  const capture = fixture("julia/gc-dispatch.jlprofile.gz");
  const weights = (by) =>
    Object.fromEntries(
      profpipeJson(["top", capture, "--busy", "--by", by]).rows.map(({ name, self }) => [
        name,
        self,
      ]),
    );
  // Of 411 samples, 149 are under ijl_gc_collect. 117 end under ijl_apply_generic, 3 of them in the compiler.
  expect(weights("state")).toEqual({ running: 259, gc: 149, compiling: 3 });
  expect(weights("cost")).toMatchObject({
    "garbage collection": 149,
    "runtime dispatch": 114,
    compilation: 3,
  });
  expect(profpipe([capture]).stdout).toMatch(
    /149 +36\.3% +garbage collection\n +114 +27\.7% +runtime dispatch/,
  );
});
