import { createHeapBuilder, EdgeKind, type Heap, metrics, type OriginInit } from "@profpipe/core";
import { emit } from "@profpipe/testing";

/** The events of these heaps, one after the other. */
export function eventsOf(heaps: Heap | Heap[], origin: Partial<OriginInit> = {}) {
  return emit(async (out) => {
    for (const heap of [heaps].flat()) {
      const init = { metrics: [metrics.bytes, metrics.count], hasStacks: false, ...origin };
      await out.begin(init).heap(heap);
    }
  });
}

/** The runtime's machinery, in a sketch. */
export class Code {
  constructor(fields: object = {}) {
    Object.assign(this, fields);
  }
}

const ids = new WeakMap<object, string>();
let nextId = 1;

/**
 * A heap in the shape of JavaScript values. Each key of `roots` is a root. An object takes 100
 * bytes unless it has a `size`, and a string its length; a `WeakRef` is a weak edge; a `title` is
 * an object's own name. An object has the same id in every sketch.
 */
export function sketch(roots: Record<string, object>, garbage: object[] = []): Heap {
  const builder = createHeapBuilder();
  const values: (object | string)[] = [];
  const indices = new Map<object | string, number>();
  function indexOf(value: object | string) {
    if (!indices.has(value)) {
      const type = typeof value === "string" ? "string" : "object";
      const { name } = value.constructor;
      const shape = builder.shape({ type, class: name, internal: value instanceof Code });
      const size = typeof value === "string" ? value.length : Reflect.get(value, "size");
      indices.set(value, builder.object(shape, size ?? 100));
      values.push(value);
      if (typeof value !== "string" && !ids.has(value)) ids.set(value, String(nextId++));
    }
    return indices.get(value)!;
  }

  for (const [name, value] of Object.entries(roots)) builder.root(indexOf(value), name);
  garbage.forEach(indexOf);
  for (const holder of values) {
    if (typeof holder === "string") continue;
    for (const [name, held] of Object.entries(holder)) {
      const value = held instanceof WeakRef ? held.deref() : held;
      if (name === "title" || !value || typeof value === "number") continue;
      const kind = Array.isArray(holder) ? EdgeKind.element : EdgeKind.field;
      builder.edge(indexOf(holder), indexOf(value), kind, name, held instanceof WeakRef);
    }
  }
  return builder.build({
    id: (index) => ids.get(values[index] as object) ?? `s${index}`,
    name: (index) => (values[index] as { title?: string }).title,
    text: (index) => (typeof values[index] === "string" ? values[index] : undefined),
  });
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** `{ next: { next: ... } }`. */
export function chain(length: number, extra: () => object = () => ({})) {
  let head: object | undefined;
  for (let link = 0; link < length; link++) head = { next: head, ...extra() };
  return head!;
}

/** Distinct words without digits, which only their number gives away as keys. */
export function word(index: number) {
  return `k${[...String(index)].map((digit) => "abcdefghij"[Number(digit)]).join("")}`;
}
