// The ways to declare an option, and the options that several reports have.
import {
  metrics,
  type QueryOption,
  type QueryOptions,
  type ReportContext,
  type SourceNeeds,
} from "@profpipe/core";
import { parseQuantity, parseThreshold } from "@profpipe/core/internal";

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new Error("Expected a whole number, 0 or more.");
  return Number(text);
}

type Details = Partial<QueryOption>;

export function flag(description: string): QueryOption {
  return { type: "flag", description };
}

export function text(argument: string, description: string, more?: Details): QueryOption {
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
  return text("<amount>", description, { parse: checkThreshold });
}

function checkThreshold(amount: string): string {
  try {
    parseThreshold(amount);
    return amount;
  } catch (cause) {
    const expected = "Expected an amount such as 100, 64KiB or 2ms, or a share such as 2%.";
    throw new Error(expected, { cause });
  }
}

export function duration(argument: string, description: string): QueryOption {
  return text(argument, description, { parse: (time) => (nanosecondsOf(time), time) });
}

export function nanosecondsOf(time: string | undefined): number | undefined {
  try {
    // A bare number would be nanoseconds, which nobody means.
    if (time !== undefined && Number(time) > 0) throw new Error();
    return time === undefined ? time : parseQuantity(time, metrics.time);
  } catch (cause) {
    throw new Error("Expected a time with its unit, such as 1.2s, 400ms or 2min.", { cause });
  }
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
  return {
    metric: text("<name>", "what to measure; `info` lists a file's metrics", { short: "m" }),
    ...(by && { by: list("<keys>", by) }),
    ...(sort && { sort: text("<key>", "the order", { choices: sort }) }),
    ...(limit && { limit: { ...count(`${limit}, or "all"`), short: "n", parse: parseLimit } }),
  };
}

/** `all` and 0 both mean no limit. */
function parseLimit(text: string): number {
  return (/^(all|Infinity)$/.test(text) ? 0 : parseCount(text)) || Infinity;
}

/** The limit that was asked for; otherwise `usual` for people, and everything for programs. */
export function limitOf({ limit }: View, { forPeople }: ReportContext, usual: number): number {
  return limit ?? (forPeople ? usual : Infinity);
}

/** For a report that looks at no labels but those that the query names. */
export function namedLabels(): SourceNeeds {
  return { labels: [] };
}

/** For one that also looks at no sample's time. */
export function namedSums(): SourceNeeds {
  return { labels: [], sums: true };
}

/** For an operator that also treats all of a heap's objects of one shape alike. */
export function namedShapes(): SourceNeeds {
  return { ...namedSums(), shapes: true };
}
