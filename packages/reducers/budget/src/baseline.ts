import { ProfpipeError, type Reducer, type Sections, type Table, type Unit } from "@profpipe/core";
import { map, pipe } from "rxjs";
import { type BaselineRow, sharesOf, stableShares, totalOf } from "./rows.js";
import { collectRun, type BaselineOptions, type Run, type RunsOptions } from "./run.js";

/** The rows of one section of a run, sorted by file and name. */
export interface BaselineSection extends Table<BaselineRow> {
  readonly total: number;
}

/** What a later run is compared with: the self weight of each row, and how that was measured. */
export interface Baseline extends Sections<BaselineSection> {
  /** The capture or the file that it came from, for messages. */
  readonly source: string;
  readonly metric: string;
  readonly unit: Unit;
  readonly by: readonly string[];
  /** The filters that were named, and how the values were sampled or scaled. */
  readonly conditions: readonly string[];
  /** Whether a time has idle time in it. A file of version 1 does not say, and always has. */
  readonly idle?: "excluded" | "included";
  /** How many runs it is the mean of, if several. Each row then has their weights. */
  readonly runs?: number;
}

/**
 * Sums a run up for {@link budget} to compare a later one with. An empty or partial capture is an
 * error.
 *
 * @example
 * ```ts
 * await write(events.pipe(baseline()), baselineFile(), "baseline.json");
 * ```
 */
export function baseline(options: BaselineOptions & RunsOptions = {}): Reducer<Baseline> {
  return pipe(collectRun(options), map(baselineOf));
}

export function baselineOf(run: Run): Baseline {
  const { metric, grouping, conditions, idle, runs, origins, captures } = run;
  const { frames, labels } = grouping;
  return {
    kind: "sections",
    source: origins[0].source,
    metric: metric.name,
    unit: metric.unit,
    by: frames ? [frames, ...labels] : labels,
    conditions,
    ...(idle && { idle }),
    ...(runs && { runs }),
    sections: run.sections.map((stacks) =>
      sectionOf(
        stacks.name,
        stableShares(sharesOf(stacks, grouping), frames, origins),
        metric.unit,
      ),
    ),
    origins,
    ...(captures && { captures }),
  };
}

export function sectionOf(
  name: string | undefined,
  rows: BaselineRow[],
  unit: Unit,
): BaselineSection {
  return {
    kind: "table",
    ...(name !== undefined && { name }),
    total: totalOf(rows),
    columns: [
      { key: "self", title: "self", unit },
      { key: "name", title: "name" },
    ],
    rows,
    origins: [],
  };
}

/** Refuses to compare figures that were not measured alike. */
export function checkComparable(before: Baseline, after: Baseline): void {
  const aspects: ((each: Baseline) => string)[] = [
    ({ metric, unit }) => `the metric ${metric}${metric === unit ? "" : ` in ${unit}`}`,
    ({ by }) => `rows by ${by.join(",")}`,
    ({ conditions }) => conditions.toSorted().join(", ") || "no filters or scaling",
    ({ idle }) => (idle === "excluded" ? "busy time only" : "idle time too"),
  ];
  const differing = aspects.find((describe) => describe(before) !== describe(after));
  if (!differing) return;
  throw new ProfpipeError(
    "incompatible",
    `the baseline ${before.source} has ${differing(before)}, ` +
      `but ${after.source} has ${differing(after)}`,
    { hint: "Measure both alike, or save the baseline again." },
  );
}
