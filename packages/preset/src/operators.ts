// The preset's own operators, in the order in which they run.
import {
  implyStacks,
  type OperatorContext,
  type OperatorPlugin,
  type ProfileEvent,
  ProfpipeError,
  type QueryOption,
  type Warning,
} from "@profpipe/core";
import * as operators from "@profpipe/operators";
import { ownership } from "@profpipe/reducer-heap";
import { foldRecursion, type RecursionMode } from "@profpipe/reducer-recursion";
import type { MonoTypeOperatorFunction } from "rxjs";
import { dashed, flag, list, parseNumber, text } from "./options.js";

export type Step = MonoTypeOperatorFunction<ProfileEvent>;
type Patterns = readonly string[];

/** What reports need to know of the filters. */
export interface Filters {
  readonly where?: readonly string[];
  readonly focus?: Patterns;
  readonly ignore?: Patterns;
  readonly internal?: boolean;
  readonly recursion?: RecursionMode | "off";
  readonly ownership?: boolean;
}

export function chain(steps: readonly (Step | false)[]): Step {
  return (source) => steps.reduce((events, step) => (step ? events.pipe(step) : events), source);
}

/** For an option that shapes the rows or the figures, and so must apply in a check. */
export function needed({ strict, onWarning }: OperatorContext): {
  onWarning: (warning: Warning) => void;
} {
  function refuse({ message, source }: Warning): never {
    throw new ProfpipeError("usage", message.replace(/\.$/, ""), {
      source,
      hint: "A check needs each of these flags to apply: correct it, or leave it out.",
    });
  }
  return { onWarning: strict ? refuse : onWarning };
}

/** An operator with one option, which it is named after. */
function filter<Value>(
  name: string,
  option: QueryOption,
  steps: (value: Value, context: OperatorContext) => Step | Step[],
  stage?: OperatorPlugin["stage"],
): OperatorPlugin {
  return {
    apiVersion: 1,
    name: dashed(name),
    options: { [name]: option },
    stage,
    operator: (query, context) => chain([steps(query[name] as Value, context)].flat()),
  };
}

function patterns(description: string): QueryOption {
  return text("<pattern>", description, { repeatable: true });
}

const where = filter<readonly string[]>(
  "where",
  text("<label=value>", "keep only events with this label, type or class", {
    repeatable: true,
    parse(condition) {
      if (condition.indexOf("=") < 1) throw new Error("Expected LABEL=VALUE.");
      return condition;
    },
  }),
  (conditions, { onWarning }) => {
    // Values of one label are alternatives; different labels must all match.
    const wanted = new Map<string, string[]>();
    for (const [label, ...value] of conditions.map((each) => each.split("="))) {
      wanted.set(label, [...(wanted.get(label) ?? []), value.join("=")]);
    }
    return [...wanted].map(([label, values]) =>
      operators.where(label, values, { onWarning: (warning) => onWarning(warning, label) }),
    );
  },
  "events",
);

const stacks: OperatorPlugin<Filters> = {
  apiVersion: 1,
  name: "ownership",
  options: {
    ownership: { ...flag("show a heap by owner, not by category, type and class"), value: true },
  },
  stage: "events",
  always: true,
  operator: (query, context) =>
    chain(context.stacks ? [query.ownership !== false && ownership(), implyStacks()] : []),
};

const focus = filter<Patterns>(
  "focus",
  patterns("keep only stacks with a matching frame"),
  (each, context) => operators.focus(each.join("|"), context),
);

const ignore = filter<Patterns>(
  "ignore",
  patterns("drop stacks with a matching frame"),
  (each, context) => each.map((pattern) => operators.ignore(pattern, context)),
);

const recursion: OperatorPlugin<Filters> = {
  apiVersion: 1,
  name: "recursion",
  options: {
    internal: flag("show the runtime's internal frames"),
    recursion: text("<mode>", "fold recursion", {
      choices: ["off", "direct", "collapse", "flat", "flatc"],
    }),
  },
  always: true,
  operator: ({ internal, recursion: mode }) =>
    chain([
      // These two modes look at internal frames; the other two must not be thrown off by them.
      (mode === "flat" || mode === "flatc") && foldRecursion(mode),
      !internal && operators.hideInternal(),
      (mode === "direct" || mode === "collapse") && foldRecursion(mode),
    ]),
};

const per = filter<string>(
  "per",
  text("<n:name>", "divide by N, as in 600:frame", {
    parse(value) {
      if (parseNumber(value.split(":")[0]) > 0) return value;
      throw new Error("Expected N:NAME, such as 600:frame.");
    },
  }),
  (value) => {
    const [count, ...name] = value.split(":");
    return operators.per(Number(count), name.join(":") || "unit");
  },
  "values",
);

/** Those that pick objects of a heap, and leave its edges alone. */
export const OBJECT_OPERATORS: readonly OperatorPlugin[] = [where, stacks, focus, ignore];

/** The origin tells of these, so a report need not name them as filters. */
export const SCALING: readonly OperatorPlugin[] = [
  filter(
    "estimate",
    flag("scale sampled data up by its rate"),
    (_, context) => operators.estimate(needed(context)),
    "values",
  ),
  per,
];

export const OPERATORS: readonly OperatorPlugin[] = [
  filter(
    "busy",
    flag("leave out the time of idle and sleeping threads"),
    () => operators.busy(),
    "events",
  ),
  ...OBJECT_OPERATORS,
  filter<Patterns>(
    "showFrom",
    patterns("remove the callers of the outermost match"),
    (each, context) => operators.showFrom(each.join("|"), needed(context)),
  ),
  filter<string | true>(
    "own",
    text("[pattern]", "charge everything to the innermost frame of your own code"),
    (pattern, context) =>
      pattern === true
        ? operators.own(undefined, context)
        : operators.own(pattern, needed(context)),
  ),
  filter<Patterns>("hide", patterns("remove matching frames"), (each, context) =>
    each.map((pattern) => operators.hide(pattern, context)),
  ),
  filter<Patterns>("show", patterns("keep only matching frames"), (each, context) =>
    operators.show(each.join("|"), needed(context)),
  ),
  recursion,
  filter<Patterns>(
    "labelRoot",
    list("<label>", "add a label, or type, as the outermost frame"),
    (labels, context) =>
      labels.toReversed().map((label) => operators.labelRoot(label, needed(context))),
  ),
  filter<Patterns>(
    "labelLeaf",
    list("<label>", "add a label, or type, as the innermost frame"),
    (labels, context) => labels.map((label) => operators.labelLeaf(label, needed(context))),
  ),
  // Late, because `own` judges a frame by its whole path.
  filter<Patterns>(
    "stripPath",
    text("<prefix>", "remove this prefix from file paths", { repeatable: true }),
    (prefixes, context) => prefixes.map((prefix) => operators.stripPath(prefix, context)),
  ),
  ...SCALING,
];
