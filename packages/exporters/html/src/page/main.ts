import type { PageData } from "../data.js";
import { headline, legend, matchSummary } from "./captions.js";
import { element, find } from "./dom.js";
import { createFlameGraph } from "./flame-graph.js";
import { counterpart, type Frame, unpackFrames } from "./frames.js";
import { type Matches, search } from "./search.js";
import { createTable } from "./table.js";

const data = JSON.parse(find("#data").textContent) as PageData;
const { shown, views, functions } = data;
const searchBox = find<HTMLInputElement>("#search");
const resetButton = find<HTMLButtonElement>("#reset");
const graph = createFlameGraph(data, zoom);
const table = createTable(functions, (func) => pick(func === picked ? undefined : func));

let view = views[shown];
let [root] = unpackFrames(view.graph);
let focus = root;
let found: Matches | undefined;
/** The function whose row was clicked. It is highlighted in place of what the search found. */
let picked: number | undefined;

function showMetric(index: number): void {
  view = views[index];
  [root] = unpackFrames(view.graph);
  metricButtons.forEach((button, i) => button.setAttribute("aria-pressed", String(i === index)));
  find("#total").replaceChildren(...headline(view));
  find("#legend").replaceChildren(...legend(view));
  find("#empty").hidden = root.width > 0;
  find("main").hidden = root.width === 0;
  table.show(view, found);
  zoom(counterpart(focus, root));
}

function zoom(frame: Frame): void {
  focus = frame;
  resetButton.disabled = focus === root;
  if (root.width > 0) graph.draw(view, focus);
  highlight(false);
}

function pick(func: number | undefined): void {
  picked = func;
  table.mark(func);
  highlight(true);
}

function highlight(reveal: boolean): void {
  const matches = picked === undefined ? found : functions.map((_, func) => func === picked);
  graph.highlight(matches, reveal);
  find("#matches").textContent = matches ? matchSummary(view, root, matches) : "";
}

function applySearch(): void {
  found = searchBox.value === "" ? undefined : search(searchBox.value, functions);
  table.show(view, found);
  pick(undefined);
}

function onKey(event: KeyboardEvent): void {
  if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  } else if (event.key === "Escape") {
    event.preventDefault();
    if (!found && picked === undefined) return zoom(root);
    searchBox.value = "";
    applySearch();
  }
}

const metricButtons = views.map(({ name }, index) => {
  const button = element("button", "", name);
  button.addEventListener("click", () => showMetric(index));
  return button;
});
find("#metrics").replaceChildren(...metricButtons);
find("#metrics").hidden = views.length < 2;
searchBox.addEventListener("input", applySearch);
resetButton.addEventListener("click", () => zoom(root));
document.addEventListener("keydown", onKey);
showMetric(shown);

let drawnWidth = find("#graph").clientWidth;
new ResizeObserver(() => {
  const { clientWidth } = find("#graph");
  if (clientWidth !== drawnWidth) requestAnimationFrame(() => zoom(focus));
  drawnWidth = clientWidth;
}).observe(find("#graph"));
