// A function's callers and callees, from the very stacks that the main view shows.
import {
  type Frame,
  type Func,
  perFrame,
  perPrefixId,
  type Place,
  prefixesOf,
  type Stacks,
} from "@profpipe/core";
import { callersIn, type CallersTable } from "@profpipe/reducer-callers";
import type { Diff } from "@profpipe/reducer-diff";
import type { Calls } from "../protocol.js";
import { matcherOf } from "../search.js";
import { funcOf, patternFor } from "./pattern.js";

function framesOf({ entries }: Stacks): readonly Frame[] {
  const table = entries.find(({ stack }) => stack)?.stack?.frame.table;
  return table ? prefixesOf(table).frames : [];
}

/** In a diff, the function as the run before has it, if that is otherwise. */
export function earlierOf(stacks: Stacks, place: Place): Func | undefined {
  const own = funcOf(place, framesOf(stacks));
  return (stacks as Partial<Diff>).moved?.find(({ after }) => after === own)?.before;
}

/**
 * A filter applies to both runs, so it also picks a namesake that has, in one of them, the very place
 * that the function has in the other.
 */
export function hasDouble(stacks: Stacks, place: Place): boolean {
  const { moved = [] } = stacks as Partial<Diff>;
  const frames = framesOf(stacks);
  const [own, earlier] = [funcOf(place, frames), earlierOf(stacks, place)];
  const isAt = (a: Func, b: Func | undefined): boolean =>
    a.name === b?.name && a.file === b.file && a.line === b.line && a.column === b.column;
  return (
    moved.some(({ before }) => isAt(before, own)) || frames.some(({ func }) => isAt(func, earlier))
  );
}

export function callsOf(
  stacks: Stacks,
  place: Place,
  stripPath: readonly string[],
): Omit<Calls, "isBound"> {
  const pattern = patternFor(place, framesOf(stacks), { stripPath });
  const matches = matcherOf({ text: pattern });
  const isMatch = perFrame(({ func }) => matches(func));
  const hasMatch = perPrefixId(0, (found, frame) => found || Number(isMatch(frame)));
  // No other stack counts, and most are spared.
  const entries = stacks.entries.filter(({ stack }) => hasMatch(stack) > 0);
  const column = stacks.metrics.findIndex(({ name }) => name === stacks.metric);
  const before = entries.map((entry) => ({ ...entry, values: entry.before ?? [] }));
  const sides = [...(stacks.diff ? [before] : []), entries].map((all): CallersTable => {
    const side = { ...stacks, entries: all.filter(({ values }) => values[column] !== 0) };
    return { ...callersIn(side, pattern), origins: [], captures: undefined };
  });
  const earlier = earlierOf(stacks, place);
  if (!earlier) return { sides };
  const { name, file, line, column: at } = earlier;
  return { sides, earlier: { name, file, line, ...(at > 0 && { column: at }) } };
}
