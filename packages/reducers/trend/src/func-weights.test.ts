import { expect, it } from "vitest";
import { FuncWeights } from "./func-weights.js";

it("sums parts that come in any order, in two cells a pair at most", () => {
  const weights = new FuncWeights();
  const [expected, found] = [{}, {}];
  const addTo = (sums, part, func, weight) =>
    (sums[`${part} ${func}`] = (sums[`${part} ${func}`] ?? 0) + weight);
  for (let i = 0; i < 1000; i++) {
    const event = [(i * i) % 7, i % 5, i] as const;
    weights.add(...event);
    addTo(expected, ...event);
  }
  let cells = 0;
  weights.forEach((...cell) => (cells++, addTo(found, ...cell)));
  expect(found).toEqual(expected);
  expect(cells).toBeLessThanOrEqual(2 * Object.keys(expected).length);
});
