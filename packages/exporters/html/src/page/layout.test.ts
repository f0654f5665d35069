import { expect, test } from "vitest";
import { nameOf, unpackFrames } from "./frames.js";
import { layOut } from "./layout.js";

const functions = [..."abcdef"].map((name) => [name, "", ""] as const);
const draw = (focus, pane) =>
  layOut(focus, { pixels: 1000, rows: 50, ...pane }, (frame) => nameOf(frame, functions));
const textOf = (rows) =>
  rows.map((row) => row.map(({ name, value }) => `${name}=${value}`).join(" "));

test("merges siblings that are too thin to see, and opens them again", () => {
  const [root] = unpackFrames({ depth: [1, 1, 1], func: [0, 1, 2], self: [997, 2, 1] });
  const rows = draw(root, {});
  expect(textOf(rows)).toEqual(["all=1000", "a=997 (2 more frames)=3"]);
  expect(textOf(draw(rows[1][1].frame, {}))).toEqual(["all=3", "(2 more frames)=3", "b=2 c=1"]);
});

test("joins the trunk only when the graph would not fit, and never across a fork", () => {
  const graph = { depth: [1, 2, 3, 4, 4], func: [0, 1, 2, 3, 4], self: [0, 0, 0, 6, 4] };
  const [root] = unpackFrames(graph);
  expect(textOf(draw(root, {}))).toEqual(["all=10", "a=10", "b=10", "c=10", "d=6 e=4"]);
  expect(textOf(draw(root, { rows: 4 }))).toEqual(["all=10", "a › b › c=10", "d=6 e=4"]);
});

test("goes on below the last row when that is zoomed in on", () => {
  const depth = Array.from({ length: 200 }, (_, i) => i + 1);
  const self = depth.map((level) => Number(level === 200));
  const [root] = unpackFrames({ depth, func: self, self });
  const [last] = draw(root, { rows: 999 }).at(-1);
  expect(last.name).toBe("(1 more frame)");
  expect(textOf(draw(last.frame, { rows: 999 })).at(-1)).toBe("b=1");
});
