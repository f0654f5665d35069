import {
  createHeapBuilder,
  type Heap,
  type HeapObject,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type ReducerOptions,
  type ReportBase,
} from "@profpipe/core";
import { ObjectValues } from "./object-values.js";

/** The objects of one heap that reached a reducer. The graph stays whole, whatever was filtered. */
export class Selection {
  origin: Origin | undefined;
  heap: Heap = createHeapBuilder().build();
  #marks = marksFor(this.heap);

  /** By object: 1 if its event came. */
  get marks(): Uint8Array {
    return this.#marks.all;
  }

  /** Marks the event's object. Any other kind of event, or a second heap, is an error. */
  add(event: ProfileEvent): asserts event is HeapObject {
    if (event.kind !== "heap-object") throw notAHeap(event.origin);
    if (event.heap !== this.heap) this.#begin(event);
    this.#marks.set(event, 1);
  }

  remove(event: HeapObject): void {
    this.#marks.set(event, 0);
  }

  #begin({ heap, origin }: HeapObject): void {
    if (this.origin) {
      const names = `${this.origin.source} and ${origin.source}`;
      throw new ProfpipeError("incompatible", `${names} are two heaps, which cannot be mixed`, {
        hint: "Look at one at a time, or compare them with leaks.",
      });
    }
    this.origin = origin;
    this.heap = heap;
    this.#marks = marksFor(heap);
  }
}

function marksFor(heap: Heap): ObjectValues<Uint8Array> {
  return new ObjectValues(heap, (length) => new Uint8Array(length));
}

/** What a report says of where it came from. */
export function provenance(
  origins: readonly (Origin | undefined)[],
  { from }: ReducerOptions,
): Pick<ReportBase, "origins" | "captures"> {
  return {
    origins: origins.filter((origin) => origin !== undefined),
    ...(from && { captures: from.captures }),
  };
}

function notAHeap({ source, format, defaultMetric, heapSums }: Origin): ProfpipeError {
  if (heapSums) {
    return new ProfpipeError("usage", "a stored heap has its sums by owner, but not its objects", {
      source,
      hint: "Try tree, and diff or trend for what grew. This command needs the dump itself.",
    });
  }
  const what = defaultMetric === "live_bytes" ? "a report of live memory" : "a profile";
  return new ProfpipeError("usage", `this is ${what} (${format}), not a heap dump`, {
    source,
    hint: "Only a heap dump says what refers to what. Try top or tree, and diff for what grew.",
  });
}
