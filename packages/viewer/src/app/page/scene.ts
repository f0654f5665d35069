// What every part of the page knows: the inputs, the view, and the queries that they make.
import type { Metric, Query, Unit } from "@profpipe/core";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Content } from "../../content.js";
import type { Question, Survey } from "../protocol.js";
import { patternOf, type Search } from "../search.js";
import { type View, VIEW_KEYS, viewOf } from "./address.js";
import type { Engine } from "./connect.js";
import { sidesOf, type Subject } from "./subject.js";

export const TABS = {
  leaks: "Leaks",
  holders: "Holders",
  classes: "Classes",
  dominators: "Dominators",
  flame: "Flame graph",
  inverted: "Inverted",
  table: "Table",
  time: "Time order",
  trend: "Trend",
};
export type Tab = keyof typeof TABS;

export interface Engines {
  /** For the main view. */
  readonly engine: Engine;
  /** For all that is beside it. With a large capture, it is a second worker. */
  readonly helper: Engine;
}

export interface Scene extends Engines {
  readonly view: View;
  /** The filters that the data has been through already. */
  readonly applied: View;
  readonly survey: Survey;
  readonly subject: Subject;
  readonly tabs: readonly Tab[];
  readonly tab: Tab;
  readonly isDiff: boolean;
  readonly isOffline: boolean;
  /** True in the views of a heap's objects, where filters on stacks do not apply. */
  readonly isOnObjects: boolean;
  readonly metric: string;
  readonly unit: Unit;
  readonly by: string;
  readonly search: Search | undefined;
  /** The inputs and the filters, for any report. */
  readonly common: Question;
  /** That of the main view, and its inputs as a command line has them. */
  readonly question: Question;
  readonly paths: readonly string[];
}

export const SceneContext = createContext<Scene | undefined>(undefined);

export function useScene(): Scene {
  return useContext(SceneContext) as Scene;
}

export function withQuery({ sources, query }: Question, more: Query): Question {
  return { sources, query: { ...query, ...more } };
}

/** The flags that the viewer was started with, and that the page cannot change. */
export function fixedFlags({ query }: Content): Query {
  return Object.fromEntries(Object.entries(query).filter(([key]) => !VIEW_KEYS.includes(key)));
}

export function sceneOf(
  engines: Engines,
  content: Content,
  view: View,
  subject: Subject,
  survey: Survey,
): Scene {
  const isDiff = subject.base !== undefined;
  const ofObjects: Tab[] =
    survey.hasObjects && !isDiff
      ? [...(subject.series ? (["leaks"] as const) : []), "holders", "classes", "dominators"]
      : [];
  const trend = isDiff ? undefined : survey.trend;
  const tabs: Tab[] = [
    ...(trend?.isFixed ? (["trend"] as const) : []),
    ...ofObjects,
    "flame",
    "inverted",
    "table",
    ...(survey.times && !isDiff ? (["time"] as const) : []),
    ...(trend && !trend.isFixed ? (["trend"] as const) : []),
  ];
  const tab = tabs.find((each) => each === view.view) ?? tabs[0];
  const isOnObjects = ofObjects.includes(tab);
  const named = (wanted: string | undefined): Metric | undefined =>
    survey.metrics.find(({ name }) => name === wanted);
  const { name: metric = survey.defaultMetric, unit = "count" } =
    named(view.metric) ?? named(survey.defaultMetric) ?? survey.metrics.at(0) ?? {};
  const by =
    tab === "trend"
      ? trendKey(view, survey)
      : (view.by ?? (tab === "table" ? survey.keys[0] : "function"));

  const {
    focus,
    ignore,
    showFrom,
    show,
    hide,
    where,
    busy,
    recursion,
    from,
    until,
    own,
    partial,
    showStrings,
  } = view;
  const onStacks = {
    focus,
    ignore,
    showFrom,
    show,
    hide,
    busy,
    recursion,
    from,
    until,
    own: own === "" || own,
  };
  const filters: Query = {
    ...fixedFlags(content),
    ...(isOnObjects
      ? {}
      : { ...onStacks, metric: metric === survey.defaultMetric ? undefined : metric }),
    ...{ where, partial, showStrings, section: survey.section, sourceMaps: survey.isMapped },
  };
  const sides = tab === "leaks" ? subject.items.slice(0, content.groups.length) : sidesOf(subject);
  const question = {
    sources: sides.map(({ files }) => files),
    query: { ...filters, ...queryOf(tab, view, by, isDiff) },
  };
  return {
    ...engines,
    ...{ view, survey, subject, tabs, tab, isDiff, isOnObjects, metric, unit, by, question },
    search: view.search
      ? {
          pattern: patternOf(view.search, view.anyCase === true),
          namesOnly: view.namesOnly === true,
        }
      : undefined,
    applied: viewOf(content.applied ?? {}),
    isOffline: content.pack !== undefined,
    common: { sources: question.sources, query: filters },
    paths: sides.flatMap(({ paths }) => paths),
  };
}

/** The label that a trend goes by. It is empty for time. */
function trendKey(view: View, { trend }: Survey): string {
  const { labels = [], isFixed } = trend ?? {};
  if (isFixed) return labels.at(0) ?? "";
  return view.trend ?? ["release", "version", "commit"].find((each) => labels.includes(each)) ?? "";
}

/** More are not worth their paths, which take long to find. */
const MOST_HOLDERS = 200;

function queryOf(
  tab: Tab,
  { runs, normalize, under = "roots" }: View,
  by: string,
  isDiff: boolean,
): Query {
  const diff = { report: "diff", runs, normalize };
  const keys = by.split(",");
  const nodes = { by: by === "function" ? undefined : keys, inverted: tab === "inverted" };
  switch (tab) {
    case "leaks":
      return { report: "leaks" };
    case "holders":
      return { report: "retained", by: ["holder"], limit: MOST_HOLDERS };
    case "classes":
      return { report: "retained", by: ["class"], internal: false };
    case "dominators":
      return { report: "retained", under };
    case "table":
      return { ...(isDiff ? diff : { report: "top" }), by: keys };
    case "time":
      return { report: "time-order" };
    case "trend":
      return { report: "trend", by: by === "" ? undefined : [by] };
    default:
      return isDiff
        ? { ...diff, ...nodes, tree: !nodes.inverted, unchanged: true }
        : { report: "tree", ...nodes };
  }
}
