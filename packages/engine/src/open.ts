import {
  defaultLimits,
  type Importer,
  type InputSource,
  type Query,
  type QueryOptions,
  read,
  type Reading,
  type ReadOptions,
} from "@profpipe/core";
import { parseNonNegative, selectFormat } from "@profpipe/core/internal";
import { type Plugins, yieldingTo } from "./plugins.js";

/** The options that {@link INPUT_OPTIONS} declares. */
export interface InputQuery {
  readonly format?: string;
  readonly section?: string;
  readonly partial?: boolean;
  readonly showStrings?: boolean;
  readonly raise?: readonly string[];
}

export const INPUT_OPTIONS: QueryOptions = {
  format: {
    type: "string",
    argument: "<name>",
    short: "f",
    description: "the input's format, instead of detecting it",
  },
  section: {
    type: "string",
    argument: "<name>",
    description: "one section of a file that has several, by name or number",
  },
  partial: { type: "flag", description: "report on what a truncated file holds" },
  showStrings: {
    type: "flag",
    description: "show what may be private: a heap's strings and keys, and the whole of URLs",
  },
  raise: {
    type: "string",
    argument: "<limit=n>",
    description: "change a limit on input, such as stackDepth=5000000",
    repeatable: true,
    parse(setting) {
      const [name, value = ""] = setting.split("=");
      if (Object.hasOwn(defaultLimits, name)) return `${name}=${parseNonNegative(value)}`;
      throw new Error(`The limits are ${Object.keys(defaultLimits).join(", ")}.`);
    },
  },
};

/** The events of files and addresses, one after the other, as the query's input options say. */
export function open(
  inputs: readonly InputSource[],
  { sources, importers }: Plugins,
  query: Query,
  settings: ReadOptions,
): Reading {
  const { format, partial, showStrings, raise = [] } = query as InputQuery;
  const pairs = raise.map((setting) => setting.split("="));
  const limits = Object.fromEntries(pairs.map(([name, value]) => [name, Number(value)]));
  const options = importerValues(query, importers);
  const given = { ...settings, format, partial, showStrings, limits, options };
  return read(inputs, [...importers, ...sources], given);
}

/** As {@link open}, with an importer that comes before the others and before the query's format. */
export function openWith(first: Importer): typeof open {
  return (inputs, plugins, { format, ...query }, settings) => {
    const named = format === undefined ? [] : selectFormat(plugins.importers, String(format));
    const others: readonly Importer[] =
      named.length === 1
        ? [{ ...named[0], detect: () => true }]
        : named.length > 0
          ? named
          : plugins.importers;
    const importers = [first, ...others.map((each) => yieldingTo([first], each))];
    return open(inputs, { ...plugins, importers }, query, settings);
  };
}

/** The query, with a value for each option of an importer that follows another. */
export function importerValues(query: Query, importers: Plugins["importers"]): Query {
  const options = importers.flatMap(({ options = {} }) => Object.entries(options));
  const followed = options.flatMap(([name, { follows, choices }]): [string, string][] => {
    const value = follows && String(query[follows]);
    return value && query[name] === undefined && choices?.includes(value) ? [[name, value]] : [];
  });
  return { ...query, ...Object.fromEntries(followed) };
}
