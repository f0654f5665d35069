// Older reports map when asked, so that their rows stay as programs know them. Newer ones map unless asked not to.
import type {
  EventNeeds,
  OperatorContext,
  OperatorPlugin,
  QueryOptions,
  Reading,
  ReportContext,
} from "@profpipe/core";
import { noticeSourceMaps, sourceMaps } from "@profpipe/source-maps";
import { identity } from "rxjs";
import { flag, insisting, text } from "./options.js";

export interface MapQuery {
  /** Only {@link mappedEvents} says `if-any`. */
  readonly sourceMaps?: boolean | "if-any";
  readonly sourceRoot?: string;
  readonly report?: string;
}

const SOURCE_MAPS = flag("show bundled JavaScript by its original names, files and lines");

/** The option of a report that maps by default. */
export const MAPPED: QueryOptions = { sourceMaps: { ...SOURCE_MAPS, value: true } };

/** The events for such a report. Most captures have nothing to map, which is then no slip. */
export function mappedEvents(
  query: object,
  { events }: ReportContext,
  needs: EventNeeds = {},
): Reading {
  const sourceMaps = (query as MapQuery).sourceMaps && "if-any";
  return events({ ...needs, overrides: { ...needs.overrides, sourceMaps } });
}

export const mapping: OperatorPlugin<MapQuery> = {
  apiVersion: 1,
  name: "source-maps",
  options: {
    sourceMaps: SOURCE_MAPS,
    sourceRoot: text(
      "<folder>",
      "where the sources, scripts and maps are (default: the current folder)",
    ),
  },
  stage: "events",
  always: true,
  operator({ sourceMaps: asked, sourceRoot, report }, context) {
    if (asked === false) return identity;
    if (asked === undefined) return noticeSourceMaps({ sourceRoot, onWarning: context.onWarning });
    // A baseline that is not mapped would be filtered otherwise than the run that is held to it.
    const needed = insisting({ ...context, strict: context.strict || report === "check" });
    const onWarning: OperatorContext["onWarning"] = (warning) => {
      if (warning.code === "no-match" && asked !== true) return;
      (warning.code === "unmapped" ? context : needed).onWarning(warning);
    };
    return sourceMaps({ sourceRoot, onWarning });
  },
};
