import {
  type InputSource,
  perSection,
  type ProfileEvent,
  ProfpipeError,
  type Reducer,
  type ReducerPlugin,
  type Report,
} from "@profpipe/core";
import { byFirst, GAUGE_METRICS, parseDumpName } from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";
import {
  chart,
  type EmptyFrames,
  memoryChart,
  type MemoryTimeline,
  memoryTimeline,
  timeline as slice,
  type Timeline,
} from "@profpipe/reducer-timeline";
import { map, pipe } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { conditionsOf } from "./filters/where.js";
import { duration, list, nanosecondsOf, type View, viewOptions } from "./options.js";
import type { PerSection } from "./sections.js";

interface TimelineQuery extends View, Filters {
  readonly every?: string;
}

export const timeline: ReducerPlugin<TimelineQuery, PerSection<Timeline>, "timeline"> = {
  apiVersion: 1,
  name: "timeline",
  description: "busy time or memory over time, and what causes the spikes",
  details:
    "Busy time by slice or by game frame, with the median, p95, p99 and worst. Each spike is " +
    "explained by the call paths that grew against a usual slice. Any other command can then look " +
    "at a spike alone, with --from and --until, or --where game_frame=N. With the metric rss, heap, " +
    "external or live_bytes, it draws memory.",
  examples: [
    ["timeline server.cpuprofile", "when the server stalled, and why"],
    ["timeline hlprofile.dump --by game_frame", "the slow frames of a game"],
    ["timeline server.cpuprofile -m rss", "its memory over time"],
    ["timeline server.cpuprofile --from 12s --until 14s --every 20ms", "a closer look"],
  ],
  options: {
    every: duration("<time>", "the length of a slice (default: 100ms, or a game frame)"),
    by: list("<label>", "a slice for each value of a label, such as game_frame"),
    ...viewOptions({ limit: "in text, draw at most this many bars (default: 50)" }),
  },
  report(query, context) {
    const { by: [by, second] = [] as (string | undefined)[], metric, limit: bars } = query;
    if (second !== undefined) throw new ProfpipeError("usage", "a timeline is sliced by one label");
    const [every, start, end] = [query.every, query.from, query.until].map(nanosecondsOf);
    const options = {
      by,
      every,
      start,
      metric,
      isOwn: isOwnCode,
      emptyFrames: emptyFramesOf(query),
    };
    const show = map((report: Timeline): Report =>
      context.forPeople ? chart(report, { bars }) : report,
    );
    const showMemory = map((report: MemoryTimeline): Report =>
      context.forPeople ? memoryChart(report, { bars }) : report,
    );
    const isMemory = (first: ProfileEvent | undefined): boolean =>
      by === undefined &&
      (first?.kind === "heap-object" ||
        GAUGE_METRICS.some(({ name }) => name === (metric ?? first?.origin.defaultMetric)));
    const reducerFor = (first: ProfileEvent | undefined): Reducer<Report> =>
      isMemory(first)
        ? pipe(memoryTimeline({ metric, every, start, end }), showMemory)
        : pipe(slice(options), show);
    // What is alive within a stretch was also allocated before it.
    const isAsked = by === undefined && GAUGE_METRICS.some(({ name }) => name === metric);
    const overrides = { by: undefined, ...(isAsked && { from: undefined, until: undefined }) };
    const sources = lastOfDumps(context.sources);
    const events = context.events({ sources, stacks: (first) => !isMemory(first), overrides });
    return events.pipe(byFirst((first) => perSection(() => reducerFor(first))));
  },
};

/** Each dump of a recording has the memory up to then. */
function lastOfDumps(sources: readonly InputSource[]): readonly InputSource[] {
  const dumps = sources.flatMap((source) => parseDumpName(source) ?? []);
  return dumps.length > 1 ? [dumps.reduce((a, b) => (b.order > a.order ? b : a)).path] : sources;
}

/** A frame that a filter has left out is no frame without samples. */
function emptyFramesOf(query: TimelineQuery): EmptyFrames {
  const picks = conditionsOf(query).get("game_frame");
  if (!picks) return (query.from ?? query.until) === undefined ? "all" : "between";
  return picks.length === 1 && /^\d*\.\.\d*$/.test(picks[0]) ? "between" : "none";
}
