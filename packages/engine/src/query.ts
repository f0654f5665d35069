// What a query for a report may have, and the check of one that is given.
import { type Plugin, ProfpipeError, type Query, type ReducerPlugin } from "@profpipe/core";
import { notAmong } from "./errors.js";
import { isOffered, optionsOfOperator } from "./filters.js";
import { INPUT_OPTIONS } from "./open.js";
import { dashed, type DeclaredOption, parserOf, text } from "./options.js";
import type { Plugins } from "./plugins.js";

export function optionsOf(plugins: Plugins, reducer: ReducerPlugin): DeclaredOption[] {
  const { kinds = ["table", "tree", "sections"] } = reducer;
  const operators = plugins.operators.filter((each) => isOffered(each, reducer));
  const exporters = plugins.exporters.filter(({ accepts }) =>
    accepts.some((kind) => kinds.includes(kind)),
  );
  const to = text("<format>", `the format: ${exporters.map(({ name }) => name).join(", ")}`);
  // A report may say what it does with `showStrings`, by declaring that itself.
  const { showStrings, ...others } = INPUT_OPTIONS;
  const input = reducer.options?.showStrings ? others : { ...others, showStrings };
  return [
    ...declare("report", reducer),
    ...operators.flatMap((each) => declare("filters", each, optionsOfOperator(each))),
    ...declare("output", undefined, { to }),
    ...exporters.flatMap((each) => declare("output", each)),
    ...declare("input", undefined, input),
    ...[...plugins.importers, ...plugins.sources].flatMap((each) => declare("input", each)),
  ];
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

/** With defaults. An option that nobody declares is refused: ignoring it would give another report. */
export function checkedQuery(given: Query, plugins: Plugins, reducer: ReducerPlugin): Query {
  const values = new Map(Object.entries(given));
  const query = new Map<string, Query[string]>([["report", reducer.name]]);
  for (const option of optionsOf(plugins, reducer)) {
    const { name, shared } = option;
    const value = values.get(name);
    query.set(name, query.get(name) ?? (shared ? value : checked(option, value ?? option.value)));
  }
  for (const [name, value] of values) {
    if (query.has(name) || value === undefined) continue;
    throw notAmong(query.keys(), `the report "${reducer.name}" has no option "${name}"`);
  }
  return Object.fromEntries(query);
}

/** The value that a plugin gets for what a query gives. */
function checked(option: DeclaredOption, given: Query[string]): Query[string] {
  const { name, type, argument, repeatable, parse } = option;
  if (given === undefined) return undefined;
  if (typeof given === "boolean" && (type === "flag" || argument?.startsWith("["))) return given;
  const values = [given].flat();
  try {
    if (type === "flag") throw new Error("Expected true or false.");
    if (typeof given === "boolean") throw new Error(`Expected a ${type}.`);
    if (!repeatable && values.length !== 1) throw new Error("Expected one value.");
    const parsed = values.flatMap((value) => parse(String(value)));
    return repeatable && parsed.length > 0 ? parsed.map(String) : parsed.at(0);
  } catch (cause) {
    const reason = `the option "${name}" cannot be ${JSON.stringify(given)}`;
    throw new ProfpipeError("usage", reason, { hint: (cause as Error).message, cause });
  }
}
