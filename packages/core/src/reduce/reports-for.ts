import { Observable, type OperatorFunction } from "rxjs";
import { ProfpipeError } from "../errors.js";
import type { ProfileEvent } from "../events/event.js";
import type { CaptureSource } from "../events/origin.js";
import type { Exporter } from "../plugins/exporter.js";
import type { Report, Table } from "../reports/report.js";
import { StackCollector } from "./collector.js";

/**
 * A report's function for making a table of it, for exporters that do not take its own kind. Under
 * a registered symbol, it survives a spread, stays out of JSON, and is known to every copy of core.
 */
export const AS_TABLE: unique symbol = Symbol.for("profpipe.asTable");

type Convertible = Report & { readonly [AS_TABLE]?: (report: Report) => Table };

/** Passes on reports that the exporter takes, and turns events into weighted stacks. */
export function reportsFor(
  exporter: Exporter,
  from: CaptureSource | undefined,
): OperatorFunction<ProfileEvent | Report, Report> {
  const takes = `the exporter "${exporter.name}" takes ${exporter.accepts.join(" or ")} reports`;
  const takesStacks = exporter.accepts.includes("stacks");
  const newCollector = (): StackCollector => new StackCollector({ ...exporter.collect, from });

  return (source) =>
    new Observable<Report>((subscriber) => {
      let collector: StackCollector | undefined;
      let count = 0;

      function pass(given: Convertible): void {
        const needsTable =
          !exporter.accepts.includes(given.kind) && exporter.accepts.includes("table");
        const report = (needsTable && given[AS_TABLE]?.(given)) || given;
        if (!exporter.accepts.includes(report.kind)) {
          throw new ProfpipeError("usage", `${takes}, not a ${report.kind} report`);
        }
        if (count++ > 0 && !exporter.repeatable) {
          throw new ProfpipeError("usage", `the exporter "${exporter.name}" takes one report only`);
        }
        subscriber.next(report);
      }

      function take(item: ProfileEvent | Report): void {
        if (!("origin" in item)) pass(item);
        else if (takesStacks) (collector ??= newCollector()).add(item);
        else {
          throw new ProfpipeError("usage", `${takes}, not events`, {
            hint: "Put a reducer, such as flat() or tree(), before it.",
          });
        }
      }

      function finish(): void {
        // No events still make a valid, empty profile.
        if (collector || (count === 0 && takesStacks)) pass((collector ?? newCollector()).report());
        subscriber.complete();
      }

      const guarded =
        <T>(action: (value: T) => void) =>
        (value: T): void => {
          try {
            action(value);
          } catch (error) {
            subscriber.error(error);
          }
        };
      return source.subscribe({
        next: guarded(take),
        error: (error: unknown) => subscriber.error(error),
        complete: guarded<void>(finish),
      });
    });
}
