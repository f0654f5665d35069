// A cache gives a heap a memory of its analysis, which outlasts the process.
import type { Heap } from "./heap.js";

/** A part of an analysis, which is plain data. */
export interface Part<T extends object> {
  readonly name: string;
  /** The URL of the module that computes it. */
  readonly code: string;
  /** True if it depends on the names of objects too, which a source map changes. */
  readonly usesNames?: boolean;
  compute(): T;
}

export type Memory = <T extends object>(part: Part<T>) => T;

const MEMORY: unique symbol = Symbol.for("profpipe.memory");
type Remembering = Heap & { readonly [MEMORY]?: { readonly heap: Heap; readonly recall: Memory } };

/** @param heap - It must have nothing private but the contents of strings. */
export function withMemory(heap: Heap, recall: Memory): Heap {
  return Object.assign(heap, { [MEMORY]: { heap, recall } });
}

export function hasMemory(heap: Remembering): boolean {
  return heap[MEMORY]?.heap === heap;
}

/** A view of the heap shares its memory, unless it has another graph or other sizes. */
export function remembered<T extends object>(view: Remembering, part: Part<T>): T {
  const { heap, recall } = view[MEMORY] ?? {};
  const keys = ["edges", "roots", "bytes", "shapes", "shapeOf"] as const;
  const isSame = (key: keyof Heap): boolean => view[key] === heap?.[key];
  const applies = keys.every(isSame) && (!part.usesNames || isSame("name"));
  return recall && applies ? recall(part) : part.compute();
}
