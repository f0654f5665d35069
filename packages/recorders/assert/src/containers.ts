// What goes into a container's spare room takes no more bytes, and a dump does not have plain numbers.
import { EdgeKind, formatValue, type Heap } from "@profpipe/core";
import { analysisOf, type LeakRow } from "@profpipe/reducer-heap";

export interface Container {
  /** Its id in the dump. */
  readonly id: string;
  readonly path: string;
  readonly name: string;
  /** True for a Map or a Set. */
  readonly isTable: boolean;
}

/** The least that an entry takes: a pointer, or a Set's value, link and half a bucket. */
const [ELEMENT_BYTES, TABLE_ENTRY_BYTES] = [8, 20];

/** The arrays, objects, Maps and Sets whose storage is so large that it could take this many bytes. */
export function largeContainers(heap: Heap, leastBytes: number): Container[] {
  const { edges } = heap;
  const analysis = analysisOf(heap);
  const found: Container[] = [];
  for (let object = 0; object < heap.count; object++) {
    const { type, class: name } = heap.shapes[heap.shapeOf[object]];
    if (type !== "object" || name.startsWith("system / ")) continue;
    for (let edge = edges.first[object]; edge < edges.first[object + 1]; edge++) {
      if (heap.bytes[edges.targets[edge]] < leastBytes || edges.kind(edge) !== EdgeKind.internal)
        continue;
      const isTable = edges.name(edge) === "table";
      if ((isTable || edges.name(edge) === "elements") && analysis.isReachable(object))
        found.push({ id: heap.id(object), path: analysis.pathText(object), name, isTable });
    }
  }
  return found;
}

/** A row for each container whose new entries take so many bytes, unless they only moved there. */
export function filling(
  containers: readonly Container[],
  before: readonly number[],
  after: readonly number[],
  leastBytes: number,
): LeakRow[] {
  const net = after.reduce((sum, count, i) => sum + count - before[i], 0);
  return containers
    .map(({ id, path, name, isTable }, i) => {
      const [entries, each] = [after[i] - before[i], isTable ? TABLE_ENTRY_BYTES : ELEMENT_BYTES];
      return {
        ...{ id, path, name, through: path, count: 0, trend: "steady" as const },
        ...{ callbacks: [], examples: [], parts: [], alsoHeldBy: [] },
        bytes: Math.min(entries, net) * each,
        sizes: [before[i] * each, after[i] * each],
        gained: `${formatValue(entries, "count")} entries`,
      };
    })
    .filter(({ bytes }) => bytes >= leastBytes)
    .sort((a, b) => b.bytes - a.bytes);
}
