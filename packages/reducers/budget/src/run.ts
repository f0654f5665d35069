import {
  bySection,
  type Capture,
  collectStacks,
  type Grouping,
  groupingOf,
  type GroupKey,
  isIdle,
  type Metric,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type ReducerOptions,
  type Sections,
  type Stacks,
} from "@profpipe/core";
import { bySampleRate, divide, hasWholeCount, isTime } from "@profpipe/core/internal";
import { identity, map, type OperatorFunction } from "rxjs";
import { type Section, withAccount } from "./account.js";
import { placeCollections } from "./collections.js";
import { checkCaptures, checkedMetric, checkLabels, columnOf, hasWeight } from "./fitness.js";
import { scopeOf, withoutMapFlags } from "./scope.js";

/** What is measured. A baseline is only compared with a run for which all of it is the same. */
export interface BaselineOptions extends ReducerOptions {
  readonly metric?: string;
  /** What makes a row. By default the function or, for data without stacks, the type. */
  readonly by?: GroupKey | readonly GroupKey[];
  /** Names the operators that the events came through, in any words and any order. */
  readonly filters?: readonly string[];
  /** Counts the time of idle and sleeping threads too. By default only busy time counts. */
  readonly includeIdle?: boolean;
  /** False to judge sampled allocations as they were recorded. By default they are scaled up. */
  readonly estimate?: boolean;
  /** Takes each input as one run of the same work. The figures are then means, with their noise. */
  readonly runs?: boolean;
}

/** A capture, or the mean of several runs, that is fit to be judged. */
export interface Run {
  readonly metric: Metric;
  readonly grouping: Grouping;
  /** Only what must not be added together is in several. */
  readonly sections: readonly Section[];
  /** Whether `sections` has idle time. Unset for a metric that is no time. */
  readonly idle: "excluded" | "included" | undefined;
  /** The sections with their idle time, and how much that is. */
  readonly withIdle: readonly Section[];
  readonly idleWeight: number;
  /** How many runs the sections are the mean of. Unset for a single one. */
  readonly runs: number | undefined;
  /** True when the run has no event, and is known to be whole all the same, as one without leaks. */
  readonly isClean: boolean;
  /** The filters that were named, and how the values were sampled or scaled. Sorted. */
  readonly conditions: readonly string[];
  readonly origins: readonly Origin[];
  readonly captures: readonly Capture[] | undefined;
}

/** Collects a run. One that is cut short or empty is an error, since it would be within any budget. */
export function collectRun(options: BaselineOptions): OperatorFunction<ProfileEvent, Run> {
  const measure = { metric: options.metric, runs: options.runs, variance: true, accounts: true };
  const asked = [options.by ?? []].flat();
  const keysFor = ({ hasStacks }: Origin): readonly GroupKey[] =>
    asked.length > 0 ? asked : [hasStacks ? "function" : "type"];
  const labels = (origin: Origin): string[] => [
    ...groupingOf(keysFor(origin)).labels,
    "state",
    "unplaced",
  ];
  const scales = options.estimate !== false;
  const filters = withoutMapFlags(options.filters);
  const scope = scopeOf(filters);

  function runOf(collected: Sections<Stacks>): Run {
    checkCaptures(collected);
    const { captures } = collected;
    const read = captures ?? [];
    // Only conclusive and counted captures have come this far without an event.
    const isClean =
      collected.origins.length === 0 && read.length > 0 && read.every(({ events }) => events === 0);
    const origins = isClean
      ? read.map(({ origin }) => (scales ? bySampleRate(origin).origin : origin))
      : collected.origins;
    const [first] = collected.sections;
    const metric = isClean ? first.metrics[columnOf(first)] : checkedMetric(collected);
    if (!isClean) checkLabels(collected, groupingOf(asked).labels);
    const sections = collected.sections.map((each) => withAccount(each, metric, scope));
    const stated = [...filters, ...origins.flatMap(scalingOf)];
    return {
      metric,
      grouping: groupingOf(keysFor(origins[0])),
      ...applyIdleRule(sections, metric, options),
      runs: first.runs?.length,
      isClean,
      conditions: [...new Set(stated)].sort(),
      origins,
      captures,
    };
  }

  return (source) =>
    source.pipe(
      scales ? divide(bySampleRate) : identity,
      placeCollections,
      bySection(() => collectStacks({ ...measure, labels }), options),
      map(runOf),
    );
}

/** A run of fixed length always takes the same time, however much of it is work. */
function applyIdleRule(
  withIdle: readonly Section[],
  metric: Metric,
  { includeIdle }: BaselineOptions,
): Pick<Run, "sections" | "idle" | "withIdle" | "idleWeight"> {
  if (!isTime(metric)) return { sections: withIdle, idle: undefined, withIdle, idleWeight: 0 };
  let idleWeight = 0;
  for (const stacks of withIdle) {
    const column = columnOf(stacks);
    for (const { values } of stacks.entries.filter(isIdle)) idleWeight += values[column];
  }
  if (includeIdle) return { sections: withIdle, idle: "included", withIdle, idleWeight };

  const sections = withIdle.map((stacks) => ({
    ...stacks,
    entries: stacks.entries.filter((entry) => !isIdle(entry)),
  }));
  if (!sections.some(hasWeight) && !hasWholeCount(sections)) {
    throw new ProfpipeError("usage", "every sample is idle, so there is nothing to judge", {
      source: withIdle[0].origins.at(0)?.source,
      hint: (spell) =>
        `Record while the program works, or count idle time too (${spell("includeIdle")}).`,
    });
  }
  return { sections, idle: "excluded", withIdle, idleWeight };
}

/** The count of `per` is left out: runs of different length are what it is for. */
function scalingOf({ sampleRate = 1, per }: Origin): string[] {
  return [
    ...(sampleRate < 1 ? [`sampled at ${sampleRate}`] : []),
    ...(per ? [`per ${per.name}`] : []),
  ];
}
