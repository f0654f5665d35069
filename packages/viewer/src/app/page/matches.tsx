import { formatValue } from "@profpipe/core";
import type { JSX } from "preact";
import type { Figures, Matches } from "../protocol.js";
import { share } from "./figures.js";
import { type Asked, useAnswer } from "./hooks.js";
import { useScene, withQuery } from "./scene.js";
import { stepSearch, useMatcher } from "./search-box.js";

/** Typing a letter is not worth a pass over the stacks. */
const TYPING_MS = 150;

export function useMatches(zoom: string): Asked<Matches> {
  const { helper, question, search, survey, tab, isDiff } = useScene();
  const isValid = useMatcher() !== undefined;
  const asTree =
    tab === "table"
      ? withQuery(question, isDiff ? { tree: true, unchanged: true } : { report: "tree" })
      : question;
  const asked = { ...asTree, hasNegatives: survey.hasNegatives };
  return useAnswer(
    () => (search && isValid ? helper.matches(asked, search, zoom) : undefined),
    [asked, search, zoom],
    TYPING_MS,
  );
}

const weightOf = (figures: Figures | undefined): number =>
  figures === undefined ? 0 : "total" in figures ? figures.total : figures.after;

interface Props {
  readonly asked: Asked<Matches>;
  /** The weight of all stacks, after in a diff. */
  readonly whole: number;
  readonly zoomed?: Figures;
  /** In a graph: the path of the chosen frame. */
  readonly at?: string;
}

/** The weight of the stacks that have a match, each counted once. */
export function MatchSummary({
  asked: { value, isBusy },
  whole,
  zoomed,
  at,
}: Props): JSX.Element | null {
  const { unit, isDiff, survey } = useScene();
  if (!useMatcher()) return null;
  if (!value || isBusy)
    return (
      <p class="matches muted" aria-busy>
        Searching…
      </p>
    );
  const { all, paths, hasMore } = value;
  if (paths.length === 0 && weightOf(all) === 0)
    return (
      <p class="matches" role="status">
        No match
      </p>
    );
  const amount =
    "total" in all
      ? formatValue(all.total, unit)
      : [all.before, all.after].map((each) => formatValue(each, unit)).join(" → ");
  const place = paths.indexOf(at ?? "") + 1;
  return (
    <p class="matches">
      <span role="status">
        Matches: {survey.isReduced && "at least "}
        <b>{amount}</b>, {share(weightOf(all), whole)} of all{isDiff && " after"}
        {zoomed && `, ${share(weightOf(value.zoomed), weightOf(zoomed)) || "none"} of the zoom`}
      </span>
      {at !== undefined && (
        <>
          <button
            aria-label="Previous match"
            title="Previous match (Shift+N)"
            onClick={() => stepSearch(-1)}
          >
            ‹
          </button>
          <span class="muted">
            {place > 0 && `${place} of `}
            {formatValue(paths.length, "count")}
            {hasMore && "+"}
          </span>
          <button aria-label="Next match" title="Next match (N)" onClick={() => stepSearch(1)}>
            ›
          </button>
        </>
      )}
    </p>
  );
}
