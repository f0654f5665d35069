// Puts the operators that a query asks for together, behind one another.
import {
  type EventNeeds,
  groupingOf,
  type OperatorContext,
  type OperatorPlugin,
  type Query,
  type QueryOptions,
  type ReducerPlugin,
} from "@profpipe/core";
import { catchError, pipe } from "rxjs";
import { byFirst } from "./by-first.js";
import { blame } from "./errors.js";
import { expectLabels } from "./expect-labels.js";
import { chain, OPERATORS, type Step } from "./operators.js";
import { dashed, flag, insisting } from "./options.js";

/** Those of ours that pick objects of a heap, and leave its edges alone. */
const PICK_OBJECTS = ["source-maps", "where", "ownership", "focus", "ignore"];
/** The origin tells of these, so a report need not name them as filters. */
const SCALING = ["estimate", "per"];

export function optionsOfOperator(plugin: OperatorPlugin): QueryOptions {
  const { name, description = "", options = {}, always } = plugin;
  if (always || Object.keys(options).length > 0) return options;
  const camelCased = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return { [camelCased]: flag(description) };
}

export function isOffered(plugin: OperatorPlugin, { filters }: ReducerPlugin): boolean {
  if (plugin.name === "time") return true;
  if (filters !== "objects") return filters !== "none";
  return PICK_OBJECTS.includes(plugin.name) || !OPERATORS.includes(plugin);
}

/** @param given - A query without the defaults of its options. */
export function isAskedFor(plugin: OperatorPlugin, given: Query): boolean {
  const values = Object.keys(optionsOfOperator(plugin)).flatMap((name) => given[name] ?? []);
  return plugin.always === true || values.some((value) => value !== false);
}

/** Gives the operators of one report, as one, for each run that it reads. Bad patterns throw at once. */
export function createFilters(
  plugins: readonly OperatorPlugin[],
  asked: Query,
  warn: OperatorContext["onWarning"],
): (needs: EventNeeds) => Step {
  /** Which run first gave each warning. */
  const held = new Map<string, EventNeeds>();

  return (needs) => {
    const query = { ...asked, ...needs.overrides };
    const { frames, labels } = groupingOf(query.by as string[] | undefined);
    const { stacks = frames !== undefined, strict = false, compared } = needs;

    // A pattern that matches in only one of two runs is no slip: the function is new, or the path
    // is that of one checkout.
    const contextOf = (name: string, stacks: boolean): OperatorContext => ({
      stacks,
      strict,
      onWarning(warning, subject = warning.message) {
        const key = `${name} ${subject}`;
        if (!held.has(key)) held.set(key, needs);
        if (!compared || warning.source !== undefined || held.get(key) !== needs) warn(warning);
      },
    });
    const stepsFor = (stacks: boolean): Step =>
      chain([
        expectLabels(labels, insisting(contextOf("by", stacks)).onWarning),
        ...plugins.map((plugin) => stepOf(plugin, query, contextOf(plugin.name, stacks))),
      ]);
    if (typeof stacks === "boolean") return stepsFor(stacks);
    const [plain, withStacks] = [false, true].map(stepsFor);
    return byFirst((first) => (stacks(first) ? withStacks : plain));
  };
}

function stepOf(plugin: OperatorPlugin, query: Query, context: OperatorContext): Step {
  if (OPERATORS.includes(plugin)) return plugin.operator(query, context);
  const fail = blame("operator", plugin);
  try {
    const step = plugin.operator(query, context);
    if (typeof step !== "function") throw new TypeError("it did not return an RxJS operator");
    return pipe(step, catchError(fail));
  } catch (error) {
    return fail(error);
  }
}

/** The operators' options as flags, in the words that saved baselines have. */
export function describeFilters(plugins: readonly OperatorPlugin[], query: Query): string[] {
  const named = plugins.filter((plugin) => !SCALING.includes(plugin.name));
  return named.flatMap((plugin) => {
    const options = Object.entries(optionsOfOperator(plugin));
    if (options.length === 0) return `--${plugin.name}`;
    return options.flatMap(([name, option]) => {
      const value = query[name];
      const flag = dashed(name);
      const isUsual =
        value === undefined || (option.type === "flag" && value === (option.value ?? false));
      if (isUsual || name === "sourceRoot" || (name === "recursion" && value === "off")) return [];
      if (value === false) return `--no-${flag}`;
      // The prefix to strip differs from one checkout to the next.
      if (value === true || name === "stripPath") return `--${flag}`;
      return [value].flat().map((each) => `--${flag} ${each}`);
    });
  });
}
