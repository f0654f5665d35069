import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** The folder and the manifest of each of npm's workspaces. */
export const projects = readManifest(root)
  .workspaces.flatMap((pattern) => {
    if (!pattern.endsWith("/*")) return join(root, pattern);
    const parent = join(root, pattern.slice(0, -2));
    return readdirSync(parent).map((name) => join(parent, name));
  })
  .filter((folder) => existsSync(join(folder, "package.json")))
  .map((folder) => ({ folder, manifest: readManifest(folder) }));

/** Those that are meant for a registry. */
export const packages = projects.filter(({ manifest }) => !manifest.private);

/** The packages that can be imported. */
export const libraries = packages.filter(({ manifest }) => manifest.exports["."]);

/** The workspace's packages that a manifest depends on, in any way. */
export function dependenciesOf(
  { dependencies, peerDependencies, devDependencies },
  among = packages,
) {
  const declared = { ...dependencies, ...peerDependencies, ...devDependencies };
  return among.filter(({ manifest }) => manifest.name in declared);
}

/** The source of what Node.js loads for an entry of a manifest's `exports` or `imports`. */
function sourceOf(folder, target) {
  while (typeof target !== "string") target = target.node ?? target.default;
  return join(folder, target.replace(/^\.\/dist\/(.*)\.js$/, "src/$1.ts"));
}

/**
 * The source of each library's entries and each `#import`, so that tests and the bundle need no
 * build first. Subpaths come first, since an alias also matches as a prefix.
 */
export const sourceAliases = Object.fromEntries(
  libraries.flatMap(({ folder, manifest: { name, exports, imports } }) => {
    const entries = ["./internal", "."].filter((path) => exports[path]);
    const targets = entries.map((path) => [name + path.slice(1), exports[path]]);
    return [...targets, ...Object.entries(imports ?? {})].map(([alias, target]) => [
      alias,
      sourceOf(folder, target),
    ]);
  }),
);

/** The ES2015 build of RxJS can be shaken down to the operators in use; its Node.js build cannot. */
export const bundleAliases = {
  ...sourceAliases,
  rxjs: join(root, "node_modules/rxjs/dist/esm/index.js"),
};
