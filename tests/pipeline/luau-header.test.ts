// Captures that profpipe.h wrote, against the figures that Luau gave in the same runs.
// fixtures/luau/game-host.cpp says how they were made.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { luauHeader } from "@profpipe/importer-luau";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf, textOf } from "../support/paths.js";

interface Row {
  readonly name: string;
  readonly line?: number;
  readonly self: number;
  readonly total: number;
  readonly text?: string;
}

const cwd = join(import.meta.dirname, "fixtures/luau");
const report = (...args: string[]) => profpipeJson(args, { cwd });
const rowsOf = (...args: string[]): Row[] => report(...args).rows;
const figures = (name: string): Record<string, number> => jsonOf(join(cwd, `game-${name}.json`));

const script = textOf(join(cwd, "game.luau")).split("\n");
const lineOf = (text: string): number => script.findIndex((line) => line.includes(text)) + 1;

it("is where `formats luau` says", () => {
  const [, path] = /#include "(.*)"/.exec(profpipe(["formats", "luau"]).stdout) ?? [];
  expect(readFileSync(path, "utf8")).toBe(readFileSync(luauHeader, "utf8"));
});

describe("the CPU sampler", () => {
  const capture = "game-cpu.proflog.gz";
  const { wall, ...seconds } = figures("cpu");
  const within5Percent = (nanoseconds: number, expected: number): void =>
    expect(Math.abs(nanoseconds / 1e9 / expected - 1)).toBeLessThan(0.05);

  it("counts the time in scripts, and not the host's sleep between frames", () => {
    const inScripts = Object.values(seconds).reduce((sum, part) => sum + part);
    expect(wall).toBeGreaterThan(1.3 * inScripts);
    within5Percent(report("top", capture).total, inScripts);
  });

  it.each([
    ["x * 31", seconds.physics + seconds.replan],
    ["x * 17", seconds.think],
  ])("gives the line with %s what os.clock measured", (text, expected) => {
    const row = rowsOf("source", capture).find((row) => row.text?.includes(text));
    within5Percent(row?.self ?? 0, expected);
  });

  it("finds the slow frame and its cause", () => {
    const { rows, spikes } = report("timeline", capture);
    expect(rows).toHaveLength(60);
    expect(spikes[0].labels).toEqual({ game_frame: 37 });
    expect(String(spikes[0].causes[0].path)).toContain("replan");
    within5Percent(spikes[0].causes[0].delta, seconds.replan);
  });

  it("has the collector as luau --profile has it", () => {
    const collecting = rowsOf("top", capture, "--where", "state=gc");
    expect(collecting.filter(({ self }) => self > 0)).toMatchObject([{ name: "GC" }]);
    expect(collecting.map(({ name }) => name)).toContain("particles");
    for (const filter of [["--where", "state=running"], ["--own"]]) {
      expect(rowsOf("top", capture, ...filter).map(({ name }) => name)).not.toContain("GC");
    }
  });
});

describe("the allocation sampler, with the collector stopped", () => {
  const capture = "game-allocations.proflog.gz";
  const bytes = figures("allocations");
  // Three standard deviations of a sample for every 32 KiB.
  const withinChance = (actual: number, expected: number): void =>
    expect(Math.abs(actual - expected)).toBeLessThan(3 * Math.sqrt(expected * 32 * 1024));

  it("adds up to the growth of lua_totalbytes", () => {
    withinChance(report("top", capture).total, bytes.all);
  });

  it.each([
    ["particles", "last = {"],
    ["terrain", "table.create"],
    ["route", "steps[i] = i"],
  ])("charges the bytes of %s to the line with `%s`", (part, text) => {
    const rows = rowsOf("top", capture, "--by", "line").filter(({ name }) => name === part);
    const row = rows.find(({ line }) => line === lineOf(text));
    withinChance(row?.total ?? 0, bytes[part]);
  });
});

it("dumps the heap after a collection, with the names of categories", () => {
  const { count, game } = figures("heap");
  const { stdout } = profpipe(["info", "game-dump.json.gz"], { cwd });
  const counter = (name: string): number =>
    Number(new RegExp(`^${name} +([\\d,]+)$`, "m").exec(stdout)?.[1].replaceAll(",", ""));
  expect(counter("allocator_bytes")).toBe(count);
  expect(counter("allocator_bytes:game")).toBe(game);
  // The host gave this one no name.
  expect(counter("allocator_bytes:0")).toBe(count - game);
});
