import type { Heap } from "../heap/heap.js";
import type { Stack } from "../stacks/stack.js";
import type { Labels } from "./labels.js";
import type { Origin } from "./origin.js";

/** What every event has. */
export interface EventBase {
  readonly origin: Origin;
  readonly stack: Stack;
  readonly labels: Labels;
}

/** Weight seen on a stack: one tick of a profiler, or many added up. */
export interface Sample extends EventBase {
  readonly kind: "sample";
  /** One for each of `origin.metrics`. */
  readonly values: readonly number[];
  /** Nanoseconds since the capture began, if the source says. */
  readonly timestamp: number | undefined;
}

/** Objects of one type that were allocated or freed. Most inputs have added many up already. */
export interface Allocation extends EventBase {
  readonly kind: "allocation";
  readonly action: "allocate" | "free";
  /** `undefined` when the source does not record types. */
  readonly type: string | undefined;
  readonly count: number;
  /** In all, not each. */
  readonly bytes: number;
  /** Set only when every object of the type has this size. */
  readonly bytesEach: number | undefined;
  readonly calls: number | undefined;
  /** Nanoseconds since the capture began, if the source says. */
  readonly timestamp?: number | undefined;
  /** Of a free, if the source says: how many allocations its thread has made since the object's. */
  readonly age?: number | undefined;
}

/** One object of a heap dump. Its id, edges and the rest are in `heap`, under `index`. */
export interface HeapObject extends EventBase {
  readonly kind: "heap-object";
  /** The runtime's kind of object: table, string, closure. */
  readonly type: string;
  /** The finer name, such as a constructor's; otherwise the type. */
  readonly class: string;
  /** 1, unless an operator has scaled the event, or it is for a whole shape. */
  readonly count: number;
  /** The shallow size. */
  readonly bytes: number;
  readonly heap: Heap;
  readonly index: number;
  /** The event sums all objects of this one's shape. Only a report that asks for `shapes` gets such. */
  readonly wholeShape?: true;
}

export type ProfileEvent = Sample | Allocation | HeapObject;

/**
 * A copy of `event` with another stack and, if given, origin and labels. It does what a spread
 * does, several times as fast, because every copy of one kind gets the same hidden class.
 */
export function withFields<E extends ProfileEvent>(
  event: E,
  stack: Stack,
  origin: Origin = event.origin,
  labels: Labels = event.labels,
): E {
  return copy(event, stack, origin, labels) as E;
}

function copy(event: ProfileEvent, stack: Stack, origin: Origin, labels: Labels): ProfileEvent {
  switch (event.kind) {
    case "sample": {
      const { kind, values, timestamp } = event;
      return { kind, origin, stack, labels, values, timestamp };
    }
    case "allocation": {
      const { kind, action, type, count, bytes, bytesEach, calls, timestamp, age } = event;
      return {
        kind,
        origin,
        stack,
        labels,
        action,
        type,
        count,
        bytes,
        bytesEach,
        calls,
        timestamp,
        age,
      };
    }
    case "heap-object": {
      if (event.wholeShape) return { ...event, origin, stack, labels };
      const { kind, type, count, bytes, heap, index } = event;
      return { kind, origin, stack, labels, type, class: event.class, count, bytes, heap, index };
    }
  }
}
