// Installs the workspace if need be, so that a fresh clone needs no step before `npm start`.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

// npm writes the first of these last, so it is missing after an install that was cut short.
if (!["node_modules/.package-lock.json", "node_modules/nx"].every(existsSync)) {
  const { status } = spawnSync("npm ci --include=dev --no-audit", {
    shell: true,
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
}
