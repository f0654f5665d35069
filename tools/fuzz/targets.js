import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { pprofImporter } from "@profpipe/importer-pprof";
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
  pprofImporter(),
  speedscopeImporter(),
  foldedImporter(),
];

/** Every fixture of every importer, unzipped, with the format that it is detected as. */
export async function loadTargets() {
  const targets = [];
  for (const { folder } of packages.filter(({ manifest }) =>
    manifest.name.includes("/importer-"),
  )) {
    for (const entry of readdirSync(join(folder, "fixtures"), { withFileTypes: true })) {
      if (!entry.isFile()) continue;
      const path = join(folder, "fixtures", entry.name);
      const stored = readFileSync(path);
      const bytes = stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored) : stored;
      const reading = read(path, importers);
      await lastValueFrom(reading, { defaultValue: undefined });
      targets.push({
        name: relative(root, path),
        bytes,
        format: reading.captures[0].origin.format,
      });
    }
  }
  return targets;
}
