import {
  createRowIndex,
  mapStacks,
  perStack,
  type ProfileEvent,
  ProfpipeError,
  rewriteStacks,
  type Stack,
  withFields,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { type Calls, createCalls, type JuliaMode } from "./calls.js";
import { IndexedPath } from "./indexed-path.js";

type Fold = (stack: Stack) => Stack;

/**
 * How recursion is folded.
 *
 * - `direct` drops a function's calls to itself: `A B B C` becomes `A B C`.
 * - `collapse` cuts each cycle back to where it began: `A B C B D` becomes `A B D`.
 * - `flat` is Julia's. It compares frames, line included, or addresses where the origin says so,
 *   and a repeated frame returns to where it first went: `A B C A C` becomes `A B C`.
 * - `flatc` is `flat` for internal frames too. Only this mode can move self weight to another
 *   function, once those frames are hidden.
 */
export type RecursionMode = "direct" | "collapse" | "flat" | "flatc";

const MODES: readonly RecursionMode[] = ["direct", "collapse", "flat", "flatc"];

/**
 * Gives each event its stack with recursion folded, for any reducer or exporter. Hide internal
 * frames before `direct` and `collapse`, but after `flat` and `flatc`, as Julia does.
 *
 * @example
 * ```ts
 * events.pipe(hideInternal(), foldRecursion(), tree());
 * ```
 */
export function foldRecursion<E extends ProfileEvent>(
  mode: RecursionMode = "collapse",
): MonoTypeOperatorFunction<E> {
  checkMode(mode, MODES);
  if (mode === "flat" || mode === "flatc") return foldAsJulia(mode);
  const createFold = mode === "direct" ? createDirectFold : createCollapseFold;
  return (source) => defer(() => source.pipe(mapStacks(createFold())));
}

export function checkMode(mode: string, modes: readonly string[]): void {
  if (modes.includes(mode)) return;
  throw new ProfpipeError("usage", `"${mode}" is not a recursion mode that works here`, {
    hint: `Choose from: ${modes.join(", ")}.`,
  });
}

// In these two folds the innermost of the repeated frames survives. It has the line that made the
// next call or did the work, so no self weight moves, not even to another line.

function createDirectFold(): Fold {
  return rewriteStacks((kept, frame, prefixes) => {
    const repeats = kept !== EMPTY_STACK && prefixes.frameOf(kept).func === frame.func;
    return prefixes.push(repeats ? prefixes.parentOf(kept) : kept, frame);
  });
}

function createCollapseFold(): Fold {
  const path = new IndexedPath(createRowIndex("function"));
  return rewriteStacks((kept, frame, prefixes) => {
    const earlier = path.find(prefixes, kept, frame);
    return prefixes.push(earlier === EMPTY_STACK ? kept : prefixes.parentOf(earlier), frame);
  });
}

function createJuliaFold({ stackOf, callOf }: Calls): Fold {
  const path = new IndexedPath((frame) => callOf(frame).key);
  const fold: Fold = rewriteStacks((kept, frame, prefixes, id) => {
    const { frames, folds } = callOf(frame);
    const first = folds ? path.find(prefixes, prefixes.parentOf(id), frame) : EMPTY_STACK;
    if (first !== EMPTY_STACK) return prefixes.idOf(fold(prefixes.stackOf(first)));
    return frames.reduce((parent, each) => prefixes.push(parent, each), kept);
  });
  return perStack((stack) => fold(stackOf(stack)));
}

function foldAsJulia<E extends ProfileEvent>(mode: JuliaMode): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const byFrame = createJuliaFold(createCalls(mode, false));
      const byAddress = createJuliaFold(createCalls(mode, true));
      return source.pipe(
        map((event) => {
          const stack = (event.origin.foldByAddress ? byAddress : byFrame)(event.stack);
          return stack === event.stack ? event : withFields(event, stack);
        }),
      );
    });
}
