import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Importer } from "@profpipe/core";
import { callgrind } from "@profpipe/importer-callgrind";
import { chromeTrace } from "@profpipe/importer-chrome";
import { foldedImporter } from "@profpipe/importer-folded";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { logImporter } from "@profpipe/importer-log";
import { luau } from "@profpipe/importer-luau";
import { perfScript } from "@profpipe/importer-perf";
import { pprofImporter } from "@profpipe/importer-pprof";
import { roblox } from "@profpipe/importer-roblox";
import { speedscopeImporter } from "@profpipe/importer-speedscope";
import { v8 } from "@profpipe/importer-v8";
import { zig } from "@profpipe/importer-zig";
import { checkImporter } from "@profpipe/testing";
import { describe, expect, test } from "vitest";
import { loadFixtures } from "../support/fixtures.js";
import { root } from "../support/paths.js";

const IMPORTERS: Record<string, Importer[]> = {
  callgrind: [callgrind()],
  chrome: [chromeTrace()],
  folded: [foldedImporter()],
  hashlink: hashlink(),
  julia: julia(),
  log: [logImporter()],
  luau: luau(),
  perf: [perfScript()],
  pprof: [pprofImporter()],
  roblox: roblox(),
  speedscope: [speedscopeImporter()],
  v8: v8(),
  zig: zig(),
};

/** The packages whose own tests run the kit, which takes too long to run twice. */
const SELF_CHECKED = new Set(["folded", "julia", "pprof", "speedscope"]);

/** The formats without an end mark, of which some cuts leave a valid file. */
const OPEN_ENDED = new Set([
  "callgrind", // A part may be a file of its own.
  "chrome-trace", // An array needs no closing bracket.
  "hashlink-track", // Its totals do not cover the frames of the last row.
  "luau-cpu",
  "perf-script",
  "zig-leaks",
]);

/** Each has nothing that a larger fixture of its format lacks. */
const COVERED = new Set(["shop.leaks.txt", "small.events.jsonl", "small.report.txt", "tiny.json"]);

const fixtures = await loadFixtures();

test("no importer package is left out", () => {
  expect(Object.keys(IMPORTERS)).toEqual(readdirSync(join(root, "packages/importers")).sort());
});

describe.each(Object.entries(IMPORTERS))("importer-%s", (name, importers) => {
  test("reads all its own fixtures, and has one for each format", () => {
    const own = fixtures.filter(({ path }) => basename(join(path, "../..")) === name);
    const found = new Set(own.map(({ format }) => format));
    expect(found).toEqual(new Set(importers.map((importer) => importer.name)));
  });

  test.each(importers)("$name claims no fixture of another format", (importer) => {
    const claimed = fixtures.filter(({ bytes, format }) => {
      const head = { bytes, text: bytes.toString(), complete: true };
      return format !== importer.name && importer.detect(head) === true;
    });
    expect(claimed.map(({ path }) => path)).toEqual([]);
  });

  if (SELF_CHECKED.has(name)) return;
  test.each(importers)("$name passes the kit", async (importer) => {
    const own = fixtures.filter((each) => each.format === importer.name && !COVERED.has(each.name));
    const paths = own.map(({ path }) => path);
    await checkImporter(importer, paths, { openEnded: OPEN_ENDED.has(importer.name) });
  });
});
