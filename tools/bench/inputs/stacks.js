import { createOutput, metrics } from "@profpipe/core";
import { createRandom } from "../../random.js";

const FUNCTIONS = 5000;
const CALLEES = 4;

/**
 * `count` distinct stacks, 8 to 32 deep: random walks over a call graph in which each function has
 * a few callees, itself sometimes among them.
 */
function randomStacks(out, count, seed = 3) {
  const random = createRandom(seed);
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

/** One sample on each of `count` distinct stacks. Each run has the same stacks, with other weights. */
export function randomSamples(count, run = 0) {
  const random = createRandom(4 + run);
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

export const FLEET = { services: 4, days: 20, hosts: 25, stacks: 2500 };

/** The events of each capture of a fleet. A capture has a quarter of its service's stacks. */
export function* fleetCaptures() {
  const random = createRandom(5);
  let events;
  const sink = { next: (event) => events.push(event) };
  for (let service = 0; service < FLEET.services; service++) {
    const out = createOutput({ format: "generated", source: "generated", sink });
    const capture = out.begin({ metrics: [metrics.time] });
    const pool = randomStacks(out, 4 * FLEET.stacks, 10 + service);
    for (let i = 0; i < FLEET.days * FLEET.hosts; i++) {
      events = [];
      for (let at = 0; at < pool.length; at += 4) {
        capture.sample({
          stack: pool[at + random.below(4)],
          values: [(1 + random.below(90)) * 1e6],
        });
      }
      yield { name: fleetFile(service, Math.floor(i / FLEET.hosts), i % FLEET.hosts), events };
    }
  }
}

export const fleetFile = (service, day, host) => `${service}-${day}-${host}.pb.gz`;

/** Folded stacks of one run, with 50 functions that all runs have and 50 that no other has. */
export function* runWithOwnNames(side, run) {
  const random = createRandom(2 * run + side + 1);
  for (let i = 0; i < 50; i++) {
    yield `main;shared${i} ${1000 + random.below(100)}\n`;
    yield `main;own_${side}_${run}_${i} ${1 + random.below(9)}\n`;
  }
}
