import flamegraph from "d3-flame-graph";
import { select, type Selection } from "d3-selection";
import type { MetricView, PageData } from "../data.js";
import { paintByFile, paintByGrowth } from "./colours.js";
import { find } from "./dom.js";
import { type Frame, nameOf } from "./frames.js";
import { type Box, layOut } from "./layout.js";
import { isMatch, type Matches, outermostMatches } from "./search.js";
import { hideTooltip, moveTooltip, showTooltip } from "./tooltip.js";

const ROW_PIXELS = 20;
/** The most of the page's body that the graph takes, as in the style sheet. */
const MAX_SHARE = 0.64;
/** How many rows of callers stay in sight above a frame that is scrolled to. */
const CONTEXT_ROWS = 2;

export interface FlameGraph {
  draw(view: MetricView, focus: Frame): void;
  /** Dims what does not match; `undefined` ends that. With `reveal`, scrolls to the first match. */
  highlight(matches: Matches | undefined, reveal: boolean): void;
}

export function createFlameGraph(
  { functions, views, shown }: PageData,
  onZoom: (frame: Frame) => void,
): FlameGraph {
  const pane = find("#graph");
  const byFile = paintByFile(functions, views[shown].rows);
  const boxes = (): Selection<SVGGElement, { data: Box }, HTMLElement, unknown> =>
    select(pane).selectAll("g");
  let rows: Box[][] = [];
  pane.addEventListener("mousemove", moveTooltip);

  function scrollTo(isWanted: (box: Box) => boolean): void {
    const row = rows.findIndex((each) => each.some(isWanted));
    if (row >= 0) pane.scrollTop = (row - CONTEXT_ROWS) * ROW_PIXELS;
  }

  function draw(view: MetricView, focus: Frame): void {
    const { clientWidth } = pane;
    const room = {
      pixels: clientWidth,
      rows: (find("main").clientHeight * MAX_SHARE) / ROW_PIXELS,
    };
    rows = layOut(focus, room, (frame) => nameOf(frame, functions));
    const tooltip = Object.assign(() => {}, {
      show: (event: MouseEvent, { data }: { data: Box }) =>
        showTooltip(event, data.frame, view, functions),
      hide: hideTooltip,
    });
    const chart = flamegraph<Box>()
      .width(clientWidth)
      .height(rows.length * ROW_PIXELS)
      .cellHeight(ROW_PIXELS)
      .inverted(true)
      .transitionDuration(0)
      .tooltip(tooltip);

    hideTooltip();
    pane.replaceChildren();
    select(pane).datum(rows[0][0]).call(chart);
    // New boxes grow from nothing, whatever the duration; drawing again puts them in place at once.
    chart.update();
    scrollTo(({ frame }) => frame === focus);

    const paint = view.before === undefined ? byFile : paintByGrowth;
    boxes()
      // The library's zoom only stretches the boxes that it has. Ours also opens merged ones.
      .on("click", (_event, { data }) => onZoom(data.frame))
      .each(function ({ data: { frame, isCaller } }) {
        const { className, hue = 0, strength = 0 } = paint(frame);
        this.classList.add(className);
        this.classList.toggle("caller", isCaller);
        this.classList.toggle("merged", frame.merged > 0);
        this.style.setProperty("--hue", String(hue));
        this.style.setProperty("--strength", String(strength));
      });
  }

  function highlight(matches: Matches | undefined, reveal: boolean): void {
    pane.classList.toggle("searching", matches !== undefined);
    if (!matches) return void boxes().classed("match holds-match", false);
    const holdsMatch = ({ frame, joined }: Box): boolean =>
      joined.some((caller) => isMatch(caller, matches)) ||
      (frame.merged > 0 && outermostMatches(frame, matches).length > 0);
    boxes()
      .classed("match", ({ data }) => isMatch(data.frame, matches))
      .classed("holds-match", ({ data }) => holdsMatch(data));
    if (reveal)
      scrollTo((box) => !box.isCaller && (isMatch(box.frame, matches) || holdsMatch(box)));
  }

  return { draw, highlight };
}
