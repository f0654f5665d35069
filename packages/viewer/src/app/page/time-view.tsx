import { formatValue } from "@profpipe/core";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Answer, Box } from "../protocol.js";
import type { TimeOrder } from "../worker/time-order.js";
import type { Action } from "./actions.js";
import { adjust, go, type View } from "./address.js";
import { Answered } from "./answered.js";
import { Chart } from "./chart.js";
import { linesOf } from "./figures.js";
import { ARROWS } from "./flame-view.js";
import { FunctionDetails } from "./function-details.js";
import { useAnswer } from "./hooks.js";
import { pickOf } from "./pick.js";
import { useScene } from "./scene.js";
import { nextMatch, useMatcher, useSearchSteps } from "./search-box.js";
import { nanosecondsOf, offsetText, rangeOf } from "./time-range.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const WHOLE: View = { from: undefined, until: undefined };
const NO_BOXES: readonly Box[] = [];

export function TimeView(): JSX.Element {
  const { engine, question, view, unit, survey } = useScene();
  const asked = useAnswer(() => engine.table(question) as Promise<Answer<TimeOrder>>, question);
  const { rows: boxes = NO_BOXES, start = 0, end = 0, total = 0 } = asked.value?.report ?? {};
  const timeAt = (x: number): number => start + x * (end - start);
  const boxAt = (row: number, x: number): Box | undefined =>
    boxes.find((box) => box.row === row && x >= box.x && x < box.x + box.width);
  const middleOf = ({ x, width }: Box): number => x + width / 2;
  // A call is known by its row and a moment in it, which a zoom does not change.
  const chosen = useMemo(() => {
    const [row, time] = view.at?.split("@").map(Number) ?? [];
    return boxAt(row, (time - start) / (end - start));
  }, [boxes, view.at]);

  const choose = (box: Box | undefined): void =>
    adjust({
      at: box && `${box.row}@${Math.round(timeAt(middleOf(box)))}`,
      pick: box && !box.merged ? pickOf(box.figures) : undefined,
    });
  const zoomTo = ({ x, width }: Box): void => go(rangeOf(timeAt(x), timeAt(x + width)));
  /** To twice the stretch, around the same middle as far as the capture goes. */
  function zoomOut(): void {
    const last = survey.times?.end ?? end;
    const [from, until] = [nanosecondsOf(view.from) ?? 0, nanosecondsOf(view.until) ?? last];
    const length = 2 * (until - from);
    const first = Math.max(0, Math.min(from - length / 4, last - length));
    go(length > 0 && length < last ? rangeOf(first, first + length) : WHOLE);
  }
  const actionsOf = (box: Box): Action[] => [["Zoom to it", () => zoomTo(box)]];
  const figuresOf = (box: Box): string[][] => [
    ...linesOf(box.figures, { unit, total }),
    ["Begins at", offsetText(timeAt(box.x), box.width * (end - start)), ""],
    ["Lasts", formatValue(box.width * (end - start), "nanoseconds"), ""],
  ];

  const matches = useMatcher();
  const found = useMemo(
    () => boxes.filter((box) => !box.merged && matches?.(box.figures)).sort((a, b) => a.x - b.x),
    [boxes, matches],
  );
  useSearchSteps((by) => {
    const box = nextMatch(found, chosen ? found.indexOf(chosen) : -1, by);
    if (box) choose(box);
  });

  function neighbourOf(box: Box, key: string): Box | undefined {
    if (key === "ArrowUp") return boxAt(box.row - 1, middleOf(box));
    const isBelow = (each: Box): boolean =>
      each.row === box.row + 1 && middleOf(each) > box.x && middleOf(each) < box.x + box.width;
    if (key === "ArrowDown") return boxes.find(isBelow);
    const next = boxes[boxes.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)] as Box | undefined;
    return next?.row === box.row ? next : undefined;
  }
  function onKey(key: string): boolean {
    if (ARROWS[key]) choose(chosen ? (neighbourOf(chosen, key) ?? chosen) : boxes[0]);
    else if (key === "Enter" && chosen) zoomTo(chosen);
    else if (key === "Backspace") zoomOut();
    else if (key === "Escape") go(WHOLE);
    else return false;
    return true;
  }

  const tools = (
    <>
      {matches && (
        <p class="matches" role="status">
          {found.length || "No"} matching {found.length === 1 ? "call" : "calls"} in sight
        </p>
      )}
      {(view.from ?? view.until) !== undefined && <button onClick={zoomOut}>Zoom out</button>}
    </>
  );
  return (
    <>
      <Answered asked={asked} tools={tools}>
        <p class="ticks">
          {TICKS.map((x) => (
            <span>{offsetText(timeAt(x), end - start)}</span>
          ))}
        </p>
        <Chart
          label="Calls in time order. Arrow keys move, Enter zooms in, Backspace out, and M opens the menu."
          {...{ boxes, chosen, actionsOf, onKey }}
          firstRow={0}
          linesOf={figuresOf}
          onChoose={choose}
          onZoom={zoomTo}
        />
        <p class="legend">
          Left to right is time. Calls that follow each other between two samples look like one. A
          collection is drawn below the calls that it interrupts. Double-click zooms.
        </p>
      </Answered>
      <FunctionDetails
        where={asked.value?.report.where}
        frame={
          chosen && { place: chosen.figures, lines: figuresOf(chosen), actions: actionsOf(chosen) }
        }
      />
    </>
  );
}
