// Runs Nx, after installing the workspace if that has not happened yet.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "./workspace.js";

function run(command) {
  const env = { ...process.env, NX_NO_CLOUD: "true", NX_DAEMON: "false" };
  const { status } = spawnSync(command, { cwd: root, env, shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// npm writes this file last, so it is missing after an install that was cut short.
if (!existsSync(join(root, "node_modules/.package-lock.json"))) run("npm ci --include=dev");
run(`npx nx ${process.argv.slice(2).join(" ")}`);
