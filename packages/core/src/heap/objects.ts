import type { HeapObject } from "../events/event.js";
import type { Origin } from "../events/origin.js";
import type { Heap } from "./heap.js";

/** How many objects go out before timers, signals and cancellation get a turn. */
const BATCH = 1 << 18;

/** Emits an event for each object of a heap, until the sink closes. */
export async function emitObjects(
  heap: Heap,
  origin: Origin,
  sink: { readonly closed?: boolean; next(event: HeapObject): void },
): Promise<void> {
  for (let start = 0; start < heap.count && !sink.closed; start += BATCH) {
    if (start > 0) await new Promise((resolve) => setTimeout(resolve));
    emitBatch(start, Math.min(start + BATCH, heap.count));
  }

  // The fields are in the order of `withFields`, so that copies share their class.
  function emitBatch(start: number, end: number): void {
    const { shapes, shapeOf, bytes } = heap;
    for (let index = start; index < end; index++) {
      const shape = shapes[shapeOf[index]];
      sink.next({
        kind: "heap-object",
        origin,
        stack: null,
        labels: shape.labels,
        type: shape.type,
        class: shape.class,
        count: 1,
        bytes: bytes[index],
        heap,
        index,
      });
    }
  }
}

/** An event for each shape that has objects, in the order of their first ones. */
export function shapeEvents(heap: Heap, origin: Origin): HeapObject[] {
  const { shapes, shapeOf, bytes } = heap;
  const counts = new Float64Array(shapes.length);
  const sums = new Float64Array(shapes.length);
  const firsts: number[] = [];
  for (let index = 0; index < heap.count; index++) {
    if (counts[shapeOf[index]]++ === 0) firsts.push(index);
    sums[shapeOf[index]] += bytes[index];
  }
  return firsts.map((index) => {
    const shape = shapeOf[index];
    const { labels, type, class: finer } = shapes[shape];
    const sizes = { count: counts[shape], bytes: sums[shape] };
    const common = { kind: "heap-object", origin, stack: null, labels } as const;
    return { ...common, type, class: finer, ...sizes, heap, index, wholeShape: true };
  });
}
