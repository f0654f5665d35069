import { formatValue } from "@profpipe/core";
import type { FunctionText, MetricView } from "../data.js";
import { element, find } from "./dom.js";
import { formatChange, formatGrowth, formatShare, trendOf } from "./figures.js";
import { type Frame, nameOf } from "./frames.js";

const GAP = 14;

export function showTooltip(
  at: MouseEvent,
  frame: Frame,
  view: MetricView,
  functions: readonly FunctionText[],
): void {
  const tooltip = find("#tooltip");
  const lines = [figureLine("Total", frame.total, frame.totalBefore, view)];
  if (frame.func !== undefined) lines.push(figureLine("Self", frame.self, frame.selfBefore, view));
  tooltip.replaceChildren(
    element("strong", "", nameOf(frame, functions)),
    element("div", "muted", detailOf(frame, functions)),
    element("div", view.before === undefined ? "figures" : "figures wide", ...lines.flat()),
  );
  tooltip.hidden = false;
  moveTooltip(at);
}

export function moveTooltip({ clientX, clientY }: MouseEvent): void {
  const { style, offsetWidth, offsetHeight } = find("#tooltip");
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsBelow = clientY + GAP + offsetHeight <= clientHeight;
  const left = Math.min(clientX + GAP, clientWidth - offsetWidth - GAP);
  const top = fitsBelow ? clientY + GAP : clientY - GAP - offsetHeight;
  style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

export function hideTooltip(): void {
  find("#tooltip").hidden = true;
}

function detailOf({ func, merged, children }: Frame, functions: readonly FunctionText[]): string {
  if (func !== undefined) return functions[func][1];
  if (merged === 0) return "";
  return children.length > 0 ? "Click to open." : "Merged to keep this page small.";
}

function figureLine(title: string, after: number, before: number, view: MetricView): HTMLElement[] {
  const { unit } = view;
  const cells =
    view.before === undefined
      ? [
          element("b", "", formatValue(after, unit)),
          element("span", "", formatShare(after, view.total)),
        ]
      : [
          element("span", "", `${formatValue(before, unit)} → ${formatValue(after, unit)}`),
          element("b", trendOf(after - before), formatChange(after - before, unit)),
          element("span", "", formatGrowth(before, after)),
        ];
  return [element("span", "muted", title), ...cells];
}
