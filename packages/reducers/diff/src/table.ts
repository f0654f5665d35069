import {
  type Field,
  type Grouping,
  groupingOf,
  type Labels,
  NONE,
  PairIndex,
  type Place,
  placeOfLabels,
  pruneReport,
  sortReport,
  type Table,
  type Unit,
} from "@profpipe/core";
import { type Branch, branchesOf } from "./branches.js";
import {
  type Change,
  changeColumns,
  type DiffReport,
  headOf,
  type DiffStatus,
  statusColumn,
  Tally,
} from "./change.js";
import type { Diff } from "./diff-stacks.js";

export interface DiffTableOptions {
  /** The largest change in self weight first by default, whatever its sign. */
  readonly sort?: "delta" | "ratio" | "before" | "after" | "total" | "name" | "location";
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops rows whose self weight changed by less than this. */
  readonly min?: number;
}

/** A change in self weight. */
export interface DiffRow extends Place, Change {
  readonly total: Change;
  readonly status?: DiffStatus;
}

export interface DiffTable extends Table<DiffRow>, DiffReport {}

/** The rows whose self or total weight changed. */
export function diffTable(diff: Diff, options: DiffTableOptions = {}): DiffTable {
  const { sort = "delta", limit, min } = options;
  const hasStacks = diff.origins.at(0)?.hasStacks ?? true;
  const grouping = groupingOf(diff.by.length > 0 ? diff.by : hasStacks ? "function" : "type");
  const [root] = branchesOf(diff, grouping, false);
  const head = headOf(diff, root.total);
  const rows = sumsOf(root, grouping)
    .map(({ place, self, total }) => ({
      ...place,
      ...self.change(),
      total: total.change(),
      ...total.status(),
    }))
    .filter(({ delta, total }) => delta !== 0 || total.delta !== 0);
  const columns = columnsOf(head.unit, grouping, rows, diff.heap ?? false);
  const table: DiffTable = { kind: "table", ...head, columns, rows };
  const by = [sort === "total" ? "total.delta" : sort, "delta", "total.delta", "location"];
  return pruneReport(sortReport(table, { by, absolute: true }), { limit, min, by: "delta" });
}

interface Sum {
  readonly place: Place;
  readonly self: Tally;
  readonly total: Tally;
  /** How often the row is on the path that the walk stands on. */
  open: number;
}

/** One walk over the tree. A row's total takes only the outermost of nested calls. */
function sumsOf(root: Branch, { frames, labels }: Grouping): Sum[] {
  const sums: Sum[] = [];
  const indices = new PairIndex();
  let groups = [root];
  for (let level = 0; level < labels.length; level++)
    groups = groups.flatMap(({ children }) => children);

  for (const group of groups) {
    const ofLabels = placeOfLabels(labelsAbove(group), labels);
    const shown = labels.length > 0 && { labels: ofLabels.labels };
    const place = frames ? { name: NONE, file: "", line: 0, ...shown } : ofLabels;
    indices.intern(group.index, -1);
    sums.push({ place, self: group.self, total: group.self, open: 0 });

    const pending: (Branch | Sum)[] = [...group.children];
    for (let next = pending.pop(); next; next = pending.pop()) {
      if ("open" in next) {
        next.open--;
        continue;
      }
      const sum = (sums[indices.intern(group.index, next.row)] ??= {
        place: { ...next.place, ...shown },
        self: new Tally(),
        total: new Tally(),
        open: 0,
      });
      sum.self.add(next.self);
      if (sum.open++ === 0) sum.total.add(next.total);
      pending.push(sum);
      for (const child of next.children) pending.push(child);
    }
  }
  return sums;
}

function labelsAbove(group: Branch): Labels {
  const labels = Object.create(null) as Record<string, string | number | undefined>;
  for (let at: Branch | undefined = group; at; at = at.parent) {
    for (const [key, value] of Object.entries(at.place.labels ?? {}))
      labels[key] = value ?? undefined;
  }
  return labels;
}

function columnsOf(
  unit: Unit,
  { frames, labels }: Grouping,
  rows: readonly DiffRow[],
  isHeap: boolean,
): Field[] {
  const marks = statusColumn(rows.some(({ status }) => status));
  if (!frames) return [...changeColumns(unit), ...marks, { key: "name", title: labels.join(", ") }];
  return [
    ...changeColumns(unit),
    { key: "total.delta", title: isHeap ? "retained" : "with callees", unit, signed: true },
    ...marks,
    ...labels.map((label) => ({ key: `labels.${label}`, title: label })),
    { key: "name", title: frames === "file" ? "file" : isHeap ? "objects" : "function" },
  ];
}
