import {
  createStackTable,
  labelOf,
  perFrame,
  perPrefixId,
  type ProfileEvent,
} from "@profpipe/core";
import { filter, type MonoTypeOperatorFunction } from "rxjs";
import type { FrameTest, Pattern } from "./pattern.js";
import { type OperatorOptions, withPattern } from "./warn.js";

/**
 * Keeps the events that have a matching frame anywhere on their stack. In data without stacks,
 * the pattern is tried on the type and the class.
 */
export function focus<E extends ProfileEvent>(
  pattern: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return withPattern("focus", pattern, options, (matches) => filter<E>(eventTest(matches)));
}

/** Drops the events that {@link focus} would keep. */
export function ignore<E extends ProfileEvent>(
  pattern: Pattern,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return withPattern("ignore", pattern, options, (matches) => {
    const hasMatch = eventTest(matches);
    return filter<E>((event) => !hasMatch(event));
  });
}

function eventTest(matches: FrameTest): (event: ProfileEvent) => boolean {
  const frameMatches = perFrame(matches);
  const stackMatches = perPrefixId(0, (found, frame) => found || Number(frameMatches(frame)));
  const nameMatches = nameTest(matches);
  return (event) =>
    event.origin.hasStacks
      ? stackMatches(event.stack) > 0
      : nameMatches(labelOf(event, "type")) || nameMatches(labelOf(event, "class"));
}

/** Tries a type's name as if it were a function's. */
function nameTest(matches: FrameTest): (name: string | number | undefined) => boolean {
  const table = createStackTable();
  const results = new Map<string | number | undefined, boolean>([[undefined, false]]);
  return (name) => {
    let result = results.get(name);
    if (result === undefined) {
      results.set(name, (result = matches(table.frame({ func: { name: String(name) } }))));
    }
    return result;
  };
}
