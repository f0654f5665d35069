import {
  type Capture,
  capturesOf,
  createReducer,
  NONE,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  type Table,
  type Unit,
} from "@profpipe/core";
import { asOption } from "@profpipe/core/internal";
import { type Cause, causeFinder } from "./causes.js";
import { type Level, levelsOf } from "./levels.js";
import { inOwnOrder } from "./order.js";
import { FEWEST_POINTS, findOutliers } from "./outliers.js";
import { type Point, Points, type Slicing } from "./points.js";
import { capturesIn, FEWEST_CAPTURES, findSteps, stretchAround } from "./steps.js";

export interface TrendOptions extends Slicing, ReducerOptions {
  readonly metric?: string;
  /** By default `outliers` for a label such as `host` or `rank`, whose values have no order. */
  readonly find?: "steps" | "outliers";
}

export interface TrendRow {
  /** The label's value, or the start of a stretch of time. */
  readonly name: string;
  /** Of all its captures. */
  readonly total: number;
  readonly captures: number;
  /** The total of one capture. Steps and outliers are found in it. */
  readonly mean: number;
}

/** A row that noise does not explain. */
export interface Change {
  readonly name: string;
  /** The mean of a capture before a step or, for an outlier, in the usual rows. */
  readonly before: number;
  /** That from a step until the next, or in an outlier. */
  readonly after: number;
  /** True for a step with so few captures on one side that it may be an outlier. */
  readonly tentative: boolean;
  /** True if most functions changed alike, so that `causes` may only be the largest of them. */
  readonly acrossTheBoard: boolean;
  readonly causes: readonly Cause[];
}

export interface Trend extends Table<TrendRow> {
  readonly metric: string;
  readonly unit: Unit;
  /** The label of the rows, or `time`. */
  readonly by: string;
  readonly find: "steps" | "outliers";
  /** Each is named after the first row at the new height. */
  readonly steps: readonly Change[];
  readonly outliers: readonly Change[];
}

const UNORDERED =
  /(^|[._-])(host|hostname|rank|node|pod|server|machine|instance|worker|shard|region|zone|thread|process|service)([._-]?(id|name))?$/i;
/** Fewer captures than this leave nothing to measure noise by. */
const FEWEST = 4;

/**
 * The total by release, day or host, with the changes that noise does not explain and the functions
 * behind each. Each input is one capture; from a store, read them `apart`.
 *
 * @example
 * ```ts
 * const builds = folderStore("builds").read({}, { apart: true });
 * const { steps } = await lastValueFrom(builds.pipe(trend({ by: "release" })));
 * ```
 */
export function trend(options: TrendOptions = {}): Reducer<Trend> {
  return createReducer((from) => {
    const points = new Points(options);
    return {
      add: (event) => points.add(event),
      report: () => reportOf(points, { ...options, from }),
    };
  }, options);
}

function reportOf(points: Points, options: TrendOptions): Trend {
  const captures = options.from?.captures ?? capturesOf([...points.origins]);
  points.finish(captures);
  const hasTimes = captures.some(({ origin }) => origin.time !== undefined);
  const { by = hasTimes ? "time" : "source", spell = asOption } = options;
  const { find = UNORDERED.test(by) ? "outliers" : "steps" } = options;
  const { name: metric = "count", unit = "count" } = points.metric ?? {};
  const named = [...points.all.values()].filter(({ name }) => name !== NONE);
  if (named.length === 0 && points.all.size > 0) throw noLabel(by, captures);
  const numbered = options.by === undefined || by === "source" ? undefined : inOwnOrder(named, by);
  const ordered = numbered ?? named.toSorted((a, b) => (a.time ?? 0) - (b.time ?? 0));
  const sources = ordered.flatMap(({ parts }) => [...parts.keys()]);
  const count = sources.length;
  // Rows that are parts of the same captures, such as types, are no series.
  const areKinds = new Set(sources).size < count && !numbered && find === "steps" && !options.find;
  const changes =
    ordered.length > 1 && !areKinds
      ? changesIn(ordered, points, find)
      : { steps: [], outliers: [] };
  const isFew = count < FEWEST || ordered.length < (find === "steps" ? 2 : FEWEST_POINTS);
  const [first] = points.leftOut;
  const environments = new Set(captures.map(({ origin }) => JSON.stringify(origin.environment)));
  const notes = [
    environments.size > 1 &&
      "These captures differ in their processor, runtime or flags, which alone can make a step. `diff` says how.",
    first !== undefined &&
      `Left out, since cut short or empty: ${first}${points.leftOut.size > 1 ? ` and ${points.leftOut.size - 1} more` : ""}.`,
    points.lacksRests &&
      "These are totals of samples. Some captures have much that was not sampled, which their summaries show.",
    areKinds &&
      `These rows are parts of the same captures, so they are not compared. To follow one: ${spell("where", `${by}=VALUE`)}.`,
    !areKinds &&
      !numbered &&
      find === "steps" &&
      by !== "time" &&
      by !== "source" &&
      "The rows are in the order of their first captures.",
    isFew &&
      changes.steps.length + changes.outliers.length === 0 &&
      "These are too few to tell a change from noise.",
  ].filter((note) => note !== false);
  return {
    kind: "table",
    metric,
    unit,
    by,
    find,
    columns: [
      { key: "name", title: by },
      { key: "captures", title: "captures", unit: "count" },
      { key: "total", title: "total", unit },
      { key: "mean", title: "per capture", unit },
    ],
    rows: [...ordered, points.all.get(NONE) ?? []].flat().map((point) => {
      const { total, captures } = sumOf([point]);
      return { name: point.name, total, captures, mean: total / captures };
    }),
    ...changes,
    origins: [...points.origins],
    captures,
    ...(notes.length > 0 && { notes }),
  };
}

function noLabel(label: string, captures: readonly Capture[]): ProfpipeError {
  const names = new Set(captures.flatMap(({ origin }) => Object.keys(origin.labels ?? {})));
  const hint =
    names.size > 0
      ? `Choose from: ${[...names].join(", ")}.`
      : "Captures get labels when they are added to a store.";
  return new ProfpipeError("usage", `no capture has the label "${label}"`, { hint });
}

function changesIn(
  ordered: readonly Point[],
  points: Points,
  find: Trend["find"],
): Pick<Trend, "steps" | "outliers"> {
  const levels = levelsOf(
    ordered.map(({ parts }) => [...parts.values()].map(({ total }) => total)),
  );
  // Most trends have no change to explain.
  let causesOf: ReturnType<typeof causeFinder> | undefined;
  function change(from: readonly Level[], to: readonly Level[], tentative = false): Change {
    const [old, now] = [from, to].map((side) => side.map(({ index }) => ordered[index]));
    const [before, after] = [old, now].map(sumOf).map(({ total, captures }) => total / captures);
    causesOf ??= causeFinder(points);
    return { name: now[0].name, before, after, tentative, ...causesOf(old, now) };
  }

  if (find === "outliers") {
    const odd = findOutliers(levels);
    const usual = levels.filter((level) => !odd.includes(level));
    const size = ({ before, after }: Change): number => Math.abs(after - before);
    const outliers = odd.map((level) => change(usual, [level]));
    return { steps: [], outliers: outliers.sort((a, b) => size(b) - size(a)) };
  }
  const { stretches, lone } = findSteps(levels);
  return {
    steps: stretches.slice(1).map((after, i) => {
      const fewest = Math.min(capturesIn(stretches[i]), capturesIn(after));
      return change(stretches[i], after, fewest < FEWEST_CAPTURES);
    }),
    outliers: lone.map((level) => change(stretchAround(level, stretches), [level])),
  };
}

function sumOf(points: readonly Point[]): { total: number; captures: number } {
  const parts = points.flatMap(({ parts }) => [...parts.values()]);
  return { total: parts.reduce((sum, { total }) => sum + total, 0), captures: parts.length };
}
