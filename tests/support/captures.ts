import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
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
import { corpus, corpusFiles, root } from "./paths.js";

export const everyImporter = () =>
  [
    luau(),
    hashlink(),
    julia(),
    zig(),
    v8(),
    roblox(),
    chromeTrace(),
    perfScript(),
    callgrind(),
    logImporter(),
    pprofImporter(),
    speedscopeImporter(),
    foldedImporter(),
  ].flat();

const FORMATS: [folder: string, names: RegExp, format: string][] = [
  ["luau/cpu", /\.out$/, "luau-cpu"],
  ["luau/heap", /^(?!.*retained).*\.json(\.gz)?$/, "luau-heap"],
  ["hashlink/alloc2017", /\.dump(\.gz)?$/, "hashlink-track"],
  ["hashlink/track", /\.dump$/, "hashlink-track"],
  ["hashlink/cpu", /\.dump$/, "hashlink-cpu"],
  ["hashlink/cpu", /\.profilegen\.json$/, "chrome-trace"],
  ["hashlink/heap", /\.dump\.gz$/, "hashlink-heap"],
  ["julia", /\.(allocs|cpu)\.json(\.gz)?$/, "julia-json"],
  ["julia", /\.mem$/, "julia-mem"],
  ["julia", /\.heapsnapshot\.gz$/, "v8-heapsnapshot"],
  ["zig", /\.report\.txt$/, "zig-report"],
  ["zig", /\.events\.jsonl(\.gz)?$/, "zig-events"],
  ["v8", /\.heapsnapshot\.gz$/, "v8-heapsnapshot"],
  ["v8", /\.cpuprofile\.gz$/, "v8-cpuprofile"],
  ["v8", /\.heapprofile\.gz$/, "v8-heapprofile"],
  ["pprof", /\.pb\.gz$/, "pprof"],
  ["public/inferno", /\.txt$/, "folded"],
  ["public/speedscope", /\.txt$/, "folded"],
  ["public/speedscope", /\.json$/, "speedscope"],
  ["public/speedscope", /\.cpuprofile$/, "v8-cpuprofile"],
  ["public/speedscope", /\.heapprofile$/, "v8-heapprofile"],
];

/** Every capture in the corpus that has any bytes, with the format that its name stands for. */
export const corpusCaptures = () =>
  FORMATS.flatMap(([folder, names, format]) =>
    corpusFiles(folder, names)
      .filter((path) => statSync(path).size > 0)
      .map((path) => ({ name: relative(corpus(), path), path, format })),
  );

/** The fixtures of the importers that have formats which the corpus lacks. */
export const fixtureCaptures = () =>
  ["callgrind", "chrome", "julia", "log", "perf", "roblox", "zig"].flatMap((importer) => {
    const folder = join(root, "packages/importers", importer, "fixtures");
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => ({ name: `fixture ${name}`, path: join(folder, name) }));
  });
