// The built-in filters, in the order in which they run.
import {
  implyStacks,
  type OperatorPlugin,
  type ProfileEvent,
  type QueryOption,
} from "@profpipe/core";
import { chain, dashed, parseNumber, warningsAsErrors } from "@profpipe/core/internal";
import * as operators from "@profpipe/operators";
import { allocationSites, ownership } from "@profpipe/reducer-heap";
import { foldRecursion, type RecursionMode } from "@profpipe/reducer-recursion";
import {
  duration,
  flag,
  list,
  namedLabels,
  namedShapes,
  namedSums,
  nanosecondsOf,
  text,
} from "../options.js";
import { anyOf, each, type Make, needed, type Patterns, type Step } from "./patterns.js";
import { mapping, type MapQuery } from "./source-maps.js";
import { where, type WhereQuery } from "./where.js";

/** The options of the built-in filters. */
export interface Filters extends MapQuery, WhereQuery {
  readonly from?: string;
  readonly until?: string;
  readonly at?: "peak";
  readonly sites?: boolean;
  readonly busy?: boolean;
  readonly ownership?: boolean;
  readonly focus?: Patterns;
  readonly alsoFocus?: Patterns;
  readonly ignore?: Patterns;
  readonly showFrom?: Patterns;
  readonly own?: string | boolean;
  readonly hide?: Patterns;
  readonly show?: Patterns;
  readonly internal?: boolean;
  readonly recursion?: RecursionMode | "off";
  readonly labelRoot?: readonly string[];
  readonly labelLeaf?: readonly string[];
  readonly stripPath?: readonly string[];
  readonly estimate?: boolean;
  readonly per?: string;
}

/** True for an event that `ownership` gives a stack. */
export function isOfHeap(event: ProfileEvent | undefined): boolean {
  return event?.kind === "heap-object" || event?.origin.heapSums === true;
}

type Filter = OperatorPlugin<Filters>;

/** An operator with one option, which it is named after. Unless `more` says so, it works on stacks. */
function filter<Name extends keyof Filters>(
  name: Name,
  option: QueryOption,
  make: Make<NonNullable<Filters[Name]>>,
  more?: Partial<Filter>,
): Filter {
  return {
    apiVersion: 1,
    name: dashed(name),
    options: { [name]: option },
    picksObjects: false,
    needs: namedSums,
    operator: (query, context) => make(query[name]!, context),
    ...more,
  };
}

/** Several of these are alternatives. */
function anyPattern(description: string): QueryOption {
  return text("<pattern>", description, { repeatable: true, widens: true });
}

function eachPattern(description: string): QueryOption {
  return text("<pattern>", description, { repeatable: true });
}

const time: Filter = {
  apiVersion: 1,
  name: "time",
  options: {
    from: {
      ...duration("<offset>", "leave out what came before, such as 1.2s after the start"),
      widens: true,
    },
    until: { ...duration("<offset>", "leave out what came from then on"), widens: true },
  },
  stage: "events",
  everyReport: true,
  needs: namedLabels,
  operator: ({ from, until }, context) =>
    operators.between(
      { from: nanosecondsOf(from), until: nanosecondsOf(until) },
      warningsAsErrors(context),
    ),
};

const at: Filter = {
  apiVersion: 1,
  name: "at",
  options: { at: text("<moment>", "keep what was alive when most was", { choices: ["peak"] }) },
  stage: "events",
  picksObjects: false,
  needs: namedLabels,
  operator: () => operators.atPeak(),
};

const sites: Filter = {
  apiVersion: 1,
  name: "sites",
  options: { sites: flag("show a heap by the stacks that allocated its objects") },
  stage: "events",
  // `source` asks for it without the flag.
  always: true,
  needs: (query) => (query.sites ? namedSums() : namedShapes()),
  operator: (query, context) => chain([query.sites === true && allocationSites(context)]),
};

const packages: Filter = {
  apiVersion: 1,
  name: "packages",
  adds: ["package"],
  stage: "events",
  picksObjects: false,
  operator: () => operators.labelPackages(),
};

const stacks: Filter = {
  apiVersion: 1,
  name: "ownership",
  options: {
    ownership: { ...flag("show a heap by owner (else by category, type and class)"), value: true },
  },
  stage: "events",
  always: true,
  needs: namedShapes,
  operator: (query, context) =>
    chain(
      context.stacks
        ? [query.ownership !== false && !query.sites && ownership(), implyStacks()]
        : [],
    ),
};

const own: Make<string | boolean> = (pattern, context) =>
  typeof pattern === "string"
    ? operators.own(pattern, warningsAsErrors(context))
    : operators.own(undefined, context);

const recursion: Filter = {
  apiVersion: 1,
  name: "recursion",
  options: {
    internal: flag("show the runtime's internal frames"),
    recursion: text("<mode>", "fold recursion", {
      choices: ["off", "direct", "collapse", "flat", "flatc"],
      value: "off",
      widens: true,
    }),
  },
  always: true,
  picksObjects: false,
  needs: namedShapes,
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

const estimate: Filter = {
  apiVersion: 1,
  name: "estimate",
  options: { estimate: flag("scale sampled data up by its rate; --no-estimate turns that off") },
  stage: "values",
  always: true,
  picksObjects: false,
  scales: true,
  needs: namedShapes,
  // Only who asks for it expects the capture to have a rate.
  operator: ({ estimate: asked }, context) =>
    chain([asked !== false && operators.estimate(asked ? warningsAsErrors(context) : {})]),
};

export const filters: readonly Filter[] = [
  time,
  at,
  mapping,
  sites,
  packages,
  filter("busy", flag("leave out the time of idle and sleeping threads"), () => operators.busy(), {
    stage: "events",
  }),
  where,
  stacks,
  filter("focus", anyPattern("keep only stacks with a matching frame"), anyOf(operators.focus), {
    picksObjects: true,
  }),
  filter(
    "alsoFocus",
    eachPattern("like --focus, but every one of these must match"),
    each(operators.focus),
    {
      picksObjects: true,
    },
  ),
  filter("ignore", eachPattern("drop stacks with a matching frame"), each(operators.ignore), {
    picksObjects: true,
  }),
  filter(
    "showFrom",
    anyPattern("remove the callers of the outermost match"),
    needed(anyOf(operators.showFrom)),
  ),
  filter(
    "own",
    text("[pattern]", "charge everything to the innermost frame of your own code", {
      widens: true,
    }),
    own,
  ),
  filter("hide", eachPattern("remove matching frames"), each(operators.hide)),
  filter("show", anyPattern("keep only matching frames"), needed(anyOf(operators.show))),
  recursion,
  filter(
    "labelRoot",
    list("<label>", "add a label, or type, as the outermost frame"),
    needed(labelRoot),
    { needs: ({ labelRoot: labels }) => ({ labels, sums: true }) },
  ),
  filter(
    "labelLeaf",
    list("<label>", "add a label, or type, as the innermost frame"),
    needed(each(operators.labelLeaf)),
    { needs: ({ labelLeaf: labels }) => ({ labels, sums: true }) },
  ),
  // Late, because `own` judges a frame by its whole path.
  filter(
    "stripPath",
    text("<prefix>", "remove this prefix from file paths", { repeatable: true, private: true }),
    each(operators.stripPath),
  ),
  estimate,
  filter("per", text("<n:name>", "divide by N, as in 600:frame", { parse: parsePer }), per, {
    stage: "values",
    scales: true,
  }),
];
