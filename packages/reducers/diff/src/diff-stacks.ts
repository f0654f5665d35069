import {
  formatValue,
  groupingOf,
  type GroupKey,
  type Labels,
  type Metric,
  PairIndex,
  type ReducerOptions,
  type Spell,
  stableNamesOf,
  type Stack,
  type Stacks,
} from "@profpipe/core";
import {
  AS_TABLE,
  asOption,
  differenceOf,
  environmentOf,
  noteLines,
} from "@profpipe/core/internal";
import { commonFrames } from "./common-frames.js";
import type { Diff } from "./diff-report.js";
import { aboutElapsed, elapsedChange } from "./elapsed.js";
import { originsOf, sharedMetrics } from "./shared-metrics.js";
import { programSides } from "./sides.js";
import { spreadsOf } from "./spread.js";
import { survey } from "./survey.js";
import { diffTable } from "./table.js";

export interface DiffStacksOptions extends Pick<ReducerOptions, "spell"> {
  /** What makes a row or a node. By default the function or, for data without stacks, the type. */
  readonly by?: GroupKey | readonly GroupKey[];
  /** By default, the first run's. */
  readonly metric?: string;
  /** Scales the first run to the second one's total, to compare runs of different length. */
  readonly normalize?: boolean;
  /** With runs, counts the time of idle and sleeping threads too. */
  readonly includeIdle?: boolean;
  /** Only lines the runs up, with idle time and outliers, for a page that compares them itself. */
  readonly asRecorded?: boolean;
  /** How many rows or nodes were cut from these stacks. Margins allow for comparing those too. */
  readonly cutRows?: number;
}

/**
 * Lines up two runs that `collectStacks` has gathered, with the labels that `by` names. Functions
 * are matched by name and file, so one that has moved or been renumbered is still itself. If they
 * were gathered with `runs` or `variance`, tables and trees say how much of each change is noise.
 * With `accounts`, what the samples miss is compared too.
 */
export function diffStacks(old: Stacks, now: Stacks, options: DiffStacksOptions = {}): Diff {
  const { spell = asOption } = options;
  const by = [options.by ?? []].flat();
  const programs = programSides([old, now], groupingOf(by).labels, options);
  const [before, after] = programs.sides;
  const elapsed = options.normalize ? undefined : elapsedChange(old, now);
  const { metrics, metric } = sharedMetrics(before, after, options.metric);
  const scales = metrics.map((each) => (options.normalize ? scaleOf(before, after, each) : 1));
  const scale = scales[metrics.indexOf(metric)];
  const origins = [...originsOf(before), ...originsOf(after)];
  const stableName = stableNamesOf(origins);
  const { translators, moved } = commonFrames(
    survey(before, columnOf(before, metric), stableName),
    survey(after, columnOf(after, metric), stableName),
    groupingOf(by).frames ?? "function",
    scale,
  );

  const entries: {
    stack: Stack;
    labels: Labels;
    before: number[];
    values: number[];
    last: number;
  }[] = [];
  const index = new PairIndex();
  const pickLabels = labelPicker(labelsFor(options.asRecorded ? [...by, "state"] : by), stableName);
  const zeros = (): number[] => metrics.map(() => 0);
  const [oldPlaces, newPlaces] = [before, after].map((run, side) => {
    const columns = metrics.map((each) => columnOf(run, each));
    return Int32Array.from(run.entries, (entry) => {
      const stack = translators[side](entry.stack);
      const { id, labels } = pickLabels(entry.labels);
      const last = index.intern(stack?.id ?? -1, id);
      entries[last] ??= { stack, labels, before: zeros(), values: zeros(), last };
      const sums = side === 0 ? entries[last].before : entries[last].values;
      for (let i = 0; i < columns.length; i++)
        sums[i] += entry.values[columns[i]] * (side ? 1 : scales[i]);
      return last;
    });
  });
  const common = { metric: metric.name, length: entries.length, normalize: options.normalize };
  const spread = spreadsOf(
    { stacks: before, places: oldPlaces, scale },
    { stacks: after, places: newPlaces, scale: 1 },
    common,
  );

  // What holds for one run alone, such as a metric that is 0 throughout, shows as a change.
  const shared = (old.notes ?? []).filter((note) => now.notes?.includes(note));
  const onLines = noteLines({ ...after, notes: [] }, groupingOf(by).frames).notes ?? [];
  const notes = [
    ...(elapsed ? [aboutElapsed(elapsed)] : []),
    ...shared,
    ...onLines,
    ...aboutEnvironments(before, after),
    ...notesOnRuns(before, after),
    ...programs.notes,
    ...notesOn(before, after, scale, spell),
  ];
  const captures = [before, after].flatMap((run) => run.captures ?? []);
  return {
    kind: "stacks",
    diff: true,
    by,
    metrics,
    metric: metric.name,
    entries,
    moved,
    cutRows: options.cutRows,
    ...(spread && { spread }),
    ...(spread && !spread.after.runs && { marginNotes: [aboutSampling(spell)] }),
    ...(elapsed && { elapsed }),
    ordered: false,
    ...((before.heap || after.heap) && { heap: true }),
    origins,
    ...(captures.length > 0 && { captures }),
    ...(notes.length > 0 && { notes }),
    ...{ [AS_TABLE]: diffTable },
  };
}

/** Other labels are dropped: a thread or a task has another id in each run. */
export function labelsFor(by: DiffStacksOptions["by"]): string[] {
  return [...new Set([...groupingOf(by).labels, "type"])];
}

function columnOf(run: Stacks, metric: Metric): number {
  return run.metrics.findIndex(({ name }) => name === metric.name);
}

function scaleOf(before: Stacks, after: Stacks, metric: Metric): number {
  const [from, to] = [before, after].map((run) => {
    const column = columnOf(run, metric);
    return run.entries.reduce((sum, { values }) => sum + values[column], 0);
  });
  return from > 0 && to > 0 ? to / from : 1;
}

interface Picked {
  readonly id: number;
  readonly labels: Labels;
}

/** Interns the labels under `keys`. The type of a closure has a serial number too, which goes. */
function labelPicker(
  keys: readonly string[],
  stableName: (name: string) => string,
): (labels: Labels) => Picked {
  const byContent = new Map<string, Picked>();
  const byIdentity = new Map<Labels, Picked>();
  function pick(all: Labels): Picked {
    const labels = Object.create(null) as Record<string, string | number>;
    for (const key of keys) {
      const value = all[key];
      const isType = typeof value === "string" && (key === "type" || key === "class");
      if (value !== undefined) labels[key] = isType ? stableName(value) : value;
    }
    const content = JSON.stringify(labels);
    const picked = byContent.get(content) ?? { id: byContent.size, labels };
    byContent.set(content, picked);
    byIdentity.set(all, picked);
    return picked;
  }
  return (labels) => byIdentity.get(labels) ?? pick(labels);
}

function aboutSampling(spell: Spell): string {
  return `Sampling alone can cause a change within its ±. Runs differ in other ways too, which ${spell("runs")} measures.`;
}

function aboutEnvironments(before: Stacks, after: Stacks): string[] {
  const [old, now] =
    differenceOf(environmentOf(before.origins), environmentOf(after.origins)) ?? [];
  return old ? [`"before" has ${old} and "after" has ${now}, which alone changes the counts.`] : [];
}

function notesOnRuns(before: Stacks, after: Stacks): string[] {
  const [old, now] = [before, after].map(({ runs }) => runs?.length);
  return old && now ? [`Means of ${old} runs before and ${now} after.`] : [];
}

function notesOn(before: Stacks, after: Stacks, scale: number, spell: Spell): string[] {
  if (scale !== 1) {
    return [`Normalized: "before" is multiplied by ${formatValue(scale, "count")}.`];
  }
  const [old, now] = [before, after].map((run) => run.origins.at(0));
  const rates = [old?.sampleRate ?? 1, now?.sampleRate ?? 1];
  if (!old || !now || rates[0] === rates[1]) return [];
  return [
    `The sample rates differ (${rates.join(" and ")}): leave out ${spell("estimate", false)}, or use ${spell("normalize")}.`,
  ];
}
