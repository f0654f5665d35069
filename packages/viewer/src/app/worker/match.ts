import {
  groupingOf,
  labelOf,
  type OperatorPlugin,
  perFrame,
  perPrefixId,
  placeOf,
} from "@profpipe/core";
import { filter } from "rxjs";
import { matcherOf } from "../search.js";

interface MatchQuery {
  readonly match: string;
  readonly namesOnly?: boolean;
  readonly by?: readonly string[];
}

/** Like `focus`, but after every other filter, so that it finds only what the page shows. */
export const match: OperatorPlugin<MatchQuery> = {
  apiVersion: 1,
  name: "match",
  stage: "values",
  options: {
    match: { type: "string", description: "" },
    namesOnly: { type: "flag", description: "" },
  },
  operator({ match: pattern, namesOnly = false, by }) {
    const matches = matcherOf({ pattern, namesOnly });
    const { frames = "function", labels } = groupingOf(by);
    const isMatch = perFrame((frame) => matches(placeOf(frame, frames)));
    const hasMatch = perPrefixId(0, (found, frame) => found || Number(isMatch(frame)));
    return filter(
      (event) =>
        hasMatch(event.stack) > 0 ||
        labels.some((key) => matches({ name: String(labelOf(event, key) ?? "") })),
    );
  },
};
