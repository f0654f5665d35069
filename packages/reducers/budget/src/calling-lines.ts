import {
  type Frame,
  perPrefixId,
  runtimeOf,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import { columnOf } from "./fitness.js";
import { type BaselineRow, merged } from "./rows.js";

const WITHIN_MATCH = -1;

/**
 * Where a profiler loses the running function, its time is on the line that calls it. This is the
 * self weight of the lines that are seen to call a matching frame.
 */
export function onCallingLines(
  stacks: Stacks,
  matches: readonly WeightedStack[],
  isMatch: (frame: Frame) => boolean,
): BaselineRow[] {
  if (!stacks.origins.some((origin) => runtimeOf(origin).losesLeaf)) return [];
  const callers = new Set<number>();
  // Each prefix has its innermost frame's id plus 1, until one matches.
  const visit = perPrefixId(0, (caller, frame) => {
    if (caller === WITHIN_MATCH) return caller;
    if (!isMatch(frame)) return frame.id + 1;
    callers.add(caller - 1);
    return WITHIN_MATCH;
  });
  for (const { stack } of matches) visit(stack);

  const own = new Set(matches);
  const column = columnOf(stacks);
  const isCall = (frame?: Frame): boolean => !!frame && frame.line > 0 && callers.has(frame.id);
  return merged(
    stacks.entries.filter((entry) => !own.has(entry) && isCall(entry.stack?.frame)),
    () => ({ name: "its calling lines" }),
    ({ values, runs }) => ({ self: values[column], runs }),
  );
}
