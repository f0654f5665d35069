import { type Exporter, type Head, type Importer, ProfpipeError } from "@profpipe/core";
import { isPacked } from "../identify.js";
import { builtinImporters, reportExporters } from "./builtin.js";

export interface Plugins {
  readonly importers: readonly Importer[];
  readonly exporters: readonly Exporter[];
  /** What the user named to load this plugin; `undefined` for one of ours. */
  moduleOf(plugin: Importer | Exporter): string | undefined;
}

/** Our own plugins, and those that `--plugin` names. Nothing else is ever loaded. */
export async function loadPlugins(
  argv: readonly string[],
  writesStacks: boolean,
): Promise<Plugins> {
  const end = argv.indexOf("--");
  const words = end < 0 ? argv : argv.slice(0, end);
  // `record` takes no plugins, and a `--plugin` among its words is the recorded program's.
  const named = new Set(argv[0] === "record" ? [] : valuesOf("--plugin", words));
  const importers = builtinImporters();
  const exporters = reportExporters();
  if (writesStacks || named.size > 0 || words.some((word) => /^(-o|--output|--to)/.test(word))) {
    exporters.push(...(await import("./stack-exporters.js")).stackExporters());
  }

  const modules = new Map<Importer | Exporter, string>();
  function add<P extends Importer | Exporter>(list: P[], plugin: P, module: string): void {
    const rival = list.find(({ name }) => name === plugin.name);
    if (rival) {
      const owner = modules.has(rival) ? `the plugin "${modules.get(rival)}"` : "profpipe itself";
      const reason = `plugin ${module}: the name "${plugin.name}" is taken by ${owner}`;
      throw new ProfpipeError("plugin", reason, {
        hint: "Rename it, or load only one of the two.",
      });
    }
    list.push(plugin);
    modules.set(plugin, module);
  }

  for (const module of named) {
    const loaded = await (await import("./load-module.js")).loadModule(module, process.cwd());
    for (const importer of loaded.importers) add(importers, importer, module);
    for (const exporter of loaded.exporters) add(exporters, exporter, module);
  }
  const theirs = importers.filter((importer) => modules.has(importer));
  return {
    importers: importers.map((each) => (modules.has(each) ? each : yieldingTo(theirs, each))),
    exporters,
    moduleOf: (plugin) => modules.get(plugin),
  };
}

/** Ours take neither an archive nor a file that a plugin of the user's is sure of, whatever it holds. */
function yieldingTo(theirs: readonly Importer[], ours: Importer): Importer {
  const isClaimed = (head: Head): boolean =>
    isPacked(head) || theirs.some((each) => isSure(each, head));
  return { ...ours, detect: (head) => !isClaimed(head) && ours.detect(head) };
}

function isSure(importer: Importer, head: Head): boolean {
  try {
    return importer.detect(head) === true;
  } catch {
    // It throws again in its own turn, and is then the one that the error names.
    return false;
  }
}

function valuesOf(flag: string, words: readonly string[]): string[] {
  return words.flatMap((word, i) => {
    if (word.startsWith(`${flag}=`)) return word.slice(flag.length + 1);
    return words[i - 1] === flag ? word : [];
  });
}
