import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Replaces all of a folder, so that Nx caches no file of an earlier generator. */
export function writeGenerated(folder, files) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}
