import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, jsonOf, textOf } from "../support/paths.js";

const shop = corpus("pprof/shop-cpu.pb.gz");
const top = (file: string, ...flags: string[]) => profpipeJson(["top", file, ...flags]);
const withSelf = ({ rows }) => rows.filter(({ self }) => self !== 0);

describe("the filters give the rows of go tool pprof", () => {
  it.each([
    ["focus-hide", ["--focus", "encoding/json", "--hide", "^runtime\\."]],
    ["route", ["--where", "route=/search"]],
  ])("%s", (answer, flags) => {
    const text = textOf(corpus(`pprof/shop-cpu.top-${answer}.txt`));
    const row = /^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(.*?)(?: \((?:partial-)?inline\))?$/gm;
    const expected = [...text.matchAll(row)].map(
      ([, self, total, name]) => `${name} ${self} ${total}`,
    );
    const table = top(shop, ...flags);
    expect(expected.length).toBeGreaterThan(30);
    expect(table.rows.map(({ name, self, total }) => `${name} ${self} ${total}`).sort()).toEqual(
      expected.sort(),
    );
    expect(text).toContain(`accounting for ${table.total}ns`);
  });
});

describe("--own leaves self weight only in the program's files, and loses none", () => {
  it.each([
    ["pprof/shop-cpu.pb.gz", /^shop\//],
    ["luau/cpu/mixed.out", /\.luau$/],
    ["luau/cpu/gc.out", /\.luau$/],
    ["hashlink/track/game-debug.track.dump", /^(game\/|util\/|TrackMain)/],
    ["julia/mixed.allocs.json.gz", /^\/home\/user\/project\//],
    ["julia/coldstart.allocs.json.gz", /^\/home\/user\/project\//],
  ])("%s", (path, isOwn) => {
    const [plain, owned] = [top(corpus(path)), top(corpus(path), "--own")];
    const strays = (table) =>
      withSelf(table).filter(({ name, file }) => name !== "(none)" && !isOwn.test(file));
    expect(strays(plain)).not.toEqual([]);
    expect(strays(owned)).toEqual([]);
    expect(owned.total).toBe(plain.total);
    expect(withSelf(owned)[0].file).toMatch(isOwn);
  });

  it("warns when a program is all in node_modules", () => {
    const { stderr } = profpipe(["top", corpus("v8/tsc.cpuprofile.gz"), "--own"]);
    expect(stderr).toContain("no frame that looks like your code");
  });
});

it("--estimate divides by Julia's sample rate, and --per by its count", () => {
  const file = corpus("julia/sampled.allocs.json.gz");
  const { allocs, sample_rate: rate } = jsonOf(file);
  const { total } = top(file, "--metric", "count", "--estimate", "--per", "10:call");
  expect(total).toBeCloseTo(allocs.length / rate / 10, 6);
  expect(profpipe(["top", file, "--estimate"]).stdout).toContain("Estimated");
});

it("--focus, --where and --label-leaf work on a heap", () => {
  const file = corpus("luau/heap/world.json.gz");
  const objects = Object.values<{ type: string; size: number }>(jsonOf(file).objects);
  const bytes = objects.reduce((sum, { type, size }) => sum + (type === "buffer" ? size : 0), 0);
  expect(top(file, "--focus", "^buffer$").total).toBe(bytes);
  expect(top(file, "--where", "type=buffer").total).toBe(bytes);
  expect(top(file, "--label-leaf", "type", "--by", "function").rows).toContainEqual(
    expect.objectContaining({ name: "buffer", self: bytes }),
  );
});
