import type { Exporter } from "@profpipe/core";
import { type Command, Option } from "commander";
import type { Plugins } from "../plugins/plugins.js";
import { RECURSION_MODES } from "./flags.js";
import { collect, parseLimit, parseList, parsePer, parseRaise, parseWhere } from "./parse.js";
import { addPluginFlags } from "./plugin-flags.js";

/** `--metric`, and those of `--by`, `--sort` and `--limit` that `view` describes. */
export function addViewFlags(
  command: Command,
  view: { by?: string; sort?: readonly string[]; limit?: string } = {},
): void {
  command.optionsGroup("Report:");
  command.option("-m, --metric <name>", "what to measure; `info` lists a file's metrics");
  if (view.by) command.option("--by <keys>", view.by, parseList);
  if (view.sort) command.addOption(new Option("--sort <key>", "the order").choices(view.sort));
  if (view.limit) command.option("-n, --limit <n>", `${view.limit}, or "all"`, parseLimit);
}

export function addFilterFlags(command: Command): void {
  command
    .optionsGroup("Filters (a pattern is a regular expression on function and file):")
    .option("--focus <pattern>", "keep only stacks with a matching frame", collect)
    .option("--ignore <pattern>", "drop stacks with a matching frame", collect)
    .option("--hide <pattern>", "remove matching frames", collect)
    .option("--show <pattern>", "keep only matching frames", collect)
    .option("--show-from <pattern>", "remove the callers of the outermost match", collect)
    .option("--own [pattern]", "charge everything to the innermost frame of your own code")
    .option("--where <label=value>", "keep only events with this label or type", parseWhere)
    .option("--busy", "leave out the time of idle and sleeping threads")
    .option("--internal", "show the runtime's internal frames")
    .addOption(new Option("--recursion <mode>", "fold recursion").choices(RECURSION_MODES))
    .option("--label-root <label>", "add a label, or type, as the outermost frame", parseList)
    .option("--label-leaf <label>", "add a label, or type, as the innermost frame", parseList)
    .option("--strip-path <prefix>", "remove this prefix from file paths", collect)
    .option("--per <n:name>", "divide by N, as in 600:frame", parsePer)
    .option("--estimate", "scale sampled data up by its rate")
    .option("--no-ownership", "show a heap by category, type and class, not by owner");
}

/** Add these last: plugins' flags are checked against those that the command has already. */
export function addInputFlags(command: Command, plugins: Plugins): void {
  command
    .optionsGroup("Input:")
    .option("-f, --format <name>", "the input's format, instead of detecting it")
    .option("--section <name>", "one section of a file that has several, by name or number")
    .option("--partial", "report on what a truncated file holds")
    .option("--raise <limit=n>", "change a limit on input, such as stackDepth=5000000", parseRaise);
  addPluginFlag(command);
  addPluginFlags(command, plugins, plugins.importers);
}

export function addPluginFlag(command: Command): void {
  command.option("--plugin <name-or-path>", "load importers and exporters from a module", collect);
}

/** @param kinds - The kinds of report that the command can make. */
export function addOutputFlags(
  command: Command,
  plugins: Plugins,
  kinds: Exporter["accepts"] = ["table", "tree", "sections"],
): void {
  const exporters = plugins.exporters.filter(({ accepts }) =>
    accepts.some((kind) => kinds.includes(kind)),
  );
  command
    .optionsGroup("Output:")
    .option("-o, --output <file>", "write to a file; its ending picks the format")
    .option("--to <format>", `the format: ${exporters.map(({ name }) => name).join(", ")}`)
    .addOption(new Option("--json", "exact numbers and every row, for programs").conflicts("to"));
  addPluginFlags(command, plugins, exporters);
}
