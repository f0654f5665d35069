import { EdgeKind, type Field, formatValue, type Heap, type Table } from "@profpipe/core";
import { ROOT } from "../graph/forest.js";
import type { Retention } from "../graph/retention.js";
import { factsOf } from "../objects.js";
import type { PathIndex } from "../paths/path-index.js";
import { shorten, stepText } from "../paths/step.js";

const FIRST_HOPS = 10;
const LAST_HOPS = 20;
const MOST_HOLDERS = 10;

const REFERENCE: Field = { key: "reference", title: "reference" };
const OBJECT: readonly Field[] = [
  { key: "name", title: "object" },
  { key: "id", title: "id" },
];

/** Every object on the way to one, from the root on. A long way loses its middle. */
export function stepByStep(
  heap: Heap,
  paths: PathIndex,
  retention: Retention,
  object: number,
): Table {
  const { parent } = paths.shortest;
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
export function otherHolders(
  heap: Heap,
  paths: PathIndex,
  retention: Retention,
  object: number,
): Table {
  const { edges } = heap;
  const { order, parent } = retention.dominators;
  const isDominated = new Uint8Array(heap.count);
  for (const each of order) {
    isDominated[each] = each === object ? 1 : parent[each] > ROOT ? isDominated[parent[each]] : 0;
  }

  const rows: object[] = [];
  let available = 0;
  for (const holder of paths.shortest.order) {
    if (isDominated[holder] || holder === paths.shortest.parent[object]) continue;
    for (let edge = edges.first[holder]; edge < edges.first[holder + 1]; edge++) {
      if (edges.targets[edge] !== object || edges.isWeak(edge)) continue;
      if (available++ < MOST_HOLDERS) {
        const kind = edges.kind(edge);
        const isNameless = kind === EdgeKind.element || kind === EdgeKind.key;
        const reference = isNameless ? "[*]" : shorten(edges.name(edge));
        rows.push({ ...factsOf(heap, holder), path: paths.text(paths.pathTo(holder)), reference });
      }
      break;
    }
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
