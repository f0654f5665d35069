import {
  type Exporter,
  type Importer,
  type OptionSpec,
  type OptionValues,
  ProfpipeError,
} from "@profpipe/core";
import { type Command, Option } from "commander";
import type { Plugins } from "../plugins/plugins.js";
import { dashed, type Flags } from "./flags.js";
import { parseNumber } from "./parse.js";

/** The flags that came from plugins, which several plugins may share if they agree on the type. */
const types = new WeakMap<Option, OptionSpec["type"]>();

/** Offers each declared option as a flag: `maxDepth` as `--max-depth`. */
export function addPluginFlags(
  command: Command,
  plugins: Plugins,
  declaring: readonly (Importer | Exporter)[],
): void {
  for (const plugin of declaring) {
    for (const [name, spec] of Object.entries(plugin.options ?? {})) {
      const flag = `--${dashed(name)}`;
      const taken = command.options.find((option) => option.attributeName() === name);
      const module = plugins.moduleOf(plugin);
      if (!taken) addFlag(command, flag, spec);
      else if (module !== undefined && types.get(taken) !== spec.type) {
        const reason = `the option "${name}" of "${plugin.name}" clashes with the flag ${flag}`;
        throw new ProfpipeError("plugin", `plugin ${module}: ${reason}`, { hint: "Rename it." });
      }
    }
  }
}

function addFlag(command: Command, flag: string, spec: OptionSpec): void {
  const { type, choices, value } = spec;
  const argument = type === "flag" ? "" : ` <${type === "number" ? "n" : type}>`;
  const usual = value === undefined || type === "flag" ? "" : ` (default: ${value})`;
  const option = new Option(flag + argument, spec.description + usual);
  if (choices) option.choices(choices);
  if (type === "number") option.argParser(parseNumber);
  types.set(option, type);
  command.addOption(option);
  if (type === "flag") command.addOption(new Option(flag.replace("--", "--no-")).hideHelp());
}

/** The flags as plugins' option values. Each plugin takes the ones that it declared. */
export function optionValuesOf(flags: Flags): OptionValues {
  return flags as OptionValues;
}
