import { EMPTY, forkJoin, groupBy, map, mergeMap, type Observable, of, pipe, toArray } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import { type CaptureSource, type Origin, sectionName } from "../events/origin.js";
import type { Report, Sections } from "../reports/report.js";
import { cached } from "../util/cached.js";
import type { Reducer, ReducerOptions } from "./reducer.js";

/** The key of everything that is not a separate section. */
const TOGETHER = "";

/**
 * Runs a reducer once for each separate section, pairing those of several inputs by name and
 * ordinal. All other events make one section without a name. With `from`, sections come in the
 * order of their file, empty ones included.
 *
 * @example
 * ```ts
 * events.pipe(bySection((from) => flat({ from }), { from: events }));
 * ```
 */
export function bySection<R extends Report, E extends ProfileEvent = ProfileEvent>(
  reducer: (from: CaptureSource | undefined) => Reducer<R, E>,
  { from }: ReducerOptions = {},
): Reducer<Sections<R>, E> {
  const keys = new WeakMap<Origin, string>();
  const keyOf = (origin: Origin): string => cached(keys, origin, sectionKey);

  function reduceSection(key: string, events: Observable<E>): Observable<[string, R]> {
    const ofSection = from && {
      get captures() {
        return from.captures.filter(({ origin }) => keyOf(origin) === key);
      },
    };
    return events.pipe(
      reducer(ofSection),
      map((report) => [key, key === TOGETHER ? report : { ...report, name: key.slice(1) }]),
    );
  }

  function complete(found: Map<string, R>): Observable<[string, R][]> {
    const stated = from?.captures.map(({ origin }) => keyOf(origin)) ?? [];
    const all = new Set([...stated, ...found.keys()]);
    if (all.size === 0) all.add(TOGETHER);
    return forkJoin(
      [...all].map((key) => {
        const report = found.get(key);
        return report ? of<[string, R]>([key, report]) : reduceSection(key, EMPTY);
      }),
    );
  }

  return (source) =>
    source.pipe(
      groupBy((event) => keyOf(event.origin)),
      mergeMap((events) => reduceSection(events.key, events)),
      toArray(),
      mergeMap((found) => complete(new Map(found))),
      map((pairs) => {
        const sections = pairs.map(([, report]) => report);
        const origins = sections.flatMap((section) => section.origins);
        return { kind: "sections", sections, origins, ...(from && { captures: from.captures }) };
      }),
    );
}

/** As {@link bySection}, but data with a single section gives the reducer's own report. */
export function perSection<R extends Report, E extends ProfileEvent = ProfileEvent>(
  reducer: (from: CaptureSource | undefined) => Reducer<R, E>,
  options: ReducerOptions = {},
): Reducer<R | Sections<R>, E> {
  return pipe(
    bySection(reducer, options),
    map((report) => (report.sections.length === 1 ? report.sections[0] : report)),
  );
}

function sectionKey(origin: Origin): string {
  return origin.separate ? `:${sectionName(origin)}` : TOGETHER;
}
