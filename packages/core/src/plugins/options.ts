import { ProfpipeError } from "../errors.js";
import type { Input } from "../input/input.js";
import type { SourceNeeds } from "./needs.js";

/** The version of the plugin contracts. A plugin states the one it was written for. */
export const API_VERSION = 1;

export type OptionValue = string | number | boolean;

/** An option that a plugin declares. The command line offers `maxDepth` as `--max-depth`. */
export interface OptionSpec {
  /** A `file` is given as a path. Core opens an importer's; a reducer's may be a list, for a folder. */
  readonly type: "string" | "number" | "flag" | "file";
  readonly description: string;
  readonly choices?: readonly string[];
  /** The value unless the caller gives another. A plugin's factory puts its arguments here. */
  readonly value?: OptionValue | undefined;
  /** True when its value is the user's own affair, such as a folder. No baseline or page has it. */
  readonly private?: boolean;
  /** An option of the query whose value it takes, unless it is given, where that is among its `choices`. */
  readonly follows?: string;
}

export type OptionSpecs = Readonly<Record<string, OptionSpec>>;
export type OptionValues = Readonly<Record<string, OptionValue | undefined>>;

/** A plugin's options, checked against what it declared. */
export interface Options {
  string(name: string): string | undefined;
  number(name: string): number | undefined;
  flag(name: string): boolean;
}

export interface ImporterOptions extends Options {
  /** What the report needs of the events. It may leave out the rest. */
  readonly needs: SourceNeeds;
  /** Opens the file that an option names. Core closes it. */
  file(name: string): Promise<Input | undefined>;
}

const TYPE_OF = { string: "string", file: "string", number: "number", flag: "boolean" } as const;

/** Values for options that the plugin does not declare are ignored: they are another plugin's. */
export function resolveOptions(
  plugin: { readonly name: string; readonly options?: OptionSpecs },
  given: OptionValues = {},
): Options {
  const values = new Map<string, OptionValue>();
  for (const [name, spec] of Object.entries(plugin.options ?? {})) {
    const value = (Object.hasOwn(given, name) ? given[name] : undefined) ?? spec.value;
    if (value === undefined) continue;
    const allowed = spec.choices?.includes(String(value)) ?? true;
    if (typeof value !== TYPE_OF[spec.type] || Number.isNaN(value) || !allowed) {
      const expected = spec.choices ? `one of ${spec.choices.join(", ")}` : `a ${spec.type}`;
      const reason = `the option "${name}" of ${plugin.name} must be ${expected}, not "${value}"`;
      throw new ProfpipeError("usage", reason);
    }
    values.set(name, value);
  }
  return {
    string: (name) => values.get(name) as string | undefined,
    number: (name) => values.get(name) as number | undefined,
    flag: (name) => values.get(name) === true,
  };
}

/** What a plugin's options came to. */
export function optionValuesOf(
  plugin: { readonly options?: OptionSpecs },
  options: Options,
): OptionValues {
  const names = Object.keys(plugin.options ?? {});
  return Object.fromEntries(names.map((name) => [name, options.string(name)]));
}
