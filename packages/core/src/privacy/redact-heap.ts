import { EdgeKind, type Heap, type HeapEdges } from "../heap/heap.js";
import { hasMemory } from "../heap/memory.js";
import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";
import { HIDDEN_KEY, isFieldName } from "./field-name.js";
import { redactLabels } from "./redact.js";
import { redactUrls } from "./urls.js";

/** No importer's name has this key. */
const HIDDEN = 1 - 2 ** 31;

const MAIL_ADDRESS = /[\w.+-]{1,64}@[a-z][\w-]*(?:\.[a-z][\w-]*)+/gi;

/** A heap's analysis is kept under its identity, so one that is emitted again gets the same view. */
const views = new WeakMap<Heap, Heap>();

/** A view of a heap in which a key that may be data is an element: `users[*]`, not `users["a@b.org"]`. */
export function redactHeap(heap: Heap): Heap {
  return hasMemory(heap) ? heap : cached(views, heap, viewOf);
}

function viewOf(heap: Heap): Heap {
  const { count, bytes, shapeOf, roots, declaresFields, numericIds, sites } = heap;
  const shapes = heap.shapes.map((shape) => ({
    ...shape,
    type: redactUrls(shape.type),
    class: redactName(shape.class),
    labels: redactLabels(shape.labels),
  }));
  const { functions } = heap;
  let edges: HeapEdges | undefined;
  return {
    ...{ count, bytes, shapeOf, shapes, roots, declaresFields, numericIds, sites },
    get edges(): HeapEdges {
      return (edges ??= declaresFields ? heap.edges : withoutKeys(heap.edges));
    },
    id: (index) => heap.id(index),
    name(index) {
      const name = heap.name(index);
      return name && redactName(name);
    },
    text: (index) => heap.text(index),
    functions: functions && {
      list: () => functions.list(),
      replace: (others) => redactHeap(functions.replace(others)),
    },
  };
}

/** A key can name the function that is written under it, and `Symbol.toStringTag` an object's class. */
export function redactName(name: string): string {
  const redacted = redactUrls(name);
  return redacted.includes("@") ? redacted.replace(MAIL_ADDRESS, HIDDEN_KEY) : redacted;
}

function withoutKeys(edges: HeapEdges): HeapEdges {
  // Each distinct name is judged once, and a map may have millions.
  const names = new PairIndex();
  const isData = new Column(Uint8Array);
  function isKey(edge: number): boolean {
    if (edges.kind(edge) !== EdgeKind.field) return false;
    const name = names.intern(edges.nameKey(edge), 0);
    if (name === isData.length) isData.push(Number(!isFieldName(edges.name(edge))));
    return isData.data[name] === 1;
  }
  return {
    count: edges.count,
    first: edges.first,
    targets: edges.targets,
    kind: (edge) => (isKey(edge) ? EdgeKind.element : edges.kind(edge)),
    isWeak: (edge) => edges.isWeak(edge),
    name: (edge) => (isKey(edge) ? HIDDEN_KEY : edges.name(edge)),
    nameKey: (edge) => (isKey(edge) ? HIDDEN : edges.nameKey(edge)),
  };
}
