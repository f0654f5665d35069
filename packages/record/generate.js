// Bundles the code that runs inside a recorded program, which `--require` needs as CommonJS.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const folder = join(here, "assets/generated");

const { outputFiles } = await build({
  absWorkingDir: here,
  entryPoints: { "record-preload": "src/preload/main.ts", "record-relay": "src/preload/relay.ts" },
  outdir: folder,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  // A command may start an older Node.js than the one that runs profpipe.
  target: "node16",
  write: false,
  logLevel: "warning",
});

// Builds and tests run side by side, and none may see half a file.
mkdirSync(folder, { recursive: true });
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
