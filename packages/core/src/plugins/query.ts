import type { OptionSpec, OptionValue } from "./options.js";

/**
 * What to report, as plain data: the report's name under `report`, and its filters and options.
 * They are spelled as the flags are, so `--max-depth 3` is `maxDepth: 3`.
 */
export type Query = Readonly<Record<string, OptionValue | readonly string[] | undefined>>;

/** An option of a source, an operator or a reducer. */
export interface QueryOption extends OptionSpec {
  /** True when it may be given several times. Its value is then a list of strings. */
  readonly repeatable?: boolean;
  /**
   * Checks a value, given as text, and returns what the plugin is to get. It must accept its own
   * result. It throws an error whose message says what it expected.
   */
  readonly parse?: (text: string) => string | number | readonly string[];
  /** How help shows the value, such as `<pattern>`. With `[pattern]` it may be left out, as `true`. */
  readonly argument?: string;
  /** One letter, for a short flag. */
  readonly short?: string;
  /** True for a filter of which two in a row are not the same as one with both values. */
  readonly widens?: boolean;
  /** True when it picks the layout of the output, and so goes with no other format. */
  readonly layout?: boolean;
  /** True when the command line takes it after the one file, without a flag. */
  readonly positional?: boolean;
}

export type QueryOptions = Readonly<Record<string, QueryOption>>;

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

/** Types a plugin that adds no option. One without a type allows any. */
export interface NoOptions {
  readonly report?: string;
}
