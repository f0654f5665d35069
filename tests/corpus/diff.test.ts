import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, jsonOf, scratchFolder, textOf } from "../support/paths.js";

const PAIRS = {
  luau: "luau/cpu/regression-*.out",
  luauHeap: "luau/heap/leak-*.json.gz",
  track: "hashlink/track/*.track.dump",
  hashlinkCpu: "hashlink/cpu/*.hlprofile.dump",
  julia: "julia/*.allocs.json.gz",
  zig: "zig/*.report.txt",
  v8: "v8/chat-*.heapsnapshot.gz",
};

const folder = scratchFolder();
const filesOf = (pair: string) =>
  ["before", "after"].map((side) => corpus(pair.replace("*", side)));
const diff = (pair: string, ...flags: string[]) =>
  profpipeJson(["diff", ...filesOf(pair), ...flags]);
const deltas = ({ rows }) =>
  Object.fromEntries(
    rows.filter(({ delta }) => delta !== 0).map(({ name, delta }) => [name, delta]),
  );
const column = (answers: object, key: string) =>
  Object.fromEntries(Object.entries(answers).map(([name, figures]) => [name, figures[key]]));

/** The change in each name's weight, from `[name, weight]` pairs of each file. */
function countByHand(pair: string, weightsIn: (file: string) => [string, number][]) {
  const sums = new Map<string, number>();
  filesOf(pair).forEach((file, side) => {
    for (const [name, weight] of weightsIn(file))
      sums.set(name, (sums.get(name) ?? 0) + (side ? weight : -weight));
  });
  return Object.fromEntries([...sums].filter(([, delta]) => delta !== 0));
}

describe("diff shows the planted change", () => {
  it("in Luau's CPU profiles", () => {
    const table = diff(PAIRS.luau);
    const leaves = (file: string) =>
      [...textOf(file).matchAll(/^(\d+) [^,]*,([^,]*),/gm)].map(
        ([, ticks, name]) => [name, Number(ticks) * 1000] as [string, number],
      );
    expect(deltas(table)).toEqual(countByHand(PAIRS.luau, leaves));
    expect(table.rows.filter(({ status }) => status)).toMatchObject([
      { name: "scanAll", status: "new" },
      { name: "scanCell", status: "gone" },
    ]);
    expect(table.rows.find(({ name }) => name === "render").ratio).toBeCloseTo(-0.5, 1);
  });

  it.each(["bytes", "count"])("in HashLink's %s", (metric) => {
    const answer = jsonOf(corpus("hashlink/track/before-after.diff.expected.json"));
    const table = diff(PAIRS.track, "--metric", metric);
    expect(table.delta).toBe(answer[metric]);
    expect(table.rows[0].name).toBe("game.World.plan");
    expect(deltas(table)).toEqual(column(answer.selfByFunction, metric));
    expect(deltas(diff(PAIRS.track, "--metric", metric, "--by", "type"))).toEqual(
      column(answer.byType, metric),
    );
  });

  it("in HashLink's CPU profiles", () => {
    expect(diff(PAIRS.hashlinkCpu).rows[0].name).toContain("physics");
  });

  it("in Julia's allocations, and none in the functions that only moved", () => {
    const table = diff(PAIRS.julia, "--own");
    const owners = (file: string) =>
      jsonOf(file).allocs.map(({ stacktrace, size }) => [
        stacktrace.find((frame) => frame.file.startsWith("/home/user/")).func,
        size,
      ]);
    expect(deltas(table)).toEqual(countByHand(PAIRS.julia, owners));
    expect(table.rows.slice(0, 3)).toMatchObject([
      { name: "render" },
      { name: "total", after: 0 },
      { name: "audit", status: "new" },
    ]);
    for (const { rows } of [table, diff(PAIRS.julia)]) {
      expect(rows.filter(({ name }) => name === "load" || name === "checksum")).toEqual([]);
    }
  });

  it("in the one section of Zig's reports that has it", () => {
    const { profile, remainDelta } = jsonOf(corpus("zig/before-after.diff.expected.json"));
    const expected = column(remainDelta, "bytes");
    expect(diff(PAIRS.zig).sections.map((section) => [section.name, deltas(section)])).toEqual([
      ["pass1", {}],
      ["pass1#2", {}],
      [profile, expected],
    ]);
    expect(deltas(diff(PAIRS.zig, "--section", profile))).toEqual(expected);
  });

  it("in Luau's heaps, by type and by path", () => {
    const truth = textOf(corpus("luau/heap/leak.truth.txt")).split("after -> after2")[0];
    const grown = [...truth.matchAll(/type (\w+): \S+ objects \+([1-9]\d*) bytes/g)];
    expect(deltas(diff(PAIRS.luauHeap, "--by", "type"))).toEqual(
      Object.fromEntries(grown.map(([, type, bytes]) => [type, Number(bytes)])),
    );
    const table = diff(PAIRS.luauHeap);
    expect(truth).toContain(`+${table.delta} bytes`);
    expect(table.rows[0].file).toContain("Game.Heartbeat.connections");
  });

  it("in V8's heaps", () => {
    expect(diff(PAIRS.v8).rows[0].file).toContain("_events.tick");
    expect(deltas(diff(PAIRS.v8, "--by", "class", "--metric", "count")).Visitor).toBe(300);
  });
});

it.each(Object.values(PAIRS))(
  "%s against itself is empty, and passes its saved baseline",
  (pair) => {
    const [, file] = filesOf(pair);
    const table = profpipeJson(["diff", file, file]);
    expect((table.sections ?? [table]).flatMap(({ rows }) => rows)).toEqual([]);
    const saved = join(folder, "baseline.json");
    expect(profpipe(["check", file, "--save-baseline", saved]).status).toBe(0);
    expect(profpipe(["check", file, "--baseline", saved, "--each-row"]).status).toBe(0);
  },
);

it.each([
  [PAIRS.luau, "distance"],
  [PAIRS.track, "game.World.plan"],
  [PAIRS.zig, "IrInstSrcConst"],
  [PAIRS.luauHeap, "buffer"],
])("check fails on %s and blames %s", (pair, culprit) => {
  const [before, after] = filesOf(pair);
  const { status, stdout } = profpipe([
    "check",
    after,
    "--baseline",
    before,
    "--max-growth",
    "2%",
    "--json",
  ]);
  expect(status).toBe(1);
  expect(JSON.parse(stdout).rows.flatMap(({ contributors }) => contributors)[0].name).toBe(culprit);
  expect(profpipe(["check", before, "--baseline", after]).status).toBe(0);
});

it.each([
  "julia/empty.allocs.json",
  "luau/cpu/empty.out",
  "hashlink/track/nothing.track.dump",
  "hashlink/track/no-allocs.track.dump",
])("check does not pass %s", (path) => {
  const { status, stderr } = profpipe([
    "check",
    corpus(path),
    "--metric",
    "bytes",
    "--max",
    "1GiB",
    "--warn-only",
  ]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/empty|nothing to judge/)]);
});
