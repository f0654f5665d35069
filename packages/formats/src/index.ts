import type { Importer } from "@profpipe/core";
import { demangler } from "@profpipe/demangle";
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
import { isPacked } from "./identify.js";

export { identify } from "./identify.js";

/** The options of the built-in importers. */
export interface FormatOptions {
  readonly breakdown?: string;
  readonly bytecode?: string;
  readonly stackRoots?: boolean;
  readonly endMark?: string;
  readonly devtools?: boolean;
  readonly eventArgs?: string;
  readonly demangle?: boolean;
  readonly weightColumns?: number;
  readonly weightUnit?: string;
}

/** Every built-in importer. None of them takes an archive, whatever it holds. */
export function formats(): Importer[] {
  const ofRuntimes: Importer[] = [luau(), roblox(), hashlink(), julia(), zig(), v8()].flat();
  const ofAny = [
    chromeTrace(),
    perfScript({ demangler }),
    callgrind(),
    logImporter(),
    pprofImporter({ demangler }),
    speedscopeImporter(),
    foldedImporter(),
  ];
  return [...ofRuntimes, ...ofAny].map((importer) => ({
    ...importer,
    detect: (head) => !isPacked(head) && importer.detect(head),
  }));
}
