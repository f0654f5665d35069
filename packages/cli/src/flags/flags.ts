import { isProfpipeError, ProfpipeError, type ReducerPlugin } from "@profpipe/core";
import type { DeclaredOption } from "@profpipe/preset";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Plugins } from "../command.js";

/** The names that only the command line has. */
export const RESERVED: readonly string[] = ["output", "json", "plugin", "help", "report"];

/**
 * Offers a report's options as flags, with those that say where it goes.
 *
 * @param only - In place of these, for a command that writes no report.
 */
export function addReportFlags(
  command: Command,
  reducer: Pick<ReducerPlugin, "name" | "filters">,
  plugins: Plugins,
  only?: DeclaredOption[],
): void {
  const matched =
    reducer.filters === "objects" ? "the frames that `tree` shows" : "function and file";
  const headings = {
    report: "Report:",
    filters: `Filters (a pattern is a regular expression on ${matched}):`,
    output: "Output:",
    input: "Input:",
  };
  const options = withoutTwins(only ?? plugins.optionsOf(reducer.name), plugins);
  const json = new Option("--json", "exact numbers and every row, for programs").conflicts("to");
  for (const [group, heading] of Object.entries(headings)) {
    command.optionsGroup(heading);
    if (group === "output" && !only) {
      command.option("-o, --output <file>", "write to a file; its ending picks the format");
      command.addOption(json);
    }
    for (const option of options.filter((each) => each.group === group && !each.positional)) {
      const flag = addFlag(command, option);
      // Our styles are formats of their own.
      if (option.name === "style" && !plugins.modules.has(option.plugin))
        flag.conflicts(["json", "to"]);
    }
  }
  addPluginFlag(command);
}

/** Offers an option as a flag. Its default is left to the plugin. */
export function addFlag(command: Command, option: DeclaredOption): Option {
  const { flag: long, type, description, choices, value, short, repeatable, parse } = option;
  const { argument = type === "flag" ? "" : `<${type === "number" ? "n" : type}>` } = option;
  const usual = value === undefined || type === "flag" ? "" : ` (default: ${value})`;
  const spelling = `${short ? `-${short}, ` : ""}--${long} ${argument}`.trim();
  const flag = new Option(spelling, description + usual);
  const isOn = type === "flag" && value === true;
  command.addOption(flag.hideHelp(description === "" || isOn));
  if (type === "flag") {
    command.addOption(new Option(`--no-${long}`, `turn off: ${description}`).hideHelp(!isOn));
    return flag;
  }
  if (choices) flag.choices(choices);
  return flag.argParser((text, earlier: unknown = []) => {
    try {
      return repeatable ? [earlier, parse(text)].flat() : parse(text);
    } catch (error) {
      throw isProfpipeError(error) ? error : new InvalidArgumentError((error as Error).message);
    }
  });
}

/** Importers and exporters may share a flag if they agree on its type. Nothing else may. */
function withoutTwins(options: DeclaredOption[], { modules }: Plugins): DeclaredOption[] {
  return options.filter((option) => {
    const { name, flag, shared, type } = option;
    const first = options.find((each) => each.name === name) ?? option;
    const agrees = first === option || (shared && first.shared && type === first.type);
    const plugin = [option.plugin, first.plugin].find((each) => modules.has(each));
    if (!plugin || (agrees && !RESERVED.includes(name))) return first === option;
    const reason = `the option "${name}" of "${plugin.name}" clashes with the flag --${flag}`;
    const hint = "Rename it.";
    throw new ProfpipeError("plugin", `plugin ${modules.get(plugin)}: ${reason}`, { hint });
  });
}

/** For help alone: plugins are loaded, and this flag is taken out, before the others are parsed. */
export function addPluginFlag(command: Command): void {
  const description = "load a module's sources, formats, filters and reports";
  command.option("--plugin <name-or-path>", description);
}
