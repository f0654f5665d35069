// Checks that our packages ask for one another's present versions; with --update, makes them.
// A plugin is built on the core beside it, so an older one may lack what it uses.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packages, projects } from "./workspace.js";

for (const { folder, manifest } of projects) {
  const { dependencies, peerDependencies, devDependencies } = manifest;
  const before = JSON.stringify(manifest);
  for (const ranges of [dependencies, peerDependencies, devDependencies]) {
    for (const { manifest: other } of packages) {
      if (ranges?.[other.name]?.startsWith("^")) ranges[other.name] = `^${other.version}`;
    }
  }
  if (JSON.stringify(manifest) === before) continue;

  if (process.argv.includes("--update")) {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  } else {
    console.error(`${manifest.name} allows an older version of one of ours. Run: npm run sync`);
    process.exitCode = 1;
  }
}
