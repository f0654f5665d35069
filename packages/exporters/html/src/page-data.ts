import type { Stacks } from "@profpipe/core";
import { buildCallTree } from "./call-tree.js";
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
  const tree = buildCallTree(report.entries);
  const functions = new FunctionList(tree.places);
  const views = metrics.map(({ name, unit }, metric): MetricView => {
    const figures = measure(tree, report, metric);
    return {
      name,
      unit,
      total: figures.after.total[0],
      before: figures.before?.total[0],
      graph: packGraph(tree, figures, functions, GRAPH_BYTES / metrics.length),
      ...packRows(tree, figures, functions, TABLE_BYTES / metrics.length),
    };
  });
  const shown = metrics.findIndex(({ name }) => name === report.metric);
  return { shown: Math.max(0, shown), views, functions: functions.texts };
}
