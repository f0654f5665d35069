import {
  framesOf,
  mapStacks,
  perStack,
  type ProfileEvent,
  ProfpipeError,
  type Stack,
  withFields,
} from "@profpipe/core";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { createCollapseFold, createDirectFold } from "./collapse.js";
import { createRepeatFinder, FRESH, type JuliaMode } from "./repeats.js";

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

function foldAsJulia<E extends ProfileEvent>(mode: JuliaMode): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const findRepeats = createRepeatFinder(mode);
      const fold = (stack: Stack, byAddress: boolean): Stack => {
        const frames = framesOf(stack);
        const positions: Stack[] = [];
        let position: Stack = null;
        for (const [i, first] of findRepeats(frames, byAddress).entries()) {
          position = first === FRESH ? frames[i].table.push(position, frames[i]) : positions[first];
          positions.push(position);
        }
        return position;
      };
      const byFrame = perStack((stack) => fold(stack, false));
      const byAddress = perStack((stack) => fold(stack, true));
      return source.pipe(
        map((event) => {
          const stack = (event.origin.foldByAddress ? byAddress : byFrame)(event.stack);
          return stack === event.stack ? event : withFields(event, stack);
        }),
      );
    });
}
