// What a query for a report may have, and the check of one that is given.
import {
  type OperatorPlugin,
  type Plugin,
  ProfpipeError,
  type Query,
  type QueryOption,
  type QueryOptions,
  type ReducerPlugin,
} from "@profpipe/core";
import { dashed, notAmong, parseNumber } from "@profpipe/core/internal";
import { INPUT_OPTIONS } from "./open.js";
import type { Plugins } from "./plugins.js";

/** An option that a query may have, and where it is from. */
export interface DeclaredOption extends QueryOption {
  readonly name: string;
  /** How the command line spells it: `maxDepth` is `max-depth`. */
  readonly flag: string;
  /** Checks the type and the choices too. */
  readonly parse: NonNullable<QueryOption["parse"]>;
  readonly group: "report" | "filters" | "output" | "input";
  /** `undefined` for the engine's own options on input and output. */
  readonly plugin: Plugin | undefined;
  /** True for an importer's or exporter's. Several may have it, each with its own check and default. */
  readonly shared: boolean;
}

export function optionsOf(plugins: Plugins, reducer: ReducerPlugin): DeclaredOption[] {
  const { kinds = ["table", "tree", "sections"] } = reducer;
  const operators = plugins.operators.filter((each) => isOffered(each, reducer));
  const exporters = plugins.exporters.filter(({ accepts }) =>
    accepts.some((kind) => kinds.includes(kind)),
  );
  const description = `the format: ${exporters.map(({ name }) => name).join(", ")}`;
  return [
    ...declare("report", reducer),
    ...operators.flatMap((each) => declare("filters", each, optionsOfOperator(each))),
    ...declare("output", undefined, { to: { type: "string", argument: "<format>", description } }),
    ...exporters.flatMap((each) => declare("output", each)),
    ...declare("input", undefined, INPUT_OPTIONS),
    ...[...plugins.importers, ...plugins.sources].flatMap((each) => declare("input", each)),
  ];
}

export function optionsOfOperator(plugin: OperatorPlugin): QueryOptions {
  const { name, description = "", options = {}, always, adds } = plugin;
  if (always || adds || Object.keys(options).length > 0) return options;
  const camelCased = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return { [camelCased]: { type: "flag", description } };
}

export function isOffered(operator: OperatorPlugin, { filters }: ReducerPlugin): boolean {
  const { everyReport = false, picksObjects = true } = operator;
  return everyReport || filters === undefined || (filters === "objects" && picksObjects);
}

function declare(
  group: DeclaredOption["group"],
  plugin: Plugin | undefined,
  options: ReducerPlugin["options"] = plugin?.options,
): DeclaredOption[] {
  const shared = plugin !== undefined && ("read" in plugin || "export" in plugin);
  return Object.entries(options ?? {}).map(([name, option]) => {
    return { ...option, name, flag: dashed(name), parse: parserOf(option), group, plugin, shared };
  });
}

function parserOf({ type, choices, parse }: QueryOption): DeclaredOption["parse"] {
  return (text) => {
    const value = (parse ?? (type === "number" ? parseNumber : String))(text);
    if (!choices || [value].flat().every((each) => choices.includes(String(each)))) return value;
    throw new Error(`Allowed choices are ${choices.join(", ")}.`);
  };
}

/** With defaults. An option that nobody declares is refused: ignoring it would give another report. */
export function checkedQuery(given: Query, options: DeclaredOption[], report: string): Query {
  const values = new Map(Object.entries(given));
  const query = new Map<string, Query[string]>([["report", report]]);
  for (const option of options) {
    const { name, shared } = option;
    const value = values.get(name);
    query.set(name, query.get(name) ?? (shared ? value : checked(option, value ?? option.value)));
  }
  for (const [name, value] of values) {
    if (query.has(name) || value === undefined) continue;
    throw notAmong(query.keys(), `the report "${report}" has no option "${name}"`);
  }
  return Object.fromEntries(query);
}

/** The value that a plugin gets for what a query gives. */
function checked(option: DeclaredOption, given: Query[string]): Query[string] {
  const { name, type, argument, repeatable, parse } = option;
  if (given === undefined || (type === "file" && Array.isArray(given))) return given;
  if (typeof given === "boolean" && (type === "flag" || argument?.startsWith("["))) return given;
  const values = [given].flat();
  try {
    if (type === "flag") throw new Error("Expected true or false.");
    if (values.some((value) => typeof value !== "string" && typeof value !== "number")) {
      throw new Error(`Expected a ${type}.`);
    }
    if (!repeatable && values.length !== 1) throw new Error("Expected one value.");
    const parsed = values.flatMap((value) => parse(String(value)));
    return repeatable && parsed.length > 0 ? parsed.map(String) : parsed.at(0);
  } catch (cause) {
    const reason = `the option "${name}" cannot be ${given instanceof RegExp ? "a RegExp" : JSON.stringify(given)}`;
    throw new ProfpipeError("usage", reason, { hint: (cause as Error).message, cause });
  }
}
