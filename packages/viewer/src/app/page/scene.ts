// What every part of the page knows: the inputs, the view, and the queries that they make.
import type { Metric, Query, Unit } from "@profpipe/core";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Content } from "../../content.js";
import { BOUNDING, type Question, type Survey } from "../protocol.js";
import type { Search } from "../search.js";
import { type View, VIEW_KEYS, viewOf } from "./address.js";
import type { Engine } from "./connect.js";
import { pathsOf, sidesOf, type Subject } from "./subject.js";

export const TABS = {
  leaks: "Leaks",
  holders: "Holders",
  classes: "Classes",
  objects: "Objects",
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
  /** True for a view of repeats, whose figures are their means. */
  readonly isMean: boolean;
  /** False for a filter that a page without all its calls cannot apply. */
  readonly allows: (filter: keyof View) => boolean;
  readonly content: Content;
  readonly metric: string;
  readonly unit: Unit;
  readonly by: string;
  readonly search: Search | undefined;
  /** The inputs and the filters, for any report. In a diff, it is that report. */
  readonly common: Question;
  /** That of the main view, and its inputs as a command line has them. */
  readonly question: Question;
  readonly paths: readonly string[] | undefined;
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
      ? [
          ...((subject.series ?? survey.leaks) ? (["leaks"] as const) : []),
          "holders",
          "classes",
          "objects",
          "dominators",
        ]
      : [];
  const allows: Scene["allows"] = (filter) =>
    !survey.cut || (survey.cut.hasBounds && !isDiff && BOUNDING.includes(filter));
  const trend = isDiff ? undefined : survey.trend;
  const tabs: Tab[] = [
    ...(trend?.isFixed ? (["trend"] as const) : []),
    ...ofObjects,
    "flame",
    ...(allows("focus") ? (["inverted"] as const) : []),
    "table",
    ...(survey.times && !isDiff ? (["time"] as const) : []),
    ...(trend && !trend.isFixed ? (["trend"] as const) : []),
  ];
  const tab = tabs.find((each) => each === view.view) ?? tabs[0];
  const isOnObjects = ofObjects.includes(tab);
  const named = (wanted: string | undefined): Metric | undefined =>
    survey.metrics.find(({ name }) => name === wanted);
  const { name: metric = survey.defaultMetric, unit = "count" } =
    named(view.metric) ??
    named(survey.defaultMetric) ??
    // Without a default, the report says that the user has to choose.
    (survey.defaultMetric === "" ? undefined : survey.metrics.at(0)) ??
    {};
  const by =
    tab === "trend"
      ? trendKey(view, survey)
      : (view.by ?? (tab === "table" ? survey.keys[0] : "function"));

  const sides = tab === "leaks" ? subject.named : sidesOf(subject);
  const runs = sides[0].files.length;
  const isMean = view.runs === true && runs > 1 && !isDiff && !isOnObjects && tab !== "trend";
  const fixed = fixedFlags(content);
  const onStacks: Query = {
    ...Object.fromEntries(ON_STACKS.map((key) => [key, view[key]])),
    own: view.own === "" || view.own,
    metric: metric === survey.defaultMetric ? undefined : metric,
    ...(isMean && { per: perRun(runs, fixed.per) }),
  };
  const { where, partial, showStrings, search: text, anyCase, namesOnly } = view;
  const filters: Query = {
    ...fixed,
    ...(!isOnObjects && onStacks),
    ...{ where, partial, showStrings, section: survey.section, sourceMaps: survey.isMapped },
  };
  const question = {
    sources: sides.map(({ files }) => files),
    query: { ...filters, ...queryOf(tab, view, by, isDiff) },
  };
  const ofDiff = isDiff && { report: "diff", runs: view.runs, normalize: view.normalize };
  return {
    ...engines,
    ...{ view, survey, subject, tabs, tab, isDiff, isOnObjects, isMean, allows, content },
    ...{ metric, unit, by, question },
    search: text ? { text, anyCase, namesOnly } : undefined,
    applied: viewOf(content.applied ?? {}),
    isOffline: content.pack !== undefined,
    common: { sources: question.sources, query: { ...filters, ...ofDiff } },
    paths: pathsOf(sides),
  };
}

const ON_STACKS = [
  ...(["focus", "alsoFocus", "ignore", "showFrom", "show", "hide"] as const),
  ...(["busy", "recursion", "from", "until"] as const),
];

/** @param given - What the viewer was started with, such as `600:frame`. */
function perRun(runs: number, given: Query[string]): string {
  const [count, ...name] = String(given ?? "1:run").split(":");
  return [runs * Number(count), ...name].join(":");
}

/** The label that a trend goes by. It is empty for time. */
function trendKey(view: View, { trend }: Survey): string {
  const { labels = [], isFixed } = trend ?? {};
  if (isFixed) return labels.at(0) ?? "";
  return view.trend ?? ["release", "version", "commit"].find((each) => labels.includes(each)) ?? "";
}

/** More are not worth their paths, which take long to find. */
const [MOST_HOLDERS, MOST_OBJECTS] = [200, 500];

function queryOf(
  tab: Tab,
  { runs, normalize, where = [], under = "roots", instances }: View,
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
      // As in the command's text, which has the runtime's own objects only behind a filter.
      return { report: "retained", by: ["class"], internal: where.length > 0 ? undefined : false };
    case "objects":
      return {
        ...{ report: "retained", by: ["object"], limit: MOST_OBJECTS, internal: true },
        ...(instances !== undefined && { where: [...where, `class=${instances}`] }),
      };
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
