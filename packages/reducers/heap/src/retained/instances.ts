import { groupBy } from "@profpipe/core/internal";
import { Analysis } from "../analysis.js";
import type { Selection } from "../selection.js";
import { tallyPaths } from "../why/like-paths.js";
import { explained } from "../why/one-object.js";
import type { RetainedRow } from "./rows.js";

const [MOST_PATHS, MOST_EXPLAINED] = [10, 2];

/** Gives each row of a class what `why` says of that class, in one pass for all. */
export function withInstances(
  { heap, marks }: Selection,
  rows: readonly RetainedRow[],
  showStrings: boolean,
): RetainedRow[] {
  const analysis = Analysis.of(heap);
  const classOf = (object: number): string => heap.shapes[heap.shapeOf[object]].class;
  const listed = new Set(rows.map(({ name }) => name));
  const objects = analysis.shortest.order.filter(
    (object) => marks[object] && listed.has(classOf(object)),
  );
  const byClass = groupBy(tallyPaths(analysis, objects), (path) => classOf(path.largest));
  return rows.map((row) => {
    const paths = byClass.get(row.name) ?? [];
    const instances = paths
      .slice(0, MOST_PATHS)
      .map((path) => path.row(showStrings))
      .map((each, i) => (i < MOST_EXPLAINED ? explained(heap, each, showStrings) : each));
    return { ...row, instances: { rows: instances, omitted: paths.length - instances.length } };
  });
}
