// Compiles every package with one compiler. Checking types would double the time, and is a task of its own.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { packages, root } from "./workspace.js";

// tsc trusts file times and keeps the output of a deleted source, and Nx would cache both mistakes.
for (const { folder } of packages) rmSync(join(folder, "dist"), { recursive: true, force: true });

const args = ["node_modules/typescript/bin/tsc", "--build", "--noCheck"];
process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: "inherit" }).status ?? 1;
