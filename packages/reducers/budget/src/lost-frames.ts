// The weight that may be a function's own, although its profiler has put it on other stacks.
import {
  type Frame,
  type MeasuredStack,
  perPrefixId,
  perStack,
  type Runtime,
  runtimeOf,
  type Stack,
  type Stacks,
} from "@profpipe/core";
import { figureOfEntry } from "./figure.js";
import { columnOf } from "./fitness.js";
import { type BaselineRow, merged, totalOf } from "./rows.js";

export const CALLERS = "its callers' own weight";

const WITHIN_MATCH = -1;

/** @param matches - The entries that have a frame for which `isMatch` is true. */
export function withoutItsFrame(
  stacks: Stacks,
  matches: readonly MeasuredStack[],
  isMatch: (frame: Frame) => boolean,
): BaselineRow[] {
  const { losesLeaf, losesInlined } = runtimeIn(stacks);
  const isCall = losesLeaf ? callingLineTest(matches, isMatch) : undefined;
  const isCaller = losesInlined ? callerTest(matches) : undefined;
  return othersBy(stacks, matches, ({ stack, labels }) => {
    if (labels.state === "gc" && (stack?.depth ?? 0) <= 1) return "collections without a stack";
    return isCall?.(stack) ? "its calling lines" : isCaller?.(stack) && CALLERS;
  });
}

/** What ran after an `await`, and so without the frames of those that wait for it. */
export function resumedWeight(stacks: Stacks, matches: readonly MeasuredStack[]): number {
  const { isResumed } = runtimeIn(stacks);
  if (!isResumed) return 0;
  const test = perStack((stack) => stack !== null && isResumed(stack));
  return totalOf(othersBy(stacks, matches, ({ stack }) => test(stack) && "resumed"));
}

function runtimeIn({ origins }: Stacks): Runtime {
  return Object.assign({}, ...origins.map(runtimeOf)) as Runtime;
}

/** Adds up the entries that are no matches by the name that they get, if any. */
function othersBy(
  stacks: Stacks,
  matches: readonly MeasuredStack[],
  nameOf: (entry: MeasuredStack) => string | false | undefined,
): BaselineRow[] {
  const own = new Set(matches);
  const column = columnOf(stacks);
  return merged(
    stacks.entries.filter((entry) => !own.has(entry) && nameOf(entry)),
    (entry) => ({ name: String(nameOf(entry)) }),
    ({ variance, ...entry }) => figureOfEntry(entry, column, stacks),
  );
}

/** Tells the stacks that end in a line that is seen to call a matching frame. */
function callingLineTest(
  matches: readonly MeasuredStack[],
  isMatch: (frame: Frame) => boolean,
): (stack: Stack) => boolean {
  const callers = new Set<number>();
  // Each prefix has its innermost frame's id plus 1, until one matches.
  const visit = perPrefixId(0, (caller, frame) => {
    if (caller === WITHIN_MATCH) return caller;
    if (!isMatch(frame)) return frame.id + 1;
    callers.add(caller - 1);
    return WITHIN_MATCH;
  });
  for (const { stack } of matches) visit(stack);
  return (stack) => stack !== null && stack.frame.line > 0 && callers.has(stack.frame.id);
}

/** Tells the stacks that a match begins with. A caller may be inlined too, so all of them count. */
function callerTest(matches: readonly MeasuredStack[]): (stack: Stack) => boolean {
  const callers = new Set<Stack>();
  for (const { stack } of matches) {
    for (let at = stack?.parent; at && !callers.has(at); at = at.parent) callers.add(at);
  }
  return (stack) => callers.has(stack);
}
