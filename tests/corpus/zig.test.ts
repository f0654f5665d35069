import { basename } from "node:path";
import { read } from "@profpipe/core";
import { zig } from "@profpipe/importer-zig";
import { ledger } from "@profpipe/reducer-ledger";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, corpusFiles, jsonOf, textOf } from "../support/paths.js";

const files = corpusFiles("zig", /^(?!layout2019).*\.(report\.txt|events\.jsonl)/).map((path) => [
  basename(path),
  path,
]);
const logs = files.filter(([name]) => name.includes("events"));
const stemOf = (name) => name.split(/[.-]/)[0];

function ledgerOf(path) {
  const from = read(path, zig());
  return lastValueFrom(from.pipe(ledger({ from })));
}

const figures = ({ calls, count, bytes }) => ({ calls, objects: count, bytes });
const sides = ({ allocated, freed, remaining }) => ({
  alloc: figures(allocated),
  dealloc: figures(freed),
  remain: figures(remaining),
});
const byType = (a, b) => (a.type < b.type ? -1 : 1);

it.each(files)("%s gives its answers", async (name, path) => {
  const { profiles, interning } = jsonOf(corpus(`zig/${stemOf(name)}.expected.json`));
  const { sections, captures } = await ledgerOf(path);
  const found = sections.map(({ captures: [{ origin }], totals, rows }) => ({
    kind: origin.detail,
    name: origin.name,
    totals: sides(totals),
    types: rows.map((row) => ({ type: row.name, size: row.bytesEach, ...sides(row) })),
  }));
  expect(found).toEqual(profiles);
  const counters = Object.entries(interning ?? {}).map(([key, n]) => [`interned_${key}`, n]);
  expect(captures.flatMap((capture) => Object.entries(capture.counters))).toEqual(counters);
});

it("reads the 2019 layout", async () => {
  const { bytes, types } = jsonOf(corpus("zig/layout2019.expected.json"));
  const [{ rows, totals }] = (await ledgerOf(corpus("zig/layout2019.report.txt"))).sections;
  const found = rows.map(({ name, bytesEach, remaining }) => ({
    type: name,
    size: bytesEach,
    items: remaining.count,
    bytes: remaining.bytes,
  }));
  expect(found.sort(byType)).toEqual(types.sort(byType));
  expect(totals.remaining.bytes).toBe(bytes);
});

/** Sorts the rows within each run that has the same remaining bytes. */
function untie(text) {
  const runs = [];
  for (const line of text.split("\n")) {
    const key = line.includes("bytes each") ? line.slice(line.lastIndexOf("total")) : Symbol();
    if (runs.at(-1)?.key !== key) runs.push({ key, lines: [] });
    runs.at(-1).lines.push(line);
  }
  return runs.flatMap(({ lines }) => lines.sort());
}

it.each([...logs, ["layout2019", corpus("zig/layout2019.report.txt")]])(
  "replaying %s reproduces its report",
  (name, path) => {
    const { stdout } = profpipe(["ledger", path, "--style", "zig"]);
    expect(untie(stdout)).toEqual(untie(textOf(corpus(`zig/${stemOf(name)}.report.txt`))));
  },
);

it.each(logs)("%s gives the peak of each profile", async (_, path) => {
  const [live, peaks, reported] = [[], [], []];
  for (const line of textOf(path).trim().split("\n")) {
    const { op, profile, size, count } = JSON.parse(line);
    if (op === "report") reported.push(peaks[profile] ?? null);
    if (op !== "alloc" && op !== "dealloc") continue;
    live[profile] = (live[profile] ?? 0) + (op === "alloc" ? 1 : -1) * size * count;
    peaks[profile] = Math.max(peaks[profile] ?? 0, live[profile]);
  }
  expect((await ledgerOf(path)).sections.map(({ peak }) => peak)).toEqual(reported);
});

it("keeps profiles of one name apart, and fits them in 100 columns", () => {
  const args = ["ledger", corpus("zig/before-noisy.report.txt")];
  const names = profpipeJson(args).sections.map(({ name }) => name);
  expect(names).toEqual(["pass1", "pass1#2", "heap::c_allocator"]);
  const lines = profpipe([...args, "--width", "100"])
    .stdout.split("\n")
    .slice(1);
  expect(lines.filter((line) => line.length > 100)).toEqual([]);
  expect(lines.filter((line) => line.endsWith("(all)"))).toHaveLength(3);
});
