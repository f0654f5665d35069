import {
  type Heap,
  type HeapObject,
  type Origin,
  type ProfileEvent,
  type Stack,
  withFields,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { ownershipStacks } from "./stacks.js";

/**
 * Turns heaps into stacks: each object gets the chain of its dominators, so that a frame's total
 * is what its objects retain, and trees and flame graphs show who owns the memory. Like siblings
 * and chains share a frame, backing stores count in their holder's, the runtime's own objects go
 * under `(runtime)` and unreachable ones under `(unreachable)`. No weight is lost. Other kinds of
 * event pass unchanged.
 *
 * A frame is named after the reference and the class, as in `players: table`. Its file is the
 * holder's path or, for a closure, its source.
 *
 * @example
 * ```ts
 * await write(read("heap.json", luauHeap()).pipe(ownership()), pprof(), "heap.pb.gz");
 * ```
 */
export function ownership<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const stacksByHeap = new WeakMap<Heap, (object: HeapObject) => Stack>();
      const origins = new WeakMap<Origin, Origin>();
      const withStacks = (origin: Origin): Origin => ({ ...origin, hasStacks: true });
      return source.pipe(
        map((event) => {
          if (event.kind !== "heap-object" && !event.origin.heapSums) return event;
          const stack =
            event.kind === "heap-object"
              ? cached(stacksByHeap, event.heap, ownershipStacks)(event)
              : event.stack;
          return withFields(event, stack, cached(origins, event.origin, withStacks));
        }),
      );
    });
}
