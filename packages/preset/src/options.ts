// Checks the values of a query, and declares the options that several reports have.
import { ProfpipeError, type Query, type QueryOption, type QueryOptions } from "@profpipe/core";
import { parseThreshold } from "@profpipe/reducer-budget";

/** What an option's text stands for. Throws an error whose message says what was expected. */
export function parseOption(
  option: QueryOption,
  text: string,
): string | number | readonly string[] {
  const { type, parse = type === "number" ? parseNumber : String, choices } = option;
  const value = parse(text);
  if (!choices || [value].flat().every((each) => choices.includes(String(each)))) return value;
  throw new Error(`Allowed choices are ${choices.join(", ")}.`);
}

/** The value that a plugin gets for what a query gives. */
export function checkedValue(
  name: string,
  option: QueryOption,
  given: Query[string],
): Query[string] {
  if (given === undefined) return undefined;
  const values = [given].flat();
  try {
    if (typeof given === "boolean" || option.type === "flag") {
      if (typeof given !== "boolean") throw new Error("Expected true or false.");
      if (option.type === "flag" || option.argument?.startsWith("[")) return given;
      throw new Error(`Expected a ${option.type}.`);
    }
    if (!option.repeatable && values.length !== 1) throw new Error("Expected one value.");
    const parsed = values.flatMap((value) => parseOption(option, String(value)));
    return option.repeatable ? (parsed.length > 0 ? parsed.map(String) : undefined) : parsed[0];
  } catch (cause) {
    const reason = `the option "${name}" cannot be ${JSON.stringify(given)}`;
    throw new ProfpipeError("usage", reason, { hint: (cause as Error).message, cause });
  }
}

export function parseNumber(text: string): number {
  const value = text.trim() === "" ? NaN : Number(text);
  if (!Number.isFinite(value)) throw new Error("Expected a number.");
  return value;
}

export function parseNonNegative(text: string): number {
  const value = parseNumber(text);
  if (value < 0) throw new Error("Expected 0 or more.");
  return value;
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new Error("Expected a whole number, 0 or more.");
  return Number(text);
}

export function flag(description: string): QueryOption {
  return { type: "flag", description };
}

export function text(
  argument: string,
  description: string,
  more?: Partial<QueryOption>,
): QueryOption {
  return { type: "string", argument, description, ...more };
}

/** Given with commas, or several times. */
export function list(argument: string, description: string): QueryOption {
  const parse = (value: string): string[] => value.split(",").map((each) => each.trim());
  return text(argument, description, { repeatable: true, parse });
}

export function count(description: string): QueryOption {
  return { type: "number", description, parse: parseCount };
}

export function threshold(description: string): QueryOption {
  return text("<amount>", description, {
    parse(value) {
      try {
        parseThreshold(value);
        return value;
      } catch (cause) {
        throw new Error("Expected an amount such as 100, 64KiB or 2ms, or a share such as 2%.", {
          cause,
        });
      }
    },
  });
}

/** The options that {@link viewOptions} declares. */
export interface View {
  readonly metric?: string;
  readonly by?: readonly string[];
  readonly sort?: string;
  /** `Infinity` for all. */
  readonly limit?: number;
}

/** The options that most reports have: `metric`, and those of `by`, `sort` and `limit` that `view` describes. */
export function viewOptions(
  view: { by?: string; sort?: readonly string[]; limit?: string } = {},
): QueryOptions {
  const { by, sort, limit } = view;
  // `all` and 0 both mean no limit.
  const parse = (value: string): number =>
    (/^(all|Infinity)$/.test(value) ? 0 : parseCount(value)) || Infinity;
  return {
    metric: text("<name>", "what to measure; `info` lists a file's metrics", { short: "m" }),
    ...(by && { by: list("<keys>", by) }),
    ...(sort && { sort: text("<key>", "the order", { choices: sort }) }),
    ...(limit && {
      limit: { type: "number", short: "n", description: `${limit}, or "all"`, parse },
    }),
  };
}

/** The limit that was asked for; otherwise `usual` for people, and everything for programs. */
export function limitOf(
  { limit }: View,
  { forPeople }: { readonly forPeople: boolean },
  usual: number,
): number {
  return limit ?? (forPeople ? usual : Infinity);
}

/** How the command line spells an option: `maxDepth` is `max-depth`. */
export function dashed(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
