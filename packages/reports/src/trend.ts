import {
  collectStacks,
  perSection,
  ProfpipeError,
  type ReducerPlugin,
  type Report,
} from "@profpipe/core";
import { fanOut } from "@profpipe/core/internal";
import { chart, trend as follow, type Trend, type TrendOptions } from "@profpipe/reducer-trend";
import { forkJoin, map, pipe } from "rxjs";
import { idleMeter, noteIdle } from "./idle-meter.js";
import { list, text, type View, viewOptions } from "./options.js";
import { forTab, withQuery } from "./page.js";
import type { PerSection } from "./sections.js";

interface TrendQuery extends View, Pick<TrendOptions, "find"> {
  readonly every?: string;
}

const UNITS_MS = new Map([
  ["s", 1000],
  ["min", 60_000],
  ["h", 3_600_000],
  ["d", 86_400_000],
  ["w", 604_800_000],
]);

export const trend: ReducerPlugin<TrendQuery, PerSection<Trend>, "trend"> = {
  apiVersion: 1,
  name: "trend",
  description: "totals by release, day or host, with their step changes and outliers",
  details:
    "The total of a capture by release, commit or day. It marks the steps that noise does not " +
    "explain, and names the functions behind each. By host or rank it marks the outliers. " +
    "Captures come from a store, or are files in the order given.",
  examples: [
    ["trend 'store:builds?branch=main' --by release", "which release made it slower"],
    ["trend 'store:builds?since=30d' --every 1d --focus parse", "one function, day by day"],
    ["trend 'store:fleet?since=1h' --by host --busy", "the hosts that are unlike the others"],
    ["trend store:builds --by commit -o trend.html", "as a chart, in a page that works offline"],
    ["trend nightly/", "a folder of captures, a point for each"],
  ],
  arguments: "<source...>",
  options: {
    by: list("<label>", "a row for each value of a label, such as release, commit or host"),
    every: text("<time>", "a row for each stretch of time, in UTC (default: 1d)", {
      parse: (time) => (millisecondsOf(time), time),
    }),
    find: text("<what>", "what to mark (default: outliers by host, rank and the like)", {
      choices: ["steps", "outliers"],
    }),
    ...viewOptions({ limit: "in text, draw at most this many bars (default: 50)" }),
  },
  kinds: ["table", "sections", "stacks"],
  needs: () => ({ labels: [], apart: true }),
  report(query, context) {
    const { by: [by, second] = [] as (string | undefined)[], metric, find, limit: bars } = query;
    const { exporter, forPeople, spell } = context;
    if (second !== undefined || (by !== undefined && query.every !== undefined)) {
      throw new ProfpipeError(
        "usage",
        `a trend goes by one label (${spell("by")}) or by time (${spell("every")})`,
      );
    }
    const every = query.every === undefined ? undefined : millisecondsOf(query.every);
    const events = context.events({ stacks: true, overrides: { by: undefined } });
    const trends = follow({ by, every, find, metric, spell });
    if (exporter?.interactive) {
      const collect = collectStacks({ ...exporter.collect, metric });
      return events.pipe(
        fanOut((shared) => forkJoin([collect(shared), trends(shared)])),
        map(([stacks, table]) =>
          withQuery(
            { ...stacks, related: [forTab(table, "trend", { every: query.every, find })] },
            query,
            context,
          ),
        ),
      );
    }
    const show = map((report: Trend): Report =>
      forPeople ? chart(report, { bars, spell }) : report,
    );
    const idle = idleMeter(metric, forPeople);
    return events.pipe(
      idle.watch,
      perSection(() => pipe(trends, show)),
      noteIdle(spell, idle),
    );
  },
};

function millisecondsOf(time: string): number {
  const [, count, unit] = /^([1-9]\d{0,3})(\D+)$/.exec(time) ?? [];
  const length = UNITS_MS.get(unit);
  if (length) return Number(count) * length;
  throw new Error("Expected a time such as 10min, 6h, 1d or 2w.");
}
