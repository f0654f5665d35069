import {
  isProfpipeError,
  ProfpipeError,
  type QueryOptions,
  type ReducerPlugin,
} from "@profpipe/core";
import { dashed } from "@profpipe/core/internal";
import type { DeclaredOption } from "@profpipe/preset";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Plugins } from "../command.js";

/** The names that only the command line has. */
export const RESERVED: readonly string[] = ["output", "json", "plugin", "help", "report"];

interface FlagChoice {
  /** In place of the report's options, for a command that writes no report. */
  readonly only?: DeclaredOption[];
  /** The command's own, which come after the report's. */
  readonly own?: QueryOptions;
}

/** Offers a report's options as flags: the usual ones first, and those of each format apart. */
export function addReportFlags(
  command: Command,
  reducer: Pick<ReducerPlugin, "name" | "filters" | "verdict">,
  plugins: Plugins,
  { only, own = {} }: FlagChoice = {},
): void {
  const matched =
    reducer.filters === "objects" ? "the frames that `tree` shows" : "function and file";
  const ofCommand = Object.entries(own).map(([name, option]): DeclaredOption => {
    return {
      ...option,
      name,
      flag: dashed(name),
      parse: String,
      group: "report",
      plugin: undefined,
      shared: false,
    };
  });
  const all = [...(only ?? plugins.optionsOf(reducer.name)), ...ofCommand];
  const options = withoutTwins(all, plugins).filter(({ positional }) => !positional);
  const isOfFormat = ({ group, plugin }: DeclaredOption): boolean =>
    plugin !== undefined && (group === "input" || group === "output") && !("operator" in plugin);

  function offer(heading: string, picks: (option: DeclaredOption) => boolean): void {
    command.optionsGroup(heading);
    for (const option of options.filter(picks)) {
      const flag = addFlag(command, option);
      if (option.layout) flag.conflicts(["json", "to"]);
      const decides = reducer.verdict === true || reducer.verdict === option.name;
      if (decides && option.group !== "output") refuseTwice(command, option);
    }
  }
  const usual =
    (group: string) =>
    (option: DeclaredOption): boolean =>
      option.group === group && !isOfFormat(option);

  offer("Report:", usual("report"));
  if (!only) {
    command.optionsGroup("Output:");
    command.option("-o, --output <file>", "write to a file; its ending picks the format");
    command.addOption(
      new Option("--json", "exact numbers and every row, for programs").conflicts("to"),
    );
  }
  offer("Output:", usual("output"));
  offer(`Filters (a pattern is a regular expression on ${matched}):`, usual("filters"));
  offer("Input:", usual("input"));
  addPluginFlag(command);
  for (const { group, plugin } of options.filter(isOfFormat).filter(isFirstOfPlugin)) {
    const verb = group === "input" ? "reading" : "writing";
    offer(`Only for ${verb} ${plugin?.name}:`, (option) => option.plugin === plugin);
  }
}

function isFirstOfPlugin({ plugin }: DeclaredOption, at: number, all: DeclaredOption[]): boolean {
  return all.findIndex((option) => option.plugin === plugin) === at;
}

/** A second value must not silently replace one that decides a verdict. */
function refuseTwice(command: Command, option: DeclaredOption): void {
  if (option.repeatable || option.private) return;
  const values = new Set<unknown>();
  command.on(`option:${option.flag}`, (value) => {
    if (values.add(value).size === 1) return;
    throw new ProfpipeError("usage", `--${option.flag} is given twice, and takes one value`);
  });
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
