import {
  type EventNeeds,
  perSection,
  type Reading,
  type ReducerPlugin,
  type Report,
  type Spell,
  type Warning,
} from "@profpipe/core";
import { isOwnCode } from "@profpipe/operators";
import { annotatedSource, listing, type SourceTable } from "@profpipe/reducer-source";
import { map, mergeMap, pipe } from "rxjs";
import type { MapQuery } from "./filters/source-maps.js";
import { ALLOCATIONS, type SitesQuery, withInferredSites } from "./inferred-sites.js";
import { limitOf, text, namedSums, type View, viewOptions } from "./options.js";
import type { PerSection } from "./sections.js";

const [USUAL_FUNCTIONS, USUAL_SHARE] = [5, 0.01];

export const source: ReducerPlugin<
  View & MapQuery & SitesQuery & { readonly pattern?: string },
  PerSection<SourceTable>,
  "source"
> = {
  apiVersion: 1,
  name: "source",
  description: "the source of the costliest functions, line by line",
  details:
    "The source of the costliest functions, or of those that match, with self and total beside each " +
    "line and > at the costliest. Only files under the source root are shown.",
  examples: [
    ["source app.cpuprofile", "the lines that take the time"],
    ["source run.jlprofile simulate", "one function"],
    ["source track.dump --source-root ~/game", "the lines that allocate, from another folder"],
    ["source app.heapsnapshot --where class=Visitor", "where those objects were allocated"],
  ],
  arguments: "<file>",
  options: {
    pattern: text("[pattern]", "the functions to show", { positional: true }),
    ...ALLOCATIONS,
    ...viewOptions({ limit: `show this many functions (text: ${USUAL_FUNCTIONS})` }),
  },
  needs: namedSums,
  report(query, context) {
    const { pattern: match, metric, sourceRoot } = query;
    const { forPeople } = context;
    const onWarning = (warning: Warning): void =>
      context.onWarning(sourceRoot === undefined ? withHint(warning, context.spell) : warning);
    const limit = limitOf(query, context, USUAL_FUNCTIONS);
    const options = {
      match,
      metric,
      limit,
      minShare: forPeople && query.limit === undefined ? USUAL_SHARE : 0,
      sourceRoot,
      isOwn: isOwnCode,
      onWarning,
    };
    const show = map((table: SourceTable): Report => (forPeople ? listing(table) : table));
    // Only where its objects were allocated does a heap have lines.
    const events = (needs: EventNeeds): Reading =>
      context.events({ ...needs, overrides: { sites: true } });
    return withInferredSites(query, context).pipe(
      mergeMap((needs) =>
        events(needs).pipe(perSection(() => pipe(annotatedSource(options), show))),
      ),
    );
  },
};

function withHint(warning: Warning, spell: Spell): Warning {
  const hint =
    warning.code === "missing-source"
      ? ` Say where the sources are with ${spell("sourceRoot")}.`
      : "";
  return { ...warning, message: warning.message + hint };
}
