import type { OperatorContext, OperatorPlugin } from "@profpipe/core";
import { warningsAsErrors } from "@profpipe/core/internal";
import { sourceMaps } from "@profpipe/source-maps";
import { identity } from "rxjs";
import { flag, text } from "../options.js";

export interface MapQuery {
  readonly sourceMaps?: boolean;
  readonly sourceRoot?: string;
}

export const mapping: OperatorPlugin<MapQuery> = {
  apiVersion: 1,
  name: "source-maps",
  options: {
    sourceMaps: {
      ...flag("show bundled JavaScript by its original names, files and lines"),
      value: true,
    },
    sourceRoot: text(
      "<folder>",
      "where the sources, scripts and maps are (default: the current folder)",
      { private: true },
    ),
  },
  stage: "events",
  always: true,
  needs: () => ({ labels: [], sums: true, shapes: true }),
  operator({ sourceMaps: isOn, sourceRoot }, context) {
    if (!isOn) return identity;
    const { asked, verdict } = context;
    // A baseline that is not mapped would be filtered otherwise than the run that is held to it.
    const needed = warningsAsErrors({ ...context, strict: asked && verdict });
    const onWarning: OperatorContext["onWarning"] = (warning) => {
      // Most captures have nothing to map.
      if (warning.code === "no-match" && !asked) return;
      (warning.code === "unmapped" ? context : needed).onWarning(warning);
    };
    return sourceMaps({ sourceRoot, onWarning });
  },
};
