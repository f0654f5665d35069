import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Plugin, ProfpipeError } from "@profpipe/core";
import { moduleResolve } from "import-meta-resolve";

/** Loads a path, or a package as a module in `project` would find it. The preset checks the result. */
export async function loadModule(name: string, project: string): Promise<Plugin[]> {
  const { default: exported } = (await import(locate(name, project).href)) as { default?: unknown };
  // CommonJS that was compiled from a module has its default export one level down.
  const value = (exported as { default?: unknown } | undefined)?.default ?? exported;
  const made = [value]
    .flat()
    .map((each) => (typeof each === "function" ? (each as () => unknown)() : each));
  const plugins = (await Promise.all(made)).flat();
  if (value !== undefined && plugins.length > 0) return plugins as Plugin[];
  throw new ProfpipeError("plugin", "its default export is missing or empty", {
    hint: "A plugin module default-exports a plugin, a function that returns one, or an array of those.",
  });
}

function locate(name: string, project: string): URL {
  const path = resolve(project, name);
  if (existsSync(path) && statSync(path).isFile()) return pathToFileURL(path);
  const asPackage = /^[./]/.test(name) ? undefined : resolveFrom(name, project);
  const found = asPackage ?? entryOfFolder(path);
  if (found) return found;
  throw new ProfpipeError("plugin", "there is no such file, and no such package in this project", {
    hint: "Install it with npm here, or give its path. A package in a folder must be built first.",
  });
}

function resolveFrom(specifier: string, folder: string): URL | undefined {
  try {
    const parent = pathToFileURL(join(folder, "package.json"));
    const url = moduleResolve(specifier, parent, new Set(["node", "import"]));
    return url.protocol === "file:" ? url : undefined;
  } catch {
    return undefined;
  }
}

function entryOfFolder(folder: string): URL | undefined {
  const file = join(folder, "package.json");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "{}";
  const manifest = JSON.parse(text) as { name?: string; main?: string; exports?: unknown };
  // A package with an `exports` map can import itself by name.
  if (manifest.exports && manifest.name) return resolveFrom(manifest.name, folder);
  return resolveFrom(pathToFileURL(join(folder, manifest.main ?? "index.js")).href, folder);
}
