import { EdgeKind, type Field, formatValue, type Heap, type Table } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { Analysis } from "../analysis.js";
import { ROOT, UNREACHABLE } from "../graph/forest.js";
import { edgesTo, holderOf } from "../graph/holders.js";
import { factsOf, type ObjectFacts } from "../objects.js";
import { shorten, stepText } from "../paths/step.js";
import { allocationTables } from "../sites/allocated-at.js";
import { likePaths } from "./like-paths.js";

const FIRST_HOPS = 10;
const LAST_HOPS = 20;

/** How many rows the tables of holders and references may have. An explanation is one of hundreds. */
const MOST_ROWS = {
  why: { holders: 1000, references: 200 },
  explanation: { holders: 20, references: 8 },
};

const RETAINED: Field = { key: "retained", title: "retained", unit: "bytes" };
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

/** Adds `why` to a row that names a reachable object. */
export function explained<Row extends { readonly id?: string }>(
  heap: Heap,
  row: Row,
  showStrings: boolean = false,
): Row & { readonly why?: Explanation } {
  const analysis = Analysis.of(heap);
  const found = row.id === undefined ? [] : analysis.ids.find(row.id);
  const object = found.find((each) => analysis.shortest.parent[each] !== UNREACHABLE);
  if (object === undefined) return row;
  const why: Explanation = {
    ...factsOf(heap, object, showStrings),
    path: analysis.pathText(object),
    self: heap.bytes[object],
    retained: analysis.retention.bytes[object],
    related: detailsOf(analysis, object, { references: true }, MOST_ROWS.explanation),
  };
  return { ...row, why };
}

/** The way to a reachable object, and its other holders and its references if it has any. */
export function detailsOf(
  analysis: Analysis,
  object: number,
  { references }: { readonly references?: boolean },
  most: { holders: number; references: number } = MOST_ROWS.why,
): Table[] {
  return [
    stepByStep(analysis, object),
    otherHolders(analysis, object, most.holders),
    ...(references ? [referencesOf(analysis, object, most.references)] : []),
    ...allocationTables(analysis.heap, [object], undefined, {}),
  ].filter(({ rows }) => rows.length > 0);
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
    columns: [{ key: "depth", title: "step", unit: "count" }, RETAINED, REFERENCE, ...OBJECT],
    rows: rows.reverse(),
  };
}

/**
 * The object's other strong holders, but for those that it dominates: nearest a root first, and like
 * paths together, so that a crowd cannot hide a single one.
 */
function otherHolders(analysis: Analysis, object: number, limit: number): Table {
  const { heap, shortest, retention } = analysis;
  const { position } = analysis.preorder;
  const isDominated = (other: number): boolean =>
    position[other] >= position[object] &&
    position[other] < position[object] + retention.count[object];

  const incoming = edgesTo(analysis.holders, object);
  const starts = incoming.map((edge) => holderOf(heap.edges, edge));
  const repeats = repeatsAmong(analysis, incoming, starts);
  const [holders, edges]: number[][] = [[], []];
  for (const [i, holder] of starts.entries()) {
    if (holder === holders.at(-1) || holder === shortest.parent[object]) continue;
    if (isDominated(holder) || repeats.has(holder)) continue;
    holders.push(holder);
    edges.push(incoming[i]);
  }
  const like = holders.length > 1 ? likePaths(analysis, holders) : undefined;
  const groups = new Map<string, { holder: number; reference: string; count: number }>();
  holders.forEach((holder, i) => {
    const reference = referenceOf(heap, edges[i]);
    const key = `${like?.keyOf(holder)} ${reference}`;
    cached(groups, key, () => ({ holder, reference, count: 0 })).count++;
  });
  const rows = [...groups.values()].slice(0, limit).map(({ holder, reference, count }) => ({
    ...factsOf(heap, holder),
    path: like?.textOf(holder, count) ?? analysis.pathText(holder),
    reference,
    count,
  }));
  return {
    kind: "table",
    name: "Also held by",
    origins: [],
    columns: [
      ...(groups.size < holders.length ? [{ key: "count", title: "count", unit: "count" }] : []),
      ...OBJECT,
      REFERENCE,
      { key: "path", title: "path of the holder" },
    ],
    rows,
    ...(groups.size > rows.length && { omitted: groups.size - rows.length }),
  };
}

/** V8 has an edge to an element from its array, and one more from the array's storage. Gives such storage. */
function repeatsAmong(
  { heap, holders }: Analysis,
  incoming: Uint32Array,
  starts: Uint32Array,
): Set<number> {
  const storageOf = new Map<number, number>();
  for (const holder of starts) {
    const ways = edgesTo(holders, holder);
    if (ways.length === 1 && heap.edges.kind(ways[0]) === EdgeKind.internal)
      storageOf.set(holderOf(heap.edges, ways[0]), holder);
  }
  const repeats = new Set<number>();
  for (const [i, edge] of incoming.entries()) {
    const storage = storageOf.get(starts[i]);
    if (storage !== undefined && heap.edges.kind(edge) === EdgeKind.element) repeats.add(storage);
  }
  return repeats;
}

/** The targets of the object's strong edges, those that retain the most first. */
function referencesOf({ heap, retention }: Analysis, object: number, limit: number): Table {
  const { first, targets } = heap.edges;
  const retainedBy = (edge: number): number => retention.bytes[targets[edge]];
  const edges = Uint32Array.from(
    { length: first[object + 1] - first[object] },
    (_, i) => first[object] + i,
  )
    .filter((edge) => !heap.edges.isWeak(edge))
    .sort((a, b) => retainedBy(b) - retainedBy(a));
  return {
    kind: "table",
    name: "Refers to",
    origins: [],
    columns: [RETAINED, REFERENCE, ...OBJECT],
    rows: Array.from(edges.subarray(0, limit), (edge) => ({
      reference: referenceOf(heap, edge),
      ...factsOf(heap, targets[edge]),
      retained: retainedBy(edge),
    })),
    ...(edges.length > limit && { omitted: edges.length - limit }),
  };
}

function referenceOf({ edges }: Heap, edge: number): string {
  const kind = edges.kind(edge);
  return kind === EdgeKind.element || kind === EdgeKind.key ? "[*]" : shorten(edges.name(edge));
}
