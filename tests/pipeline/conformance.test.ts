import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Importer, read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { pprofImporter } from "@profpipe/importer-pprof";
import { speedscopeImporter } from "@profpipe/importer-speedscope";
import { v8 } from "@profpipe/importer-v8";
import { zig } from "@profpipe/importer-zig";
import { checkImporter } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../support/paths.js";

const IMPORTERS: Record<string, Importer[]> = {
  folded: [foldedImporter()],
  hashlink: hashlink(),
  julia: julia(),
  luau: luau(),
  pprof: [pprofImporter()],
  speedscope: [speedscopeImporter()],
  v8: v8(),
  zig: zig(),
};

/** The formats without an end mark, of which some cuts leave a valid file. */
const OPEN_ENDED = new Set([
  "folded",
  "hashlink-track", // Its totals do not cover the frames of the last row.
  "julia-mem",
  "luau-cpu",
  "pprof", // Unless it is gzipped, as it nearly always is.
  "zig-leaks",
]);

const folder = join(root, "packages/importers");

function fixturesOf(name: string) {
  const fixtures = join(folder, name, "fixtures");
  const entries = existsSync(fixtures) ? readdirSync(fixtures, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isFile()).map((entry) => join(fixtures, entry.name));
}

/** The format that each fixture is taken for when every importer is at hand. */
const formats = new Map<string, string>();

beforeAll(async () => {
  for (const path of Object.keys(IMPORTERS).flatMap(fixturesOf)) {
    const reading = read(path, Object.values(IMPORTERS).flat());
    await lastValueFrom(reading, { defaultValue: undefined });
    formats.set(path, reading.captures[0].origin.format);
  }
});

test("no importer package is left out", () => {
  expect(Object.keys(IMPORTERS)).toEqual(readdirSync(folder).sort());
});

describe.each(Object.entries(IMPORTERS))("importer-%s", (name, importers) => {
  test("reads all its own fixtures, and has one for each format", () => {
    const found = new Set(fixturesOf(name).map((path) => formats.get(path)));
    expect(found).toEqual(new Set(importers.map((importer) => importer.name)));
  });

  test.each(importers)(
    "$name passes the kit",
    async (importer) => {
      const paths = [...formats.keys()];
      const own = paths.filter((path) => formats.get(path) === importer.name);
      const others = paths.filter((path) => !own.includes(path));
      await checkImporter(importer, own, { others, openEnded: OPEN_ENDED.has(importer.name) });
    },
    600_000,
  );
});
