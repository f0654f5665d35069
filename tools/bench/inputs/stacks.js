import { createOutput, metrics } from "@profpipe/core";
import { createRandom } from "../../random.js";

const FUNCTIONS = 5000;
const CALLEES = 4;

/**
 * `count` distinct stacks, 8 to 32 deep: random walks over a call graph in which each function has
 * a few callees, itself sometimes among them.
 */
function randomStacks(out, count) {
  const random = createRandom(3);
  const frames = Array.from({ length: FUNCTIONS }, (_, i) => {
    const area = i % 10 === 0 ? "runtime" : `example.org/shop/internal/service${i % 97}`;
    const func = {
      name: `${area}.(*RequestHandler).process${i}`,
      file: `${area}/file${i % 211}.go`,
    };
    return out.frame({ func, line: 1 + random.below(900) });
  });
  const callees = frames.map((_, caller) =>
    Array.from({ length: CALLEES }, () =>
      random.next() < 0.05 ? caller : random.below(FUNCTIONS),
    ),
  );
  const stacks = new Set();
  while (stacks.size < count) {
    const path = [];
    const depth = 8 + random.below(25);
    for (let at = 1; path.length < depth; at = random.pick(callees[at])) path.push(frames[at]);
    stacks.add(out.stack(path));
  }
  return [...stacks];
}

/** One sample on each of `count` distinct stacks. */
export function randomSamples(count) {
  const random = createRandom(4);
  const events = [];
  const sink = { next: (event) => events.push(event) };
  const out = createOutput({ format: "generated", source: "generated", sink });
  const capture = out.begin({ metrics: [metrics.time, metrics.samples] });
  for (const stack of randomStacks(out, count)) {
    const samples = 1 + random.below(9);
    capture.sample({ stack, values: [samples * 1e7, samples] });
  }
  return events;
}
