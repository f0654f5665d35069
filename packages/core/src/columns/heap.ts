// A heap as plain data. It has no contents of strings, and no keys that may be data.
import { createLabelTable } from "../events/labels.js";
import type { Heap, HeapEdges, HeapSites, Site } from "../heap/heap.js";
import { titleOf } from "../heap/title.js";
import { redactHeap, redactName } from "../privacy/redact-heap.js";
import { redactFrame } from "../privacy/redact.js";
import type { Func, StackTable } from "../stacks/stack.js";
import { cached } from "../util/cached.js";
import { createStackColumns, type StackColumns, stacksFrom } from "./stacks.js";
import { textAt, type TextColumn, textColumnOf } from "./texts.js";

/** For a cache, which must not give these columns to another version. */
export const COLUMNS_CODE: string = import.meta.url;

export interface ObjectColumns extends Pick<
  Heap,
  "bytes" | "shapeOf" | "shapes" | "roots" | "declaresFields"
> {
  readonly ids: Float64Array | TextColumn;
  /** By object: its index in `names`, of which the first stands for none. */
  readonly nameOf: Uint32Array;
  readonly names: readonly (Name | undefined)[];
  readonly functions: readonly Func[] | undefined;
  readonly sites: SiteColumns | undefined;
}

/** It may be that of one of the functions, behind a prefix. */
type Name = readonly [text: string, prefix?: string, func?: number];

interface SiteColumns extends Pick<HeapSites, "basis"> {
  readonly stacks: StackColumns;
  /** By object: its index in `lists`. */
  readonly listOf: Uint32Array;
  readonly lists: readonly (readonly (readonly [node: number, weight: number])[])[];
}

export function objectColumnsOf(heap: Heap): ObjectColumns {
  const { bytes, shapeOf, shapes, roots, declaresFields, count, sites } = redactHeap(heap);
  const functions = heap.functions?.list().map((func) => {
    const shown = redactFrame({ func }).func;
    return { ...func, ...shown, name: redactName(shown.name) };
  });
  return {
    ...{ bytes, shapeOf, shapes, roots, declaresFields, functions },
    ids: heap.numericIds ?? textColumnOf(Array.from({ length: count }, (_, i) => heap.id(i))),
    ...namesOf(heap),
    sites: sites && siteColumnsOf(sites, count),
  };
}

function namesOf(heap: Heap): Pick<ObjectColumns, "nameOf" | "names"> {
  // With these in place of its functions, a name shows which of them it is made from.
  const marks = heap.functions
    ?.list()
    .map((_, i) => ({ name: `\0${i}`, file: "", line: 0, column: 0 }));
  const marked = marks ? heap.functions?.replace(marks) : undefined;
  const nameOf = new Uint32Array(heap.count);
  const names: (Name | undefined)[] = [undefined];
  const numbers = new Map<string, number>();
  for (let object = 0; object < heap.count; object++) {
    const pattern = (marked ?? heap).name(object);
    if (pattern === undefined) continue;
    nameOf[object] = cached(numbers, pattern, () => {
      const text = heap.name(object);
      const [, prefix, func] = (pattern !== text && /^(.*)\0(\d+)$/s.exec(pattern)) || [];
      const name: Name = func ? [redactName(text ?? ""), prefix, +func] : [redactName(pattern)];
      return names.push(name) - 1;
    });
  }
  return { nameOf, names };
}

function siteColumnsOf(sites: HeapSites, count: number): SiteColumns {
  const [stacks, nodeOf] = createStackColumns();
  const numbers = new Map<readonly Site[], number>();
  const none: readonly Site[] = [];
  const listOf = new Uint32Array(count).map((_, object) => {
    const list = sites.of(object);
    return cached(numbers, list.length > 0 ? list : none, () => numbers.size);
  });
  const lists = [...numbers.keys()].map((list) =>
    list.map(({ stack, weight }) => [nodeOf(stack), weight] as const),
  );
  return { basis: sites.basis, stacks, listOf, lists };
}

/** @param table - Takes the stacks of its sites. */
export function heapFrom(
  columns: ObjectColumns,
  edgesOf: () => HeapEdges,
  table: StackTable,
): Heap {
  const { bytes, shapeOf, roots, declaresFields, ids, nameOf, names, functions } = columns;
  const internLabels = createLabelTable();
  let edges: HeapEdges | undefined;
  const heap: Heap = {
    ...{ count: bytes.length, bytes, shapeOf, roots, declaresFields },
    shapes: columns.shapes.map((shape) => ({ ...shape, labels: internLabels(shape.labels) })),
    get edges(): HeapEdges {
      return (edges ??= edgesOf());
    },
    id: (object) => ("joined" in ids ? textAt(ids, object) : String(ids[object])),
    numericIds: "joined" in ids ? undefined : ids,
    name: (object) => names[nameOf[object]]?.[0] || undefined,
    text: () => undefined,
    sites: columns.sites && sitesFrom(columns.sites, table),
    functions: functions && {
      list: () => functions,
      replace(others) {
        const texts = names.map(([text, prefix, func = -1]: Name = [""]) =>
          others[func] === functions[func] ? text : redactName(prefix + titleOf(others[func])),
        );
        const name = (object: number): string | undefined => texts[nameOf[object]] || undefined;
        return Object.assign(Object.create(heap) as Heap, { name, functions: undefined });
      },
    },
  };
  return heap;
}

function sitesFrom({ basis, stacks, listOf, lists }: SiteColumns, table: StackTable): HeapSites {
  const stackOf = stacksFrom(stacks, table);
  const sites = lists.map((list) =>
    list.map(([node, weight]) => ({ stack: stackOf[node], weight })),
  );
  return { basis, of: (object) => sites[listOf[object]] };
}
