import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { type Box, type Direction, type Graph, KEY_LENGTH, RANGE } from "../protocol.js";
import type { Action } from "./actions.js";
import { adjust, currentView, go, type View } from "./address.js";
import { Answered } from "./answered.js";
import { Chart } from "./chart.js";
import { FunctionDetails } from "./function-details.js";
import { linesOf } from "./figures.js";
import { useAnswer } from "./hooks.js";
import { MatchSummary, useMatches } from "./matches.js";
import { pickOf } from "./pick.js";
import { useScene } from "./scene.js";
import { nextMatch, useSearchSteps } from "./search-box.js";

export const ARROWS: Readonly<Record<string, Direction | undefined>> = {
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
};
/** How many callers stay in sight above a zoomed frame, or above the place where the calls divide. */
const [CALLERS_IN_SIGHT, TRUNK_IN_SIGHT] = [3, 8];

function pathTo({ boxes, start }: Graph, box: Box): string {
  let path = "";
  for (let at = box; at.parent >= 0; at = boxes[at.parent]) path = at.key + path;
  return start + path;
}

function boxOn({ boxes, start }: Graph, path: string): Box | undefined {
  let index = path.startsWith(start) ? 0 : -1;
  for (let at = start.length; at < path.length && index >= 0; at += KEY_LENGTH) {
    const key = path.slice(at, path[at] === RANGE ? undefined : at + KEY_LENGTH);
    index = boxes.findIndex((box) => box.parent === index && box.key === key);
    if (path[at] === RANGE) break;
  }
  return boxes[index];
}

/** A runtime's start-up frames can fill the first screen. */
function firstRowOf({ boxes, zoomed }: Graph): number {
  if (zoomed > 0) return zoomed - CALLERS_IN_SIGHT;
  const trunk = boxes.findLast(({ width }) => width > 0.95)?.row ?? 0;
  return trunk < 2 * TRUNK_IN_SIGHT ? 0 : trunk - TRUNK_IN_SIGHT;
}

const choice = (at: string, { figures, merged }: Box): View => ({
  at,
  pick: merged || at === "" ? undefined : pickOf(figures),
});

export function FlameView(): JSX.Element {
  const { engine, view, survey, tab, unit, isDiff, ...scene } = useScene();
  // Each graph keeps its own.
  const key = tab === "inverted" ? "invertedZoom" : "zoom";
  const { [key]: zoom = "", at } = view;
  const question = { ...scene.question, hasNegatives: survey.hasNegatives };
  const asked = useAnswer(() => engine.graph(question, zoom), [question, zoom]);
  const graph = asked.value;
  const drawn = useMemo(
    () => (graph && at !== undefined ? boxOn(graph, at) : undefined),
    [graph, at],
  );
  const isElsewhere = graph !== undefined && at !== undefined && !drawn;
  const located = useAnswer(
    () => (isElsewhere ? engine.locate(question, zoom, at) : undefined),
    [question, zoom, isElsewhere && at],
  );
  // A path may lead to another frame than it did, if the filters have changed.
  const found =
    isElsewhere && !located.isBusy && located.value?.key === at.slice(-KEY_LENGTH)
      ? located.value
      : undefined;
  const chosen = drawn ?? found;

  const zoomed = graph?.boxes[graph.zoomed];
  const zoomPath = graph && zoomed ? pathTo(graph, zoomed) : "";
  const matches = useMatches(zoomPath);
  const { total = 0, after = total } = (graph?.report ?? {}) as { total?: number; after?: number };
  const figuresOf = (box: Box): string[][] =>
    linesOf(box.figures, {
      unit,
      total,
      hasSelf: tab === "flame",
      isBound: graph?.isBound,
      isCut: !!survey.cut,
    });
  const zoomTo = (path: string): void =>
    void (
      path !== (currentView()[key] ?? "") && go({ [key]: path || undefined, scroll: undefined })
    );

  // Each key goes on from where the one before it led, however fast they come.
  const moves = useRef(Promise.resolve());
  const inTurn = (move: (view: View) => unknown): void =>
    void (moves.current = moves.current
      .then(() => move(currentView()))
      .then(
        () => {},
        () => {},
      ));
  async function visit(
    { [key]: before = "" }: View,
    path: string,
    direction?: Direction,
  ): Promise<void> {
    const { at, zoom, box } = await engine.go(question, before, path, direction);
    if (zoom === before) adjust(choice(at, box));
    else go({ ...choice(at, box), [key]: zoom || undefined, scroll: undefined });
  }
  useSearchSteps((by) =>
    inTurn(async (now) => {
      const paths =
        (scene.search &&
          (await scene.helper.matches(question, scene.search, zoomPath, "step"))?.paths) ??
        [];
      const path = nextMatch(paths, paths.indexOf(now.at ?? ""), by);
      if (path !== undefined) await visit(now, path);
    }),
  );
  function onKey(pressed: string): boolean {
    const direction = ARROWS[pressed];
    if (direction)
      inTurn((now) =>
        now.at === undefined ? visit(now, zoomPath) : visit(now, now.at, direction),
      );
    else if (pressed === "Enter") inTurn((now) => zoomTo(now.at ?? zoomPath));
    else if (pressed === "Backspace")
      zoomTo(zoom.includes(RANGE) ? zoomPath : zoomPath.slice(0, -KEY_LENGTH));
    else if (pressed === "Escape" && zoom) zoomTo("");
    else if (pressed === "Escape") adjust({ at: undefined, pick: undefined });
    else return false;
    return true;
  }

  const tools = (
    <>
      <MatchSummary
        asked={matches}
        whole={after}
        zoomed={zoomPath ? zoomed?.figures : undefined}
        at={at ?? ""}
      />
      {zoom && <button onClick={() => zoomTo("")}>Reset zoom</button>}
    </>
  );
  const zoomAction = (box: Box): Action[] => [
    ["Zoom to it", () => graph && zoomTo(pathTo(graph, box))],
  ];
  return (
    <>
      <Answered asked={asked} tools={tools}>
        {graph && graph.boxes.length === 1 && after === 0 && (
          <p class="hint">Nothing was recorded, or the filters leave nothing.</p>
        )}
        {graph && (
          <Chart
            label="Flame graph. Arrow keys move, Enter zooms in, Backspace out, and M opens the menu."
            boxes={graph.boxes}
            top={graph.zoomed}
            firstRow={firstRowOf(graph)}
            chosen={chosen}
            linesOf={figuresOf}
            actionsOf={zoomAction}
            onChoose={(box) =>
              adjust(box ? choice(pathTo(graph, box), box) : { at: undefined, pick: undefined })
            }
            onZoom={(box) => zoomTo(pathTo(graph, box))}
            onKey={onKey}
          />
        )}
        <p class="legend">
          {isDiff && (
            <>
              <i class="grew" /> grew <i class="shrank" /> shrank <i class="same" /> same, or only
              noise. Colour is the change in a frame's total
              {tab === "flame" && ", callees included"}; width is the mean of both runs.{" "}
            </>
          )}
          {!isDiff &&
            (tab === "inverted"
              ? "Innermost frames are at the top, with their callers below. "
              : "")}
          {!isDiff && survey.hasNegatives && "Blue is negative, and width ignores the sign. "}
          Click or tap chooses, double-click zooms, right-click filters. Keys: arrows, Enter,
          Backspace, Esc, M.
        </p>
      </Answered>
      <FunctionDetails
        frame={
          chosen && {
            place: chosen.figures,
            lines: figuresOf(chosen),
            actions: [["Zoom to it", () => zoomTo(at ?? "")]],
          }
        }
      />
    </>
  );
}
