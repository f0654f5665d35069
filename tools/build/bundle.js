// Bundles the command line, from source, into a folder that needs nothing but Node.js.
//
// A package's `assets` folder is copied beside the code, so `new URL("../assets/x", import.meta.url)`
// in a file directly under `src` finds the same file in the package and in the bundle.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { packages, root, sourceAliases } from "./workspace.js";

const target = resolve(process.argv[2] ?? join(root, "packages/cli/bundle"));

for (const { folder } of packages) {
  const generator = join(folder, "generate.js");
  if (existsSync(generator)) execFileSync(process.execPath, [generator], { stdio: "inherit" });
}

rmSync(target, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["packages/cli/src/index.ts"],
  outdir: join(target, "lib"),
  // The ES2015 build of RxJS can be shaken down to the operators in use; its Node.js build cannot.
  alias: { ...sourceAliases, rxjs: join(root, "node_modules/rxjs/dist/esm/index.js") },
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

function licensesOf(inputs) {
  const folders = inputs.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
      const name = folder.split("node_modules/").at(-1);
      return `${name}\n\n${readFileSync(join(root, folder, file), "utf8").trim()}\n`;
    })
    .join("\n\n");
}
