import { isProfpipeError, type Plugin, ProfpipeError } from "@profpipe/core";
import { createPreset } from "@profpipe/preset";
import { check } from "../commands/check.js";
import type { Plugins } from "../session.js";

/** Our own plugins, those that were given in code, and the modules'. Nothing else is ever loaded. */
export async function loadPlugins(
  given: readonly Plugin[],
  modules: readonly string[],
): Promise<Plugins> {
  const origins = new Map<Plugin | undefined, string>(
    given.map((plugin) => [plugin, String(plugin?.name)]),
  );
  const added = [check, ...given];
  let preset = createPreset(added);
  for (const module of new Set(modules)) {
    const { loadModule } = await import("./load-module.js");
    try {
      for (const plugin of await loadModule(module, process.cwd())) {
        added.push(plugin);
        origins.set(plugin, module);
      }
      preset = createPreset(added);
    } catch (cause) {
      throw loadError(module, cause);
    }
  }
  return { preset, moduleOf: (plugin) => origins.get(plugin) };
}

function loadError(module: string, cause: unknown): ProfpipeError {
  const known = isProfpipeError(cause) ? cause : undefined;
  const reason = known?.reason ?? `it failed to load: ${String(cause)}`;
  const advice = /\.[cm]?ts$/.test(module)
    ? "Compile it, and name the JavaScript file or the package's folder."
    : "Set PROFPIPE_DEBUG=1 to see where.";
  return new ProfpipeError("plugin", `plugin ${module}: ${reason}`, {
    hint: known ? known.hint : advice,
    cause,
  });
}

/** Takes each `--plugin` and its value out of a command line. */
export function splitPluginFlags(words: readonly string[]): {
  modules: string[];
  others: string[];
} {
  const modules: string[] = [];
  const others: string[] = [];
  for (let i = 0; i < words.length; i++) {
    // What follows is files, or the words of a recorded program.
    if (words[i] === "--" || others[0] === "record")
      return { modules, others: [...others, ...words.slice(i)] };
    if (words[i].startsWith("--plugin=")) modules.push(words[i].slice("--plugin=".length));
    else if (words[i] === "--plugin" && i + 1 < words.length) modules.push(words[++i]);
    else others.push(words[i]);
  }
  return { modules, others };
}
