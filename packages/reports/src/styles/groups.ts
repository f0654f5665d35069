import { labelOf, NONE, type Reducer, type Report, type Sections } from "@profpipe/core";
import { captureSourceOf, withCaptures } from "@profpipe/core/internal";
import { defer, groupBy, map, mergeMap, tap, toArray } from "rxjs";

interface Group {
  readonly value: string | number;
  /** The position of its latest event. */
  readonly last: number;
  readonly report: Report;
}

/** Runs a reducer for each value of each label, as nested sections named like `Thread 1`. */
export function grouped(labels: readonly string[], reducer: Reducer<Report>): Reducer<Report> {
  if (labels.length === 0) return reducer;
  const [label, ...inner] = labels;
  return (source) =>
    defer(() => {
      const from = captureSourceOf(source);
      let position = 0;
      return source.pipe(
        groupBy((event) => labelOf(event, label) ?? NONE),
        mergeMap((events) => {
          let last = 0;
          return (from ? withCaptures(events, from) : events).pipe(
            tap(() => (last = position++)),
            grouped(inner, reducer),
            map((report): Group => ({ value: events.key, last, report })),
          );
        }),
        toArray(),
        map((groups) => sectionsOf(label, groups)),
      );
    });
}

function sectionsOf(label: string, groups: readonly Group[]): Sections {
  const title = label[0].toUpperCase() + label.slice(1);
  // As in Julia, where tasks go by their last appearance and threads by number.
  const sorted = groups.toSorted((a, b) =>
    label === "task" ? b.last - a.last : compareValues(a.value, b.value),
  );
  const sections = sorted.map(({ value, report }) => ({ ...report, name: `${title} ${value}` }));
  return { kind: "sections", sections, origins: sections.flatMap(({ origins }) => origins) };
}

function compareValues(a: string | number, b: string | number): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return String(a) < String(b) ? -1 : 1;
}
