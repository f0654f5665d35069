import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { read } from "@profpipe/core";
import { pprofImporter } from "@profpipe/importer-pprof";
import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { afterAll, expect, it } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

const capture = (name) => join(import.meta.dirname, "captures", name);
const run = (name, argument, input) =>
  execFileSync(process.execPath, [join(import.meta.dirname, name), argument], {
    input,
    encoding: "utf8",
  });
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

it("tour.js reports on three runtimes and writes its files", () => {
  const output = run("tour.js", join(folder, "tour"));
  for (const name of ["Game.Heartbeat.connections", "game.World.step", "app.jl", "go tool pprof"]) {
    expect(output).toContain(name);
  }
  expect(readdirSync(join(folder, "tour"))).toEqual([
    "app.pb.gz",
    "game.speedscope.json",
    "heap.html",
  ]);
});

it("minimal.js counts the allocations that the dump's header states", () => {
  const [count] = /^\d+/.exec(readFileSync(capture("game.track.dump"), "utf8"));
  expect(run("minimal.js", capture("game.track.dump"))).toContain(
    `count: ${Number(count).toLocaleString("en")}`,
  );
});

it("custom-reducer.js sorts the allocations into size classes", () => {
  const { allocs } = JSON.parse(gunzipSync(readFileSync(capture("app.allocs.json.gz"))));
  const inClass = allocs.filter(({ size }) => size > 16 && size <= 32).length;
  expect(run("custom-reducer.js", capture("app.allocs.json.gz"))).toMatch(
    new RegExp(`^ +32 B +${inClass} `, "m"),
  );
});

it("two-outputs.js prints a table and writes a profile from one read of standard input", async () => {
  const profile = readFileSync(capture("profile.out"), "utf8");
  const path = join(folder, "cpu.pb.gz");
  expect(run("two-outputs.js", path, profile)).toContain("cpu-mixed.luau");
  const { total } = await lastValueFrom(read(path, pprofImporter()).pipe(flat()));
  expect(total).toBe(
    sum(
      profile
        .trim()
        .split("\n")
        .map((line) => parseInt(line)),
    ) * 1000,
  );
});
