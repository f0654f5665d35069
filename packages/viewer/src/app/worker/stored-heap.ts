// What an offline page knows of a heap's objects: the largest, and those that its leak report names.
import { formatValue, ProfpipeError, type Table } from "@profpipe/core";
import type { Explanation, LeakRow, RetainedRow } from "@profpipe/reducer-heap";
import type { Pack } from "../../pack/format.js";
import { type PackQuery, storedOf } from "./stored.js";

const HINT = "Use profpipe view to see them all.";

type Explained = Partial<Pick<RetainedRow, "why" | "instances"> & Pick<LeakRow, "examples">>;

const explanations = new WeakMap<Pack, Map<string, Explanation>>();

/** By id. Only these objects can be links. */
export function explanationsIn(pack: Pack): Map<string, Explanation> {
  if (!explanations.has(pack)) {
    const rows = pack.related.flatMap((table) => table.rows as Explained[]);
    const all = rows.flatMap((row) => [
      row,
      ...(row.instances?.rows ?? []),
      ...(row.examples ?? []),
    ]);
    explanations.set(
      pack,
      new Map(all.flatMap(({ why }) => (why ? [[why.id, why] as const] : []))),
    );
  }
  return explanations.get(pack) as Map<string, Explanation>;
}

/** For `retained` and `why`. */
export function heapAnswer(pack: Pack, query: PackQuery): Table {
  const tableOf = (name: string): Table<RetainedRow> => storedOf(pack, name) as Table<RetainedRow>;
  const objects = tableOf("object");
  const held = `This page has only the ${formatValue(objects.rows.length, "count")} objects that retain the most`;
  const { report, by = "object", under, above, id, isFiltered } = query;
  const only = (rows: readonly object[], more?: Partial<Table>): Table => ({
    ...objects,
    ...{ rows, omitted: undefined, notes: [] },
    ...more,
  });
  if (report === "retained" && !isFiltered) {
    if (above !== undefined) return only(dominatorsOf(objects.rows, String(above)));
    if (under === undefined) return tableOf(String(by));
    const rows = objects.rows.filter(({ dominator }) => (dominator ?? "roots") === under);
    return only(rows, { notes: objects.omitted ? [`${held}. ${HINT}`] : [] });
  }
  const why = id === undefined ? id : explanationsIn(pack).get(String(id));
  if (why) return only([{ ...why, count: 1 }], { related: why.related });
  const instances = tableOf("class").rows.find(({ name }) => name === query.class)?.instances;
  if (instances && !isFiltered) return only(instances.rows, { omitted: instances.omitted });
  throw new ProfpipeError("usage", held, { hint: HINT });
}

function dominatorsOf(rows: readonly RetainedRow[], id: string): RetainedRow[] {
  const byId = new Map<unknown, RetainedRow>(rows.map((row) => [row.id, row]));
  const chain: RetainedRow[] = [];
  for (let row = byId.get(id); row; row = byId.get(row.dominator)) chain.push(row);
  return chain;
}
