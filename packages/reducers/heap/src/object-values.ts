import type { Heap, HeapObject } from "@profpipe/core";

/** A number for each object of a heap, set by the events of single objects or of whole shapes. */
export class ObjectValues<T extends Uint8Array | Int32Array> {
  readonly #heap: Heap;
  readonly #create: (length: number) => T;
  readonly #byObject: T;
  #byShape: T | undefined;

  /** @param create - Gives an array with the value of objects that get no event. */
  constructor(heap: Heap, create: (length: number) => T) {
    this.#heap = heap;
    this.#create = create;
    this.#byObject = create(heap.count);
  }

  set({ index, wholeShape }: HeapObject, value: number): void {
    if (!wholeShape) this.#byObject[index] = value;
    else {
      const { shapes, shapeOf } = this.#heap;
      (this.#byShape ??= this.#create(shapes.length))[shapeOf[index]] = value;
    }
  }

  /** By object, once all events have come. */
  get all(): T {
    const byObject: T = this.#byObject;
    const byShape = this.#byShape;
    if (!byShape) return byObject;
    const { shapeOf } = this.#heap;
    for (let object = 0; object < byObject.length; object++)
      byObject[object] = byShape[shapeOf[object]];
    this.#byShape = undefined;
    return byObject;
  }
}
