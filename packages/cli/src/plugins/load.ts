import { type Importer, isProfpipeError, type Plugin, ProfpipeError } from "@profpipe/core";
import { createPreset } from "@profpipe/preset";
import type { Plugins } from "../command.js";
import { cacheAndWorkers } from "./speed.js";
import { STORES } from "./stores.js";

/** Our own plugins, those that were given in code, and the modules'. Nothing else is ever loaded. */
export async function loadPlugins(given: readonly Plugin[], names: Set<string>): Promise<Plugins> {
  const modules = new Map(given.map((plugin) => [plugin, String(plugin?.name)]));
  const wrapImporter = cacheAndWorkers();
  let preset = createPreset([...STORES, ...given], { wrapImporter });
  for (const name of names) {
    const { loadModule } = await import("./load-module.js");
    try {
      for (const plugin of await loadModule(name, process.cwd()))
        modules.set(wrapImporter(plugin as Importer), name);
      // After each module, so that a refusal names the right one.
      preset = createPreset([...STORES, ...modules.keys()], { wrapImporter });
    } catch (cause) {
      throw loadError(name, cause);
    }
  }
  return { ...preset, modules };
}

function loadError(module: string, cause: unknown): ProfpipeError {
  const known = isProfpipeError(cause) ? cause : undefined;
  const reason = known?.reason ?? `it failed to load: ${String(cause)}`;
  const advice = /\.[cm]?ts$/.test(module)
    ? "Compile it, and name the JavaScript file or the package's folder."
    : "Set PROFPIPE_DEBUG=1 to see where.";
  const hint = known ? known.hint : advice;
  return new ProfpipeError("plugin", `plugin ${module}: ${reason}`, { hint, cause });
}

/** Takes each `--plugin` and its value out of a command line. */
export function splitPluginFlags(argv: readonly string[]): [names: Set<string>, others: string[]] {
  const names = new Set<string>();
  const others: string[] = [];
  let i = 0;
  // What follows either of these is files, or the words of a recorded program.
  for (; i < argv.length && argv[i] !== "--" && others[0] !== "record"; i++) {
    if (argv[i].startsWith("--plugin=")) names.add(argv[i].slice("--plugin=".length));
    else if (argv[i] === "--plugin" && i + 1 < argv.length) names.add(argv[++i]);
    else others.push(argv[i]);
  }
  return [names, [...others, ...argv.slice(i)]];
}
