import { expect, it } from "vitest";
import { HEAP_SHAPES } from "../../tools/bench/inputs/shapes.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { outcomeWith, watcher } from "../support/speedups.js";

const text = [...HEAP_SHAPES.wide(50, 0)].join("");
const path = writerIn(scratchFolder())("heap.json", text);
// Luau ends the list with a made-up object.
const objects = Object.keys(JSON.parse(text).objects).filter((id) => id !== "0").length;

it.each([
  { report: "top" },
  { report: "retained" },
  { report: "retained", by: ["type"] },
  { report: "why", type: "table" },
])("sums shapes only if every operator agrees, for the same %o", async (query) => {
  const [single, summed] = [[], []];
  const agreeing = {
    ...watcher((event) => summed.push(event.count)),
    needs: () => ({ shapes: true }),
  };
  const expected = await outcomeWith([], path, query, [watcher(({ count }) => single.push(count))]);
  expect(expected.said.result).toMatch(/^\{/);
  expect(await outcomeWith([], path, query, [agreeing])).toEqual(expected);
  expect(single).toEqual(Array(objects).fill(1));
  expect(summed.length).toBeLessThan(5);
  expect(summed.reduce((a, b) => a + b)).toBe(objects);
});
