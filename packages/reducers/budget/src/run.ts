import {
  bySection,
  type Capture,
  type CaptureSource,
  collectStacks,
  type Grouping,
  groupingOf,
  type GroupKey,
  type Metric,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type ReducerOptions,
  type Sections,
  type Stacks,
} from "@profpipe/core";
import { map, type OperatorFunction } from "rxjs";

/** What is measured. A baseline is only compared with a run for which all of it is the same. */
export interface BaselineOptions extends ReducerOptions {
  readonly metric?: string;
  /** What makes a row. By default the function or, for data without stacks, the type. */
  readonly by?: GroupKey | readonly GroupKey[];
  /** Names the operators that the events came through, in any words and any order. */
  readonly filters?: readonly string[];
}

/** A capture that is fit to be judged. */
export interface Run {
  readonly metric: Metric;
  readonly grouping: Grouping;
  /** Only what must not be added together is in several. */
  readonly sections: readonly Stacks[];
  /** The filters that were named, and how the values were sampled or scaled. Sorted. */
  readonly conditions: readonly string[];
  readonly origins: readonly Origin[];
  readonly captures: readonly Capture[] | undefined;
}

/** Collects a run. One that is cut short or empty is an error, since it would be within any budget. */
export function collectRun(options: BaselineOptions): OperatorFunction<ProfileEvent, Run> {
  const asked = [options.by ?? []].flat();
  const keysFor = ({ hasStacks }: Origin): readonly GroupKey[] =>
    asked.length > 0 ? asked : [hasStacks ? "function" : "type"];
  const labels = (origin: Origin): readonly string[] => groupingOf(keysFor(origin)).labels;

  return (source) => {
    const from = options.from ?? ("captures" in source ? (source as CaptureSource) : undefined);
    return source.pipe(
      bySection((from) => collectStacks({ metric: options.metric, labels, from }), { from }),
      map((collected) => {
        const { sections, origins, captures } = collected;
        checkCaptures(captures ?? []);
        const metric = checkedMetric(collected);
        const stated = [...(options.filters ?? []), ...origins.flatMap(scalingOf)];
        const conditions = [...new Set(stated)].sort();
        const grouping = groupingOf(keysFor(origins[0]));
        return { metric, grouping, sections, conditions, origins, captures };
      }),
    );
  };
}

function checkCaptures(captures: readonly Capture[]): void {
  const filled = new Set(
    captures.filter(({ events }) => events > 0).map(({ origin }) => origin.source),
  );
  for (const { origin, partial } of captures) {
    const { source } = origin;
    if (partial) {
      throw new ProfpipeError("truncated", "the capture is cut short, so it cannot be judged", {
        source,
      });
    }
    if (!filled.has(source)) throw empty("the capture is empty", source);
  }
}

function checkedMetric({ sections, origins, captures }: Sections<Stacks>): Metric {
  const source = (origins.at(0) ?? captures?.at(0)?.origin)?.source;
  const filled = sections.filter(({ entries }) => entries.length > 0);
  if (filled.length === 0)
    throw empty(captures ? "the filters leave no event" : "there is no event", source);

  const [metric, ...others] = filled.map((stacks) => stacks.metrics[columnOf(stacks)]);
  const other = others.find(({ name, unit }) => name !== metric.name || unit !== metric.unit);
  if (other) {
    const reason = `some sections measure ${metric.name} and others ${other.name}`;
    throw new ProfpipeError("incompatible", reason, { source, hint: "Check them one at a time." });
  }
  // Nothing left alive is a result. Nothing at all in another metric means that it was not recorded.
  const isRecorded = (stacks: Stacks): boolean =>
    stacks.entries.some(({ values }) =>
      metric.name.startsWith("live_") ? values.some(Boolean) : values[columnOf(stacks)] !== 0,
    );
  if (!filled.some(isRecorded)) throw empty(`no event has any ${metric.name}`, source);
  return metric;
}

function empty(reason: string, source: string | undefined): ProfpipeError {
  return new ProfpipeError("usage", `${reason}, so there is nothing to judge`, { source });
}

export function columnOf({ metrics, metric }: Stacks): number {
  return metrics.findIndex(({ name }) => name === metric);
}

/** The count of `per` is left out: runs of different length are what it is for. */
function scalingOf({ sampleRate = 1, per }: Origin): string[] {
  return [
    ...(sampleRate < 1 ? [`sampled at ${sampleRate}`] : []),
    ...(per ? [`per ${per.name}`] : []),
  ];
}
