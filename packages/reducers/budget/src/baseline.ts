import type { Reducer, Sections, Table, Unit } from "@profpipe/core";
import { type Environment, environmentOf, mapUseOf } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import type { BaselineAccount } from "./account.js";
import { sumOf } from "./figure.js";
import { type Period, periodOf } from "./period.js";
import { type BaselineRow, sharesOf, stableShares, totalOf } from "./rows.js";
import { collectRun, type BaselineOptions, type Run } from "./run.js";
import { MAPPED } from "./scope.js";

/** The rows of one section of a run, sorted by file and name. */
export interface BaselineSection extends Table<BaselineRow> {
  /** The sum of the rows. */
  readonly total: number;
  /** What the rows leave out of the program, as far as that is known. */
  readonly account?: BaselineAccount;
  /** Of several runs: how much the total of one varies through sampling alone. */
  readonly variance?: number;
}

/** What a later run is compared with: the self weight of each row, and how that was measured. */
export interface Baseline extends Sections<BaselineSection> {
  /** The capture or the file that it came from, for messages. */
  readonly source: string;
  readonly metric: string;
  readonly unit: Unit;
  readonly by: readonly string[];
  /** The filters that were named, how the values were sampled or scaled, and whether a source map was applied. */
  readonly conditions: readonly string[];
  /** Whether a time has idle time in it. A file of version 1 does not say, and always has. */
  readonly idle?: "excluded" | "included";
  /** How many runs it is the mean of, if several. Each row then has their weights. */
  readonly runs?: number;
  /** The source of each run. They are not saved. */
  readonly sources?: readonly string[];
  /** Of a saved one: how many captures it is the sum of, if several. */
  readonly parts?: number;
  /** For a count of samples: how far apart they were, if that is known. */
  readonly period?: Period;
  /** The processor, the runtime and the like, for a metric that depends on them. */
  readonly environment?: Environment;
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
export function baseline(options: BaselineOptions = {}): Reducer<Baseline> {
  return pipe(collectRun(options), map(baselineOf));
}

export function baselineOf(run: Run): Baseline {
  const { metric, grouping, conditions, idle, runs, origins, captures } = run;
  const { frames, labels } = grouping;
  const period = periodOf(run);
  const environment = environmentOf(origins);
  const isMapped = origins.some((origin) => mapUseOf(origin)?.isApplied);
  return {
    kind: "sections",
    source: origins[0].source,
    metric: metric.name,
    unit: metric.unit,
    by: frames ? [frames, ...labels] : labels,
    conditions: isMapped ? [...conditions, MAPPED].sort() : conditions,
    ...(idle && { idle }),
    ...(runs && { runs, sources: run.sections[0].runs }),
    ...(period && { period }),
    ...(environment && { environment }),
    sections: run.sections.map((section) => {
      const rows = stableShares(sharesOf(section, grouping), frames, origins);
      const variance = runs && sumOf(rows).variance;
      return sectionOf(section.name, rows, metric.unit, { account: section.account, variance });
    }),
    origins,
    ...(captures && { captures }),
  };
}

export function sectionOf(
  name: string | undefined,
  rows: BaselineRow[],
  unit: Unit,
  { account = {}, variance }: Pick<BaselineSection, "account" | "variance">,
): BaselineSection {
  return {
    kind: "table",
    ...(name !== undefined && { name }),
    total: totalOf(rows),
    ...(Object.values(account).some(Boolean) && { account }),
    ...(variance !== undefined && { variance }),
    columns: [
      { key: "self", title: "self", unit },
      { key: "name", title: "name" },
    ],
    rows,
    origins: [],
  };
}
