import { EMPTY, forkJoin, groupBy, map, mergeMap, type Observable, of, pipe, toArray } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import { type CaptureSource, type Origin, sectionName } from "../events/origin.js";
import { captureSourceOf, capturesWith, withCaptures } from "../events/reading.js";
import type { Report, Sections } from "../reports/report.js";
import { cached } from "../util/cached.js";
import type { Reducer, ReducerOptions } from "./reducer.js";

/** The key of everything that is not a separate section. */
const TOGETHER = "";

/**
 * Runs a reducer once for each separate section, pairing those of several inputs by name and
 * ordinal. All other events make one section without a name. Sections come in the order of their
 * file, with those that are empty there.
 *
 * @example
 * ```ts
 * events.pipe(bySection(() => flat()));
 * ```
 */
export function bySection<R extends Report, E extends ProfileEvent = ProfileEvent>(
  reducer: (from: CaptureSource | undefined) => Reducer<R, E>,
  options: ReducerOptions = {},
): Reducer<Sections<R>, E> {
  const keys = new WeakMap<Origin, string>();
  const keyOf = (origin: Origin): string => cached(keys, origin, sectionKey);

  return (source) => {
    const from = options.from ?? captureSourceOf(source);

    function reduceSection(key: string, events: Observable<E>): Observable<[string, R]> {
      const ofSection = from && {
        get captures() {
          return from.captures.filter(({ origin }) => keyOf(origin) === key);
        },
      };
      return (ofSection ? withCaptures(events, ofSection) : events).pipe(
        reducer(ofSection),
        map((report) => [key, key === TOGETHER ? report : { ...report, name: key.slice(1) }]),
      );
    }

    function complete(found: Map<string, R>): Observable<[string, R][]> {
      // A program picks a section by filtering the others out.
      const keepsAll = options.from ?? from?.keepsSections ?? found.size === 0;
      const stated = (from?.captures ?? [])
        .filter(({ origin, events }) => keepsAll || events === 0 || found.has(keyOf(origin)))
        .map(({ origin }) => keyOf(origin));
      const all = new Set([...stated, ...found.keys()]);
      if (all.size === 0) all.add(TOGETHER);
      return forkJoin(
        [...all].map((key) => {
          const report = found.get(key);
          return report ? of<[string, R]>([key, report]) : reduceSection(key, EMPTY);
        }),
      );
    }

    return source.pipe(
      groupBy((event) => keyOf(event.origin)),
      mergeMap((events) => reduceSection(events.key, events)),
      toArray(),
      mergeMap((found) => complete(new Map(found))),
      map((pairs) => {
        const sections = pairs.map(([, report]) => report);
        const origins = sections.flatMap((section) => section.origins);
        const captures = from && capturesWith(from, origins);
        return { kind: "sections", sections, origins, ...(captures && { captures }) };
      }),
    );
  };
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
