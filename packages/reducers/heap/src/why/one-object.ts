import { EdgeKind, type Field, formatValue, type Table } from "@profpipe/core";
import type { Analysis } from "../analysis.js";
import { ROOT } from "../graph/forest.js";
import { edgesTo, holderOf } from "../graph/holders.js";
import { factsOf, type ObjectFacts } from "../objects.js";
import { shorten, stepText } from "../paths/step.js";

const FIRST_HOPS = 10;
const LAST_HOPS = 20;
const MOST_HOLDERS = 10;

const REFERENCE: Field = { key: "reference", title: "reference" };
const OBJECT: readonly Field[] = [
  { key: "name", title: "object" },
  { key: "id", title: "id" },
];

/** What `why` says of one reachable object: its row, and its `related` tables. */
export interface Explanation extends ObjectFacts {
  readonly path: string;
  readonly self: number;
  readonly retained: number;
  readonly related: readonly Table[];
}

export function explanationOf(
  analysis: Analysis,
  object: number,
  showStrings: boolean,
): Explanation {
  const { heap, retention } = analysis;
  return {
    ...factsOf(heap, object, showStrings),
    path: analysis.pathText(object),
    self: heap.bytes[object],
    retained: retention.bytes[object],
    related: detailsOf(analysis, object),
  };
}

/** The way to a reachable object, and its other holders if it has any. */
export function detailsOf(analysis: Analysis, object: number): Table[] {
  const tables = [stepByStep(analysis, object), otherHolders(analysis, object)];
  return tables.filter(({ rows }) => rows.length > 0);
}

/** Every object on the way to one, from the root on. A long way loses its middle. */
function stepByStep({ heap, shortest, paths, retention }: Analysis, object: number): Table {
  const { parent } = shortest;
  let length = 0;
  for (let at = object; at !== ROOT; at = parent[at]) length++;
  const skipped = Math.max(0, length - FIRST_HOPS - LAST_HOPS);

  const rows: object[] = [];
  for (let at = object, depth = length - 1; at !== ROOT; at = parent[at], depth--) {
    if (depth >= FIRST_HOPS && depth < FIRST_HOPS + skipped) continue;
    const reference = stepText(paths.steps.describe(paths.steps.stepTo(at)));
    rows.push({ depth, reference, ...factsOf(heap, at), retained: retention.bytes[at] });
  }
  return {
    kind: "table",
    name: "Step by step",
    origins: [],
    ...(skipped > 0 && { notes: [`${formatValue(skipped, "count")} steps are left out.`] }),
    columns: [
      { key: "depth", title: "step", unit: "count" },
      { key: "retained", title: "retained", unit: "bytes" },
      REFERENCE,
      ...OBJECT,
    ],
    rows: rows.reverse(),
  };
}

/** The object's other strong holders, nearest a root first, but for those that it dominates. */
function otherHolders(analysis: Analysis, object: number): Table {
  const { heap, shortest, retention } = analysis;
  const { position } = analysis.preorder;
  const isDominated = (other: number): boolean =>
    position[other] >= position[object] &&
    position[other] < position[object] + retention.count[object];

  const rows: object[] = [];
  let available = 0;
  let previous = ROOT;
  for (const edge of edgesTo(analysis.holders, object)) {
    const holder = holderOf(heap.edges, edge);
    if (holder === previous || holder === shortest.parent[object] || isDominated(holder)) continue;
    previous = holder;
    if (available++ >= MOST_HOLDERS) continue;
    const kind = heap.edges.kind(edge);
    const isNameless = kind === EdgeKind.element || kind === EdgeKind.key;
    const reference = isNameless ? "[*]" : shorten(heap.edges.name(edge));
    rows.push({ ...factsOf(heap, holder), path: analysis.pathText(holder), reference });
  }
  return {
    kind: "table",
    name: "Also held by",
    origins: [],
    columns: [...OBJECT, REFERENCE, { key: "path", title: "path of the holder" }],
    rows,
    ...(available > rows.length && { omitted: available - rows.length }),
  };
}
