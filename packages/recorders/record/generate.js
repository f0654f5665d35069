// Bundles the code that runs outside profpipe's process. `--require` needs CommonJS.
import { basename, join } from "node:path";
import { build } from "esbuild";
import { writeGenerated } from "../../../tools/build/generated.js";
import { licensesOf } from "../../../tools/build/licenses.js";

const folder = join(import.meta.dirname, "assets/generated");

const bundle = (target, entryPoints) =>
  build({
    absWorkingDir: import.meta.dirname,
    entryPoints,
    outdir: folder,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    target,
    metafile: true,
    write: false,
    logLevel: "warning",
  });

// A command may start an older Node.js than the one that runs profpipe.
const { outputFiles } = await bundle("node8", {
  "record-preload": "src/preload/entry.ts",
  "record-meter": "src/preload/meter.ts",
  "record-relay": "src/preload/relay.ts",
  "record-count": "src/count/node-preload.ts",
  "record-watchdog": "src/watchdog.ts",
});
// Older targets would turn its private fields into WeakMaps.
const waits = await bundle("node20.16", { "record-waits": "src/waits/main.ts" });
const guard = await bundle("node20.19", { "record-guard": "src/guard/main.ts" });

const files = [...outputFiles, ...waits.outputFiles, ...guard.outputFiles].map(({ path, text }) => [
  basename(path),
  // Reports of test coverage list only the scripts that have the URL of a file.
  `${text}//# sourceURL=profpipe:/${basename(path)}\n`,
]);
const inputs = Object.keys(guard.metafile.inputs).map((path) =>
  join("packages/recorders/record", path),
);
writeGenerated(folder, { ...Object.fromEntries(files), "record-licenses.txt": licensesOf(inputs) });
