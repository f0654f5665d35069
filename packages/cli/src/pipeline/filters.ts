import {
  groupingOf,
  implyStacks,
  type ProfileEvent,
  ProfpipeError,
  type Warning,
} from "@profpipe/core";
import {
  busy,
  estimate,
  focus,
  hide,
  hideInternal,
  ignore,
  labelLeaf,
  labelRoot,
  own,
  per,
  show,
  showFrom,
  stripPath,
  where,
} from "@profpipe/operators";
import { ownership } from "@profpipe/reducer-heap";
import { foldRecursion } from "@profpipe/reducer-recursion";
import type { MonoTypeOperatorFunction } from "rxjs";
import type { FilterFlags } from "../flags/flags.js";
import type { Session } from "../session.js";
import { expectLabels } from "./expect-labels.js";

type Step = MonoTypeOperatorFunction<ProfileEvent>;

export interface FilterOptions {
  /**
   * True when the result shows stacks. A heap then gets the stacks of its owners, and other data
   * without stacks those that its types imply. By default, when `--by` names frames.
   */
  readonly stacks?: boolean;
  /** True when the reducer folds recursion itself, and needs the internal frames for it. */
  readonly foldsLater?: boolean;
  /** True when a filter that shapes the rows or the figures must find something to act on. */
  readonly strict?: boolean;
  readonly onWarning?: (warning: Warning) => void;
}

/** The operators that the filter flags ask for, as one. Bad patterns throw at once. */
export function filters(session: Session, options: FilterOptions = {}): Step {
  const { flags } = session;
  const grouping = groupingOf(flags.by);
  const { stacks = grouping.frames !== undefined, foldsLater, onWarning = session.warn } = options;
  const warnings = { onWarning };
  const needed = options.strict ? { onWarning: refuse } : warnings;
  const mode = foldsLater ? "off" : (flags.recursion ?? "off");

  const steps: (Step | false | undefined)[] = [
    expectLabels(grouping.labels, needed.onWarning),
    flags.busy && busy(),
    ...[...wantedValues(flags.where)].map(([label, values]): Step =>
      where(label, values, warnings),
    ),
    stacks && flags.ownership !== false && ownership(),
    stacks && implyStacks(),
    flags.focus && focus(anyOf(flags.focus), warnings),
    ...(flags.ignore ?? []).map((pattern): Step => ignore(pattern, warnings)),
    flags.showFrom && showFrom(anyOf(flags.showFrom), needed),
    flags.own !== undefined &&
      (flags.own === true ? own(undefined, warnings) : own(flags.own, needed)),
    ...(flags.hide ?? []).map((pattern): Step => hide(pattern, warnings)),
    flags.show && show(anyOf(flags.show), needed),
    // These two modes look at internal frames; the other two must not be thrown off by them.
    (mode === "flat" || mode === "flatc") && foldRecursion(mode),
    !flags.internal && !foldsLater && hideInternal(),
    (mode === "direct" || mode === "collapse") && foldRecursion(mode),
    ...(flags.labelRoot ?? []).toReversed().map((label): Step => labelRoot(label, needed)),
    ...(flags.labelLeaf ?? []).map((label): Step => labelLeaf(label, needed)),
    // Late, because `own` judges a frame by its whole path.
    ...(flags.stripPath ?? []).map((prefix): Step => stripPath(prefix, warnings)),
    flags.estimate && estimate(needed),
    flags.per && per(flags.per.count, flags.per.name),
  ];
  return (source) => steps.reduce((events, step) => (step ? events.pipe(step) : events), source);
}

function refuse({ message, source }: Warning): never {
  throw new ProfpipeError("usage", message.replace(/\.$/, ""), {
    source,
    hint: "A check needs each of these flags to apply: correct it, or leave it out.",
  });
}

const FILTER_FLAGS: readonly (keyof FilterFlags)[] = [
  "where",
  "busy",
  "focus",
  "ignore",
  "showFrom",
  "own",
  "hide",
  "show",
  "internal",
  "recursion",
  "labelRoot",
  "labelLeaf",
  "stripPath",
  "estimate",
  "per",
];

/** The filter flags that were given, and no others, in a fixed order. */
export function filterFlagsOf(flags: FilterFlags): FilterFlags {
  const given = FILTER_FLAGS.filter((name) => flags[name] !== undefined);
  return {
    ...Object.fromEntries(given.map((name) => [name, flags[name]])),
    ...(flags.ownership === false && { ownership: false }),
  };
}

function anyOf(patterns: readonly string[]): string {
  return patterns.join("|");
}

/** Values of one label are alternatives; different labels must all match. */
function wantedValues(conditions: readonly string[] = []): Map<string, string[]> {
  const wanted = new Map<string, string[]>();
  for (const condition of conditions) {
    const at = condition.indexOf("=");
    const label = condition.slice(0, at);
    wanted.set(label, [...(wanted.get(label) ?? []), condition.slice(at + 1)]);
  }
  return wanted;
}
