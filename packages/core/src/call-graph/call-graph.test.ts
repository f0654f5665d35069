import fc from "fast-check";
import { expect, it } from "vitest";
import { metrics } from "../events/metrics.js";
import { createOutput } from "../plugins/output.js";
import { framesOf } from "../stacks/stack.js";

/** Takes lines such as `a 5` for an own cost and `a>b 7` for a call. */
function infer(lines) {
  const stacks = new Map();
  const next = ({ stack, values }) => {
    const names = framesOf(stack)
      .map(({ func }) => func.name)
      .join(";");
    stacks.set(names, (stacks.get(names) ?? 0) + values[0]);
  };
  const out = createOutput({ format: "test", source: "test", sink: { next } });
  const frame = (name) => name && out.frame({ func: { name } });
  out.begin({ metrics: [metrics.count] }).calls(
    lines.map((line) => {
      const [, from, to, weight] = /^(\w+)(?:>(\w+))? (\d+)$/.exec(line);
      return { frame: frame(from), callee: frame(to), values: [Number(weight)] };
    }),
  );
  return {
    stacks: Object.fromEntries(stacks),
    isInferred: "inferred_stacks" in out.captures[0].counters,
  };
}

/** The graph that a profiler would write for these stacks. */
function graphOf(stacks) {
  const costs = new Map();
  for (const [stack, weight] of Object.entries(stacks)) {
    const names = stack.split(";");
    for (const [i, name] of names.entries()) {
      const key = i + 1 < names.length ? `${name}>${names[i + 1]}` : name;
      costs.set(key, (costs.get(key) ?? 0) + weight);
    }
  }
  return [...costs].map(([key, weight]) => `${key} ${weight}`).sort();
}

it("gives the only stacks that fit, and does not call them inferred", () => {
  const stacks = { main: 1, "main;a;leaf": 6, "main;b;leaf": 3, "main;b": 2 };
  expect(infer(graphOf(stacks))).toEqual({ stacks, isInferred: false });
});

it("shares a function's callees among its callers", () => {
  expect(infer(graphOf({ "a;c;d": 30, "a;c;e": 30, "b;c;e": 30 }))).toEqual({
    stacks: { "a;c;d": 20, "a;c;e": 40, "b;c;d": 10, "b;c;e": 20 },
    isInferred: true,
  });
});

it("counts recursion once", () => {
  expect(infer(graphOf({ "main;f;f;f;g": 5, "main;a;b;a;b": 7 })).stacks).toEqual({
    "main;f;g": 5,
    "main;a;b": 7,
  });
});

it("neither makes nor loses weight where the calls do not add up", () => {
  expect(infer(["main>a 9", "a 4", "main>b 2", "b 3"]).stacks).toEqual({
    "main;a": 4,
    "main;b": 2,
    b: 1,
  });
});

const PATHS = fc.array(
  fc.tuple(fc.array(fc.nat(8), { minLength: 1, maxLength: 7 }), fc.integer({ min: 1, max: 1e6 })),
  { minLength: 1, maxLength: 40 },
);
const linesOf = (paths) =>
  graphOf(Object.fromEntries(paths.map(([ids, weight]) => [ids.join(";"), weight])));

it("keeps every cost of a graph without cycles", () => {
  fc.assert(
    fc.property(PATHS, (paths) => {
      const lines = linesOf(paths.map(([ids, weight]) => [[...new Set(ids)].sort(), weight]));
      expect(graphOf(infer(lines).stacks)).toEqual(lines);
    }),
  );
});

it("keeps each function's own cost in any graph", () => {
  const own = (lines) => lines.filter((line) => !line.includes(">"));
  fc.assert(
    fc.property(PATHS, (paths) => {
      expect(own(graphOf(infer(linesOf(paths)).stacks))).toEqual(own(linesOf(paths)));
    }),
  );
});

it("takes a chain of any depth", () => {
  const calls = Array.from({ length: 10_000 }, (_, i) => `f${i}>f${i + 1} 1`);
  expect(Object.values(infer([...calls, "f10000 1"]).stacks)).toEqual([1]);
});
