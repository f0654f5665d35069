import {
  type Heap,
  type Origin,
  type ProfileEvent,
  runtimeOf,
  sourceRoot,
  type StackTable,
} from "@profpipe/core";
import { defer, type MonoTypeOperatorFunction, tap } from "rxjs";
import { createMapFinder, IN_PACKAGE } from "./find-map.js";
import { byScript, createScriptIndex, type Scripts } from "./scripts-of.js";
import type { SourceMapOptions } from "./source-maps.js";

/**
 * Changes nothing, but warns once, with the code `unmapped`, if a script of the user's has a source
 * map. It is for reports that were not asked to map.
 */
export function noticeSourceMaps<E extends ProfileEvent>(
  options: SourceMapOptions = {},
): MonoTypeOperatorFunction<E> {
  return (events) =>
    defer(() => {
      // Nobody asked, so no folder is searched unless it was named.
      const find = createMapFinder(
        sourceRoot(options.sourceRoot),
        options.sourceRoot === undefined,
      );
      const scriptsOf = createScriptIndex();
      let latest: { holder: StackTable | Heap; origin: Origin } | undefined;
      let hasWarned = false;

      function look(): void {
        if (!latest || hasWarned) return;
        const { holder, origin } = latest;
        const scripts: Scripts =
          "shapes" in holder ? byScript(holder.functions?.list() ?? []) : scriptsOf(holder);
        for (const [file, funcs] of scripts) {
          if (IN_PACKAGE.test(file) || runtimeOf(origin).isMapped?.(file)) continue;
          if (typeof find(file, funcs, runtimeOf(origin)) !== "object") continue;
          const message = `${file} has a source map. For original names and lines, use --source-maps.`;
          hasWarned = true;
          return options.onWarning?.({ code: "unmapped", message, source: origin.source });
        }
      }
      // A capture has all its frames only at its end.
      function next(event: E): void {
        const holder = event.kind === "heap-object" ? event.heap : event.stack?.frame.table;
        if (holder === undefined || holder === latest?.holder) return;
        look();
        latest = { holder, origin: event.origin };
      }
      return events.pipe(tap({ next, complete: look }));
    });
}
