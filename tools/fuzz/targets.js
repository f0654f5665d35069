import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { read } from "@profpipe/core";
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
import { lastValueFrom } from "rxjs";
import { packages, root } from "../build/workspace.js";

export const importers = [
  ...luau(),
  ...hashlink(),
  ...julia(),
  ...zig(),
  ...v8(),
  ...roblox(),
  chromeTrace(),
  perfScript(),
  callgrind(),
  logImporter(),
  pprofImporter(),
  speedscopeImporter(),
  foldedImporter(),
];

/** The packages whose fixtures are damaged. */
export const importerPackages = packages.filter(({ manifest }) =>
  manifest.name.includes("/importer-"),
);

/**
 * Every fixture of every importer, unzipped, with the format that it is detected as. A target with
 * an `option` is the file given for that option, while the capture at `path` stays sound.
 */
export async function loadTargets() {
  const targets = [];
  for (const { folder } of importerPackages) {
    for (const entry of readdirSync(join(folder, "fixtures"), { withFileTypes: true })) {
      if (entry.isFile()) targets.push(await loadTarget(join(folder, "fixtures", entry.name)));
    }
  }
  const heap = targets.find(({ format }) => format === "hashlink-heap");
  const bytecode = join(heap.path, "../bytecode/leak.hl");
  const named = { ...heap, options: { bytecode } };
  const name = relative(root, bytecode);
  return [...targets, named, { ...named, name, bytes: readFileSync(bytecode), option: "bytecode" }];
}

async function loadTarget(path) {
  const stored = readFileSync(path);
  const bytes = stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored) : stored;
  const reading = read(path, importers);
  const { kind } = await lastValueFrom(reading);
  const { format } = reading.captures[0].origin;
  return { name: relative(root, path), path, bytes, format, kind };
}
