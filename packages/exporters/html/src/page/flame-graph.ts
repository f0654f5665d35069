import flamegraph from "d3-flame-graph";
import { select, type Selection } from "d3-selection";
import type { FunctionText, MetricView } from "../data.js";
import { paintByFile, paintByGrowth } from "./colours.js";
import { find } from "./dom.js";
import { type Frame, nameOf } from "./frames.js";
import { type Box, layOut } from "./layout.js";
import { isMatch, type Matches, outermostMatches } from "./search.js";
import { hideTooltip, moveTooltip, showTooltip } from "./tooltip.js";

const ROW_PIXELS = 20;

export interface FlameGraph {
  draw(view: MetricView, focus: Frame): void;
  /** Dims what does not match; `undefined` ends that. */
  highlight(matches: Matches | undefined): void;
}

export function createFlameGraph(
  functions: readonly FunctionText[],
  onZoom: (frame: Frame) => void,
): FlameGraph {
  const pane = find("#graph");
  const byFile = paintByFile(functions);
  const boxes = (): Selection<SVGGElement, { data: Box }, HTMLElement, unknown> =>
    select(pane).selectAll("g");
  pane.addEventListener("mousemove", moveTooltip);

  function draw(view: MetricView, focus: Frame): void {
    const { clientWidth, scrollTop } = pane;
    const { root, levels } = layOut(focus, clientWidth, (frame) => nameOf(frame, functions));
    const tooltip = Object.assign(() => {}, {
      show: (event: MouseEvent, { data }: { data: Box }) =>
        showTooltip(event, data.frame, view, functions),
      hide: hideTooltip,
    });
    const chart = flamegraph<Box>()
      .width(clientWidth)
      .height(levels * ROW_PIXELS)
      .cellHeight(ROW_PIXELS)
      .inverted(true)
      .transitionDuration(0)
      .tooltip(tooltip);

    hideTooltip();
    pane.replaceChildren();
    select(pane).datum(root).call(chart);
    // New boxes grow from nothing, whatever the duration; drawing again puts them in place at once.
    chart.update();
    pane.scrollTop = scrollTop;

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

  function highlight(matches: Matches | undefined): void {
    pane.classList.toggle("searching", matches !== undefined);
    if (!matches) return void boxes().classed("match holds-match", false);
    const holdsMatch = (frame: Frame): boolean =>
      frame.merged > 0 && outermostMatches(frame, matches).length > 0;
    boxes()
      .classed("match", ({ data }) => isMatch(data.frame, matches))
      .classed("holds-match", ({ data }) => holdsMatch(data.frame));
  }

  return { draw, highlight };
}
