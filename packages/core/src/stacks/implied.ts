import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { type ProfileEvent, withFields } from "../events/event.js";
import { labelOf } from "../events/label-of.js";
import type { Origin } from "../events/origin.js";
import { cached } from "../util/cached.js";
import type { Frame, Stack } from "./stack.js";
import { createStackTable } from "./table.js";

/**
 * Gives data without stacks the stack that it implies, so that trees, flame graphs and frame
 * filters work on it: `category;type;class`, less what is missing or repeats the type. Events
 * whose origin has stacks pass unchanged.
 */
export function implyStacks<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const implied = createStackImplier();
      const origins = new WeakMap<Origin, Origin>();
      const withStacks = (origin: Origin): Origin => ({ ...origin, hasStacks: true });
      return source.pipe(
        map((event) =>
          event.origin.hasStacks
            ? event
            : withFields(event, implied(event), cached(origins, event.origin, withStacks)),
        ),
      );
    });
}

export function createStackImplier(): (event: ProfileEvent) => Stack {
  const table = createStackTable();
  const frames = new Map<string, Frame>();
  const frameNamed = (name: string): Frame => table.frame({ func: { name } });
  const push = (stack: Stack, name: string | number | undefined): Stack =>
    name === undefined ? stack : table.push(stack, cached(frames, String(name), frameNamed));

  return (event) => {
    const type = labelOf(event, "type");
    const finer = labelOf(event, "class");
    const stack = push(push(null, event.labels.category), type);
    return finer === type ? stack : push(stack, finer);
  };
}
