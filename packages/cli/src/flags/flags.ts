import { isProfpipeError, ProfpipeError, type QueryOption } from "@profpipe/core";
import { type DeclaredOption, parseOption } from "@profpipe/preset";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Plugins } from "../session.js";

/** How the command line spells an option: `maxDepth` is `max-depth`. */
export function dashed(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

/** Offers an option as a flag. Its default is left to the plugin. */
export function addFlag(command: Command, name: string, option: QueryOption): Option {
  const { type, description, choices, value, short, repeatable } = option;
  const { argument = type === "flag" ? "" : `<${type === "number" ? "n" : type}>` } = option;
  const usual = value === undefined || type === "flag" ? "" : ` (default: ${value})`;
  const flag = new Option(
    `${short ? `-${short}, ` : ""}--${dashed(name)} ${argument}`.trim(),
    description + usual,
  );
  const isOn = type === "flag" && value === true;
  command.addOption(flag.hideHelp(description === "" || isOn));
  if (type === "flag") {
    command.addOption(
      new Option(`--no-${dashed(name)}`, `turn off: ${description}`).hideHelp(!isOn),
    );
    return flag;
  }
  if (choices) flag.choices(choices);
  return flag.argParser((text, earlier: unknown = []) => {
    try {
      const parsed = parseOption(option, text);
      return repeatable ? [earlier, parsed].flat() : parsed;
    } catch (error) {
      throw isProfpipeError(error) ? error : new InvalidArgumentError((error as Error).message);
    }
  });
}

/** The flags that only the command line has. */
export const RESERVED: readonly string[] = ["output", "to", "json", "plugin", "help", "report"];

/** Importers and exporters may share a flag if they agree on its type. Nothing else may. */
export function withoutTwins(
  declared: readonly DeclaredOption[],
  { moduleOf }: Plugins,
): DeclaredOption[] {
  const mayShare = ({ plugin }: DeclaredOption): boolean =>
    plugin !== undefined && ("read" in plugin || "export" in plugin);
  const firsts = new Map<string, DeclaredOption>();
  for (const each of declared) {
    const first = firsts.get(each.name);
    const agrees =
      !first || (mayShare(first) && mayShare(each) && first.option.type === each.option.type);
    const { plugin } = [each, first].find((one) => moduleOf(one?.plugin) !== undefined) ?? {};
    if (plugin && (!agrees || RESERVED.includes(each.name))) {
      const reason = `the option "${each.name}" of "${plugin.name}" clashes with the flag --${dashed(each.name)}`;
      throw new ProfpipeError("plugin", `plugin ${moduleOf(plugin)}: ${reason}`, {
        hint: "Rename it.",
      });
    }
    firsts.set(each.name, first ?? each);
  }
  return [...firsts.values()];
}

/** For help alone: plugins are loaded, and this flag is taken out, before the others are parsed. */
export function addPluginFlag(command: Command): void {
  command.option(
    "--plugin <name-or-path>",
    "load a module's sources, formats, filters and reports",
  );
}
