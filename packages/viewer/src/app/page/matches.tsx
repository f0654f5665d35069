import { formatValue } from "@profpipe/core";
import type { JSX } from "preact";
import type { Figures, Matches } from "../protocol.js";
import { amountOf, share } from "./figures.js";
import { type Asked, useAnswer } from "./hooks.js";
import { useScene } from "./scene.js";
import { stepSearch, useMatcher } from "./search-box.js";

/** Typing a letter is not worth a pass over the stacks. */
const TYPING_MS = 150;

export function useMatches(zoom: string, isWanted = true): Asked<Matches> {
  const { helper, question, search, survey } = useScene();
  const asked = { ...question, hasNegatives: survey.hasNegatives };
  return useAnswer(
    () => (search && isWanted ? helper.matches(asked, search, zoom) : undefined),
    [asked, search, zoom, isWanted],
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
        No match{survey.cut && " among the calls that this page has"}
      </p>
    );
  const { cut } = survey;
  const amount = ("total" in all ? [all.total] : [all.before, all.after])
    .map((each) => amountOf(each, unit, cut !== undefined))
    .join(" → ");
  const ofZoom =
    zoomed && `, ${share(weightOf(value.zoomed), weightOf(zoomed)) || "none"} of the zoom`;
  const place = paths.indexOf(at ?? "") + 1;
  return (
    <p class="matches">
      <span role="status">
        Matches: {cut?.hasBounds !== false && <b>{amount}</b>}
        {!cut && `, ${share(weightOf(all), whole)} of all${isDiff ? " after" : ""}${ofZoom ?? ""}`}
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
