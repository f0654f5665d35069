import { CallTree, createStackTable, groupingOf, NONE, type Stacks } from "@profpipe/core";
import type { MetricView, PageData } from "./data.js";
import { FunctionList } from "./functions.js";
import { packGraph } from "./graph.js";
import { measure } from "./measure.js";
import { packRows } from "./rows.js";

// The metrics share these evenly. With the script, a page stays under 5 MB.
const GRAPH_BYTES = 3_000_000;
const TABLE_BYTES = 1_200_000;

export function pageData(report: Stacks): PageData {
  const { metrics } = report;
  const tree = new CallTree(report.entries, groupingOf("function"));
  // An empty stack needs a frame to be drawn as.
  const none = createStackTable().frame({ func: { name: NONE } });
  tree.ends.forEach((node, entry) => (tree.ends[entry] = node || tree.child(0, none)));
  const functions = new FunctionList(tree);
  const views = metrics.map(({ name, unit }, metric): MetricView => {
    const figures = measure(tree, report, metric);
    return {
      name,
      unit,
      total: figures.after.total[0],
      before: figures.before?.total[0],
      graph: packGraph(tree, figures, functions, GRAPH_BYTES / metrics.length),
      ...packRows(figures, functions, TABLE_BYTES / metrics.length),
    };
  });
  const shown = metrics.findIndex(({ name }) => name === report.metric);
  return { shown: Math.max(0, shown), views, functions: functions.texts };
}
