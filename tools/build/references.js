// Checks each tsconfig.json's references against the manifests; with --update, rewrites them.
import { readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { format, resolveConfig } from "prettier";
import { dependenciesOf, packages, root } from "./workspace.js";

const projects = [
  { folder: root, needs: packages },
  ...packages.map(({ folder, manifest }) => ({ folder, needs: dependenciesOf(manifest) })),
];

for (const { folder, needs } of projects) {
  const filepath = join(folder, "tsconfig.json");
  const config = JSON.parse(readFileSync(filepath, "utf8"));
  const found = (config.references ?? []).map(({ path }) => resolve(folder, path)).sort();
  const wanted = needs.map((each) => each.folder).sort();
  if (isDeepStrictEqual(found, wanted)) continue;

  if (process.argv.includes("--update")) {
    config.references = wanted.map((to) => ({ path: relative(folder, to).replaceAll("\\", "/") }));
    const options = { ...(await resolveConfig(filepath)), filepath };
    writeFileSync(filepath, await format(JSON.stringify(config, null, 2), options));
  } else {
    console.error(`The references of ${relative(root, filepath)} are stale. Run: npm run sync`);
    process.exitCode = 1;
  }
}
