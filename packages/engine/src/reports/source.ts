import { perSection, type ReducerPlugin, type Report, type Warning } from "@profpipe/core";
import { isOwnCode } from "@profpipe/operators";
import { annotatedSource, listing, type SourceTable } from "@profpipe/reducer-source";
import { map, pipe } from "rxjs";
import { limitOf, text, type View, viewOptions } from "../options.js";
import { MAPPED, mappedEvents, type MapQuery } from "../source-maps.js";

const [USUAL_FUNCTIONS, USUAL_SHARE] = [5, 0.01];

export const source: ReducerPlugin<View & MapQuery & { readonly pattern?: string }> = {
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
  ],
  arguments: "<file>",
  options: {
    pattern: text("[pattern]", "the functions to show", { positional: true }),
    ...viewOptions({ limit: `show this many functions (text: ${USUAL_FUNCTIONS})` }),
    ...MAPPED,
  },
  report(query, context) {
    const { pattern: match, metric, sourceRoot } = query;
    const { forPeople } = context;
    const onWarning = (warning: Warning): void =>
      context.onWarning(sourceRoot === undefined ? withHint(warning) : warning);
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
    const from = mappedEvents(query, context);
    return from.pipe(
      perSection((from) => pipe(annotatedSource({ ...options, from }), show), { from }),
    );
  },
};

function withHint(warning: Warning): Warning {
  const hint =
    warning.code === "missing-source" ? " Say where the sources are with --source-root." : "";
  return { ...warning, message: warning.message + hint };
}
