// Bundles the code that runs outside profpipe's process. `--require` needs CommonJS.
import { basename, join } from "node:path";
import { build } from "esbuild";
import { writeGenerated } from "../../tools/build/generated.js";

const folder = join(import.meta.dirname, "assets/generated");

const { outputFiles } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: {
    "record-preload": "src/preload/entry.ts",
    "record-relay": "src/preload/relay.ts",
    "record-watchdog": "src/watchdog.ts",
  },
  outdir: folder,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  // A command may start an older Node.js than the one that runs profpipe.
  target: "node8",
  write: false,
  logLevel: "warning",
});

const files = outputFiles.map(({ path, contents }) => [basename(path), contents]);
writeGenerated(folder, Object.fromEntries(files));
