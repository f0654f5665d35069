// Captures made with Profpipe.hx. The figures are those planted in Captured.hx, or the VM's own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hashlinkClass } from "@profpipe/importer-hashlink";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";

const cwd = join(import.meta.dirname, "fixtures/hashlink");
const report = (line: string) => profpipeJson(line.split(" "), { cwd });
const column = ({ rows }, key: string) =>
  Object.fromEntries(rows.map((row) => [row.name, row[key]]));

it("prints where the command line's copy of the class is", () => {
  const [, path] = / from (.+Profpipe\.hx)$/m.exec(profpipe(["formats", "hashlink"]).stdout) ?? [];
  expect(readFileSync(path, "utf8")).toBe(readFileSync(hashlinkClass, "utf8"));
});

it("counts the allocations that the collector counted, and none of the dumps in between", () => {
  const { allocationCount } = JSON.parse(readFileSync(join(cwd, "captured.json"), "utf8"));
  const types = report("top captured.second.dump --metric count --by type");
  expect(column(types, "self")).toEqual({ Spark: allocationCount });
  expect(report("top captured.first.dump --metric count").total).toBe(4 * 50);
});

it("has whole stacks, deeper than the tracker's default", () => {
  const top = report("top captured.second.dump --metric count");
  expect(column(top, "total")).toEqual({
    "$Captured.emit": 600,
    "$Captured.main": 600,
    ".init": 600,
  });
  expect(top.captures[0].warnings).toEqual([]);
});

it("has the dynamic fields of a program without casts", () => {
  const fields = report("top captured.second.dump --metric dynfield --by field");
  expect(column(fields, "self")).toEqual({ heat: 1 + 12 });
  expect(report("top captured.second.dump --metric cast").total).toBe(0);
});

it("has each game frame and part, and no samples of the dumps", () => {
  const marks = report("top captured.hlprofile.dump.gz --by mark");
  expect(marks.captures[0].counters).toMatchObject({ game_frames: 12, marks: 2 * 12 });
  expect(Object.keys(column(marks, "self"))).toEqual(expect.arrayContaining(["sparks", "heat"]));
  const names = Object.keys(column(report("top captured.hlprofile.dump.gz"), "total"));
  expect(names).toContain("$Captured.wait");
  expect(names.filter((name) => /Profpipe|hl\.\$(Gc|Profile)/.test(name))).toEqual([]);
});

it("grows between memory dumps by eight frames' objects and the tracker's lock alone", () => {
  const growth = report(
    "diff captured.before.dump.gz captured.after.dump.gz --bytecode captured.hl --metric count --by class",
  );
  expect(column(growth, "delta")).toEqual({ Spark: 8 * 50, finalizer: 1 });
});
