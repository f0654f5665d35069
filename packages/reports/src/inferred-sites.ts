// The option that joins heap dumps with an allocation profile.
import type { EventNeeds, QueryOptions, ReportContext } from "@profpipe/core";
import { inferSites } from "@profpipe/reducer-heap";
import { map, type Observable, of } from "rxjs";

export interface SitesQuery {
  readonly allocations?: string | readonly string[];
}

export const ALLOCATIONS: QueryOptions = {
  allocations: {
    type: "file",
    description:
      "HashLink and Julia: infer from this profile where a heap's objects were allocated",
  },
};

/** What to ask the dumps' events with. */
export function withInferredSites(
  { allocations }: SitesQuery,
  context: ReportContext,
): Observable<EventNeeds> {
  if (allocations === undefined) return of({});
  const events = context.events({ sources: [allocations].flat(), unfiltered: true });
  return inferSites(events).pipe(map((before) => ({ before })));
}
