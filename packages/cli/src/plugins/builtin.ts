import type { Exporter, Importer } from "@profpipe/core";
import { json } from "@profpipe/exporter-json";
import { markdown, text } from "@profpipe/exporter-text";
import { foldedImporter } from "@profpipe/importer-folded";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { pprofImporter } from "@profpipe/importer-pprof";
import { speedscopeImporter } from "@profpipe/importer-speedscope";
import { v8 } from "@profpipe/importer-v8";
import { zig } from "@profpipe/importer-zig";

export function builtinImporters(): Importer[] {
  return [
    ...luau(),
    ...hashlink(),
    ...julia(),
    ...zig(),
    ...v8(),
    pprofImporter(),
    speedscopeImporter(),
    foldedImporter(),
  ];
}

export function reportExporters(): Exporter[] {
  return [text(), json(), markdown()];
}
