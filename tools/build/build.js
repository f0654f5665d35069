// Builds every package and the command line's bundle, after installing the workspace if need be.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "./workspace.js";

function run(command) {
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// npm writes this file last, so it is missing after an install that was cut short.
if (!existsSync(join(root, "node_modules/.package-lock.json")))
  run("npm ci --include=dev --no-audit");
// This comes first, because it also writes the generated sources.
run("node tools/build/bundle.js");
// Checking the types would double the time, and is left to `npm run typecheck`.
run("node node_modules/typescript/bin/tsc --build --noCheck");
