import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  assertExporter,
  assertImporter,
  type Exporter,
  type Importer,
  isProfpipeError,
  ProfpipeError,
} from "@profpipe/core";
import { moduleResolve } from "import-meta-resolve";

export interface PluginModule {
  readonly importers: Importer[];
  readonly exporters: Exporter[];
}

const SHAPE_HINT =
  "A plugin module default-exports an importer or an exporter, a function that returns one, or an array of those.";

/** Loads a path, or a package as a module in `project` would find it. Every error names it. */
export async function loadModule(name: string, project: string): Promise<PluginModule> {
  try {
    const exports = (await import(locate(name, project).href)) as { default?: unknown };
    return sort(await pluginsOf(exports.default));
  } catch (cause) {
    const known = isProfpipeError(cause) ? cause : undefined;
    const reason = known?.reason ?? `it failed to load: ${String(cause)}`;
    const hint = known ? known.hint : hintFor(name);
    throw new ProfpipeError("plugin", `plugin ${name}: ${reason}`, { hint, cause });
  }
}

function hintFor(name: string): string {
  return /\.[cm]?ts$/.test(name)
    ? "Compile it, and name the JavaScript file or the package's folder."
    : "Set PROFPIPE_DEBUG=1 to see where.";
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
  const manifest = (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}) as {
    name?: string;
    main?: string;
    exports?: unknown;
  };
  // A package with an `exports` map can import itself by name.
  if (manifest.exports && manifest.name) return resolveFrom(manifest.name, folder);
  return resolveFrom(pathToFileURL(join(folder, manifest.main ?? "index.js")).href, folder);
}

async function pluginsOf(exported: unknown): Promise<unknown[]> {
  // CommonJS that was compiled from a module has its default export one level down.
  const value = (exported as { default?: unknown } | undefined)?.default ?? exported;
  const made = [value]
    .flat()
    .map((each) => (typeof each === "function" ? (each as () => unknown)() : each));
  const plugins = (await Promise.all(made)).flat();
  if (value !== undefined && plugins.length > 0) return plugins;
  throw new ProfpipeError("plugin", "its default export is missing or empty", { hint: SHAPE_HINT });
}

function sort(plugins: readonly unknown[]): PluginModule {
  const module: PluginModule = { importers: [], exporters: [] };
  for (const plugin of plugins) {
    const has = (key: string): boolean => typeof plugin === "object" && !!plugin && key in plugin;
    if (has("export") || has("accepts")) {
      assertExporter(plugin);
      module.exporters.push(plugin);
    } else if (has("read") || has("detect")) {
      assertImporter(plugin);
      module.importers.push(plugin);
    } else {
      const reason = "it exports something that is neither an importer nor an exporter";
      throw new ProfpipeError("plugin", reason, { hint: SHAPE_HINT });
    }
  }
  return module;
}
