import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** Every package that is meant for a registry: its folder and its manifest. */
export const packages = readManifest(root)
  .workspaces.filter((pattern) => pattern.endsWith("/*"))
  .map((pattern) => join(root, pattern.slice(0, -2)))
  .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)))
  .filter((folder) => existsSync(join(folder, "package.json")))
  .map((folder) => ({ folder, manifest: readManifest(folder) }));

/** The packages that can be imported: all but the command line. */
export const libraries = packages.filter(({ manifest }) => manifest.exports["."]);

/** Each library's source by package name, so that tests and the bundle need no build first. */
export const sourceAliases = Object.fromEntries(
  libraries.map(({ folder, manifest }) => [manifest.name, join(folder, "src/index.ts")]),
);
