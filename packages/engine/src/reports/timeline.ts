import { perSection, ProfpipeError, type ReducerPlugin, type Report } from "@profpipe/core";
import { isOwnCode } from "@profpipe/operators";
import {
  chart,
  type EmptyFrames,
  timeline as slice,
  type Timeline,
} from "@profpipe/reducer-timeline";
import { map, pipe } from "rxjs";
import { duration, list, nanosecondsOf, type View, viewOptions } from "../options.js";
import { MAPPED, mappedEvents } from "../source-maps.js";

interface TimelineQuery extends View {
  readonly every?: string;
  readonly from?: string;
  readonly until?: string;
  readonly where?: readonly string[];
}

export const timeline: ReducerPlugin<TimelineQuery> = {
  apiVersion: 1,
  name: "timeline",
  description: "busy time by slice or game frame, and what causes the spikes",
  details:
    "Busy time by slice or by game frame, with the median, p95, p99 and worst. Each spike is " +
    "explained by the call paths that grew against a usual slice. Any other command can then look " +
    "at a spike alone, with --from and --until, or --where game_frame=N.",
  examples: [
    ["timeline server.cpuprofile", "when the server stalled, and why"],
    ["timeline hlprofile.dump --by game_frame", "the slow frames of a game"],
    ["timeline server.cpuprofile --from 12s --until 14s --every 20ms", "a closer look"],
  ],
  options: {
    every: duration("<time>", "the length of a slice (default: 100ms, or a game frame)"),
    by: list("<label>", "a slice for each value of a label, such as game_frame"),
    ...viewOptions({ limit: "in text, draw at most this many bars (default: 50)" }),
    ...MAPPED,
  },
  report(query, context) {
    const { by: [by, second] = [] as (string | undefined)[], metric, limit: bars } = query;
    if (second !== undefined) throw new ProfpipeError("usage", "a timeline is sliced by one label");
    const [every, start] = [query.every, query.from].map(nanosecondsOf);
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
    const from = mappedEvents(query, context, { stacks: true, overrides: { by: undefined } });
    return from.pipe(perSection((from) => pipe(slice({ ...options, from }), show), { from }));
  },
};

/** A frame that a filter has left out is no frame without samples. */
function emptyFramesOf({ from, until, where = [] }: TimelineQuery): EmptyFrames {
  const picks = where.filter((condition) => condition.startsWith("game_frame"));
  if (picks.length === 0) return (from ?? until) === undefined ? "all" : "between";
  return picks.length === 1 && /^game_frame=\d*\.\.\d*$/.test(picks[0]) ? "between" : "none";
}
