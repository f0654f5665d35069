// Puts the operators that a query asks for together, behind one another.
import {
  type EventNeeds,
  groupingOf,
  type OperatorContext,
  type OperatorPlugin,
  type Query,
  type QueryOptions,
  type Warning,
} from "@profpipe/core";
import { catchError, pipe } from "rxjs";
import { blame } from "./blame.js";
import { byFirst } from "./by-first.js";
import { expectLabels } from "./expect-labels.js";
import { chain, needed, OPERATORS, SCALING, type Step } from "./operators.js";
import { dashed, flag } from "./options.js";

const STAGES = ["events", "stacks", "values"];

/** By stage, and within one in the order given. */
export function inOrder(operators: readonly OperatorPlugin[]): OperatorPlugin[] {
  const rank = ({ stage = "stacks" }: OperatorPlugin): number => STAGES.indexOf(stage);
  return operators.toSorted((a, b) => rank(a) - rank(b));
}

export function optionsOfOperator({
  name,
  description = "",
  options = {},
  always,
}: OperatorPlugin): QueryOptions {
  if (always || Object.keys(options).length > 0) return options;
  return {
    [name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())]: flag(description),
  };
}

/** @param given - A query without the defaults of its options. */
export function isAskedFor(plugin: OperatorPlugin, given: Query): boolean {
  const isSet = (name: string): boolean => (given[name] ?? false) !== false;
  return plugin.always === true || Object.keys(optionsOfOperator(plugin)).some(isSet);
}

/** Gives the operators of one report, as one, for each run that it reads. Bad patterns throw at once. */
export function createFilters(
  plugins: readonly OperatorPlugin[],
  asked: Query,
  warn: (warning: Warning) => void,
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
        expectLabels(labels, needed(contextOf("by", stacks)).onWarning),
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
  const named = plugins.filter((plugin) => !SCALING.includes(plugin));
  return named.flatMap((plugin) => {
    const options = Object.entries(optionsOfOperator(plugin));
    if (options.length === 0) return `--${plugin.name}`;
    return options.flatMap(([name, option]) => {
      const value = query[name];
      const flag = dashed(name);
      const isUsual =
        value === undefined || (option.type === "flag" && value === (option.value ?? false));
      if (isUsual || (name === "recursion" && value === "off")) return [];
      if (value === false) return `--no-${flag}`;
      // The prefix to strip differs from one checkout to the next.
      if (value === true || name === "stripPath") return `--${flag}`;
      return [value].flat().map((each) => `--${flag} ${each}`);
    });
  });
}
