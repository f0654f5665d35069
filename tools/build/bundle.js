// Bundles the command line, from source, into a folder that needs nothing but Node.js.
//
// A package's `assets` folder is copied beside the code, so `new URL("../assets/x", import.meta.url)`
// in a file directly under `src` finds the same file in the package and in the bundle.
import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { licensesOf } from "./licenses.js";
import { bundleAliases, packages, root } from "./workspace.js";

const target = join(root, "packages/cli/bundle");

rmSync(target, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["packages/cli/src/index.ts", "packages/cli/src/plugins/read-worker.ts"],
  entryNames: "[name]",
  outdir: join(target, "lib"),
  alias: bundleAliases,
  bundle: true,
  format: "esm",
  // What the source loads with `import()` is compiled only when it is first needed.
  splitting: true,
  platform: "node",
  target: "node20.19",
  // Parsing is a third of a short run. Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  metafile: true,
  logLevel: "warning",
  // Commander is CommonJS, and requires Node.js's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

for (const { folder } of packages) {
  const assets = join(folder, "assets");
  if (existsSync(assets)) cpSync(assets, join(target, "assets"), { recursive: true });
}
writeFileSync(join(target, "THIRD-PARTY-LICENSES.txt"), licensesOf(Object.keys(metafile.inputs)));
