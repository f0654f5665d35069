// The built-in operators, in the order in which they run.
import {
  implyStacks,
  type OperatorContext,
  type OperatorPlugin,
  type ProfileEvent,
  type QueryOption,
} from "@profpipe/core";
import * as operators from "@profpipe/operators";
import { ownership } from "@profpipe/reducer-heap";
import { foldRecursion, type RecursionMode } from "@profpipe/reducer-recursion";
import { connect, ignoreElements, merge, type MonoTypeOperatorFunction } from "rxjs";
import {
  dashed,
  duration,
  flag,
  insisting,
  list,
  nanosecondsOf,
  parseNumber,
  text,
} from "./options.js";
import { mapping } from "./source-maps.js";

export type Step = MonoTypeOperatorFunction<ProfileEvent>;
type Patterns = readonly string[];

/** What reports need to know of the filters. */
export interface Filters {
  readonly where?: readonly string[];
  readonly focus?: Patterns;
  readonly ignore?: Patterns;
  readonly show?: Patterns;
  readonly hide?: Patterns;
  readonly own?: string | boolean;
  readonly internal?: boolean;
  readonly recursion?: RecursionMode | "off";
  readonly ownership?: boolean;
}

export function chain(steps: readonly (Step | false)[]): Step {
  return (source) => steps.reduce((events, step) => (step ? events.pipe(step) : events), source);
}

/** True for an event that `ownership` gives a stack. */
export function isOfHeap(event: ProfileEvent | undefined): boolean {
  return event?.kind === "heap-object" || event?.origin.heapSums === true;
}

/** Makes the operator for an option's value. */
type Make<Value> = (value: Value, context: OperatorContext) => Step;

function needed<Value>(make: Make<Value>): Make<Value> {
  return (value, context) => make(value, insisting(context));
}

function each(make: Make<string>): Make<Patterns> {
  return (values, context) => chain(values.map((value) => make(value, context)));
}

/** Tries each of several alternatives alone as well, since one that matches hides a typo in another. */
function alternatives(make: Make<Patterns>): Make<Patterns> {
  return (values, context) => {
    if (values.length === 1) return make(values, context);
    const trials = values.map((value) => make([value], insisting(context)));
    const all = make(values, { ...context, strict: false, onWarning: () => {} });
    return connect((events) =>
      merge(...trials.map((trial) => events.pipe(trial, ignoreElements())), all(events)),
    );
  };
}

function anyOf(make: Make<string>): Make<Patterns> {
  return alternatives((patterns, context) => make(patterns.join("|"), context));
}

/** Operators with one option each, which they are named after. */
function filters(
  stage: OperatorPlugin["stage"],
  table: Record<string, [QueryOption, Make<never>]>,
): OperatorPlugin[] {
  return Object.entries(table).map(([name, [option, make]]) => ({
    apiVersion: 1,
    name: dashed(name),
    options: { [name]: option },
    stage,
    operator: (query, context) => make(query[name] as never, context),
  }));
}

function patterns(description: string): QueryOption {
  return text("<pattern>", description, { repeatable: true });
}

const CONDITIONS = text(
  "<label=value>",
  "keep only events with this label, type or class, or a range such as 30..40",
  {
    repeatable: true,
    parse(condition) {
      if (condition.indexOf("=") < 1) throw new Error("Expected LABEL=VALUE.");
      return condition;
    },
  },
);

/** A label's own value may look like a range. */
function valuesOf(value: string): (string | operators.LabelRange)[] {
  const ends = /^(-?\d+(?:\.\d+)?)?\.\.(-?\d+(?:\.\d+)?)?$/.exec(value)?.slice(1) as
    (string | undefined)[] | undefined;
  if (!ends?.some(Boolean)) return [value];
  const [min, max] = ends.map((end) => (end === undefined ? end : Number(end)));
  return [value, { min, max }];
}

/** Values of one label are alternatives; different labels must all match. */
const where: Make<readonly string[]> = (conditions, context) => {
  const wanted = new Map<string, string[]>();
  for (const [label, ...value] of conditions.map((each) => each.split("="))) {
    wanted.set(label, [...(wanted.get(label) ?? []), value.join("=")]);
  }
  const withLabel = (label: string): Make<Patterns> =>
    alternatives((values, { onWarning }) =>
      operators.where(label, values.flatMap(valuesOf), {
        onWarning: (warning) => onWarning(warning, `${label}=${values.join()}`),
      }),
    );
  return chain([...wanted].map(([label, values]) => withLabel(label)(values, context)));
};

const time: OperatorPlugin<{ readonly from?: string; readonly until?: string }> = {
  apiVersion: 1,
  name: "time",
  options: {
    from: duration("<offset>", "leave out what came before, such as 1.2s after the start"),
    until: duration("<offset>", "leave out what came from then on"),
  },
  stage: "events",
  operator: ({ from, until }, context) =>
    operators.between(
      { from: nanosecondsOf(from), until: nanosecondsOf(until) },
      insisting(context),
    ),
};

const stacks: OperatorPlugin<Filters> = {
  apiVersion: 1,
  name: "ownership",
  options: {
    ownership: { ...flag("show a heap by owner (else by category, type and class)"), value: true },
  },
  stage: "events",
  always: true,
  operator: (query, context) =>
    chain(context.stacks ? [query.ownership !== false && ownership(), implyStacks()] : []),
};

const own: Make<string | true> = (pattern, context) =>
  pattern === true ? operators.own(undefined, context) : operators.own(pattern, insisting(context));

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

/** The first label is to be the outermost, so it is added last. */
const labelRoot: Make<readonly string[]> = (labels, context) =>
  each(operators.labelRoot)(labels.toReversed(), context);

function parsePer(value: string): string {
  if (parseNumber(value.split(":")[0]) > 0) return value;
  throw new Error("Expected N:NAME, such as 600:frame.");
}

function per(value: string): Step {
  const [count, ...name] = value.split(":");
  return operators.per(Number(count), name.join(":") || "unit");
}

const estimate: OperatorPlugin<{ readonly estimate?: boolean }> = {
  apiVersion: 1,
  name: "estimate",
  options: { estimate: flag("scale sampled data up by its rate; --no-estimate turns that off") },
  stage: "values",
  always: true,
  // Only who asks for it expects the capture to have a rate.
  operator: ({ estimate: asked }, context) =>
    chain([asked !== false && operators.estimate(asked ? insisting(context) : {})]),
};

export const OPERATORS: readonly OperatorPlugin[] = [
  time,
  mapping,
  ...filters("events", {
    busy: [flag("leave out the time of idle and sleeping threads"), () => operators.busy()],
    where: [CONDITIONS, where],
  }),
  stacks,
  ...filters("stacks", {
    focus: [patterns("keep only stacks with a matching frame"), anyOf(operators.focus)],
    ignore: [patterns("drop stacks with a matching frame"), each(operators.ignore)],
    showFrom: [
      patterns("remove the callers of the outermost match"),
      needed(anyOf(operators.showFrom)),
    ],
    own: [text("[pattern]", "charge everything to the innermost frame of your own code"), own],
    hide: [patterns("remove matching frames"), each(operators.hide)],
    show: [patterns("keep only matching frames"), needed(anyOf(operators.show))],
  }),
  recursion,
  ...filters("stacks", {
    labelRoot: [list("<label>", "add a label, or type, as the outermost frame"), needed(labelRoot)],
    labelLeaf: [
      list("<label>", "add a label, or type, as the innermost frame"),
      needed(each(operators.labelLeaf)),
    ],
    // Late, because `own` judges a frame by its whole path.
    stripPath: [
      text("<prefix>", "remove this prefix from file paths", { repeatable: true }),
      each(operators.stripPath),
    ],
  }),
  estimate,
  ...filters("values", {
    per: [text("<n:name>", "divide by N, as in 600:frame", { parse: parsePer }), per],
  }),
];
