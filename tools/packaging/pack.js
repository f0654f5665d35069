// Packs every package into out/packages, or into the folder given. Build first.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { packages, root } from "../build/workspace.js";

const target = resolve(process.argv[2] ?? join(root, "out/packages"));
mkdirSync(target, { recursive: true });
const workspaces = packages.map(({ manifest }) => `--workspace=${manifest.name}`);
execFileSync("npm", ["pack", "--silent", "--pack-destination", target, ...workspaces], {
  cwd: root,
  shell: process.platform === "win32",
  stdio: ["ignore", "ignore", "inherit"],
});
console.log(`Packed ${packages.length} packages into ${target}`);
