import { createHeapBuilder, EdgeKind, type HeapBuilder } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { describe, expect, test } from "vitest";
import { eventsOf } from "../../test/heaps.js";
import { analysisOf, ownership, retained, why } from "../index.js";
import { findShortestPaths } from "./shortest-paths.js";

const graphs = fc.integer({ min: 1, max: 24 }).chain((count) => {
  const object = fc.nat(count - 1);
  const rarely = fc.nat(4).map((each) => each === 0);
  return fc.record({
    objects: fc.array(fc.record({ bytes: fc.nat(1000), class: fc.constantFrom("A", "B", "C") }), {
      minLength: count,
      maxLength: count,
    }),
    edges: fc.array(fc.record({ from: object, to: object, weak: rarely, kind: fc.nat(5) }), {
      maxLength: count * 3,
      size: "max",
    }),
    roots: fc.array(fc.record({ index: object, fallback: rarely }), { maxLength: 4 }),
  });
});
type Graph = typeof graphs extends fc.Arbitrary<infer T> ? T : never;
const SEEDED = { seed: 4, numRuns: 300 };

function build({ objects, edges, roots }: Graph) {
  const builder = createHeapBuilder();
  for (const each of objects) builder.object(builder.shape({ type: each.class }), each.bytes);
  for (const { from, to, kind, weak } of edges) builder.edge(from, to, kind as EdgeKind, "x", weak);
  for (const { index, fallback } of roots) builder.root(index, `root${index}`, { fallback });
  return builder.build();
}

/** Each object's distance from some roots, without entering those that are barred. */
function distances(graph: Graph, fallback: boolean, barred: Set<number>) {
  const starts = graph.roots.filter(
    (root) => root.fallback === fallback && !barred.has(root.index),
  );
  const found = new Map(starts.map(({ index }) => [index, 0]));
  for (const [object, distance] of found) {
    for (const { from, to, weak } of graph.edges) {
      if (from === object && !weak && !barred.has(to) && !found.has(to))
        found.set(to, distance + 1);
    }
  }
  return found;
}

/** What is alive once `deleted` is gone. Fallback roots have only what the others never reached. */
function alive(graph: Graph, deleted = -1) {
  const claimed = distances(graph, false, new Set()).keys();
  return new Map([
    ...distances(graph, false, new Set([deleted])),
    ...distances(graph, true, new Set([...claimed, deleted])),
  ]);
}

function freedWith(graph: Graph, object: number) {
  const left = alive(graph, object);
  return [...alive(graph).keys()].filter((each) => !left.has(each));
}

const sizeOf = (graph: Graph, objects: Iterable<number>) =>
  [...objects].reduce((sum, object) => sum + graph.objects[object].bytes, 0);

describe("on random graphs with cycles, weak edges and fallback roots", () => {
  test("an object retains what deleting it and recounting frees", async () => {
    const agrees = fc.asyncProperty(graphs, async (graph) => {
      const report = await lastValueFrom(eventsOf(build(graph)).pipe(retained()));
      const expected = [...alive(graph).keys()]
        .map((object) => [object, freedWith(graph, object)] as const)
        .map(([object, freed]) => [object, sizeOf(graph, freed), freed.length])
        .sort((a, b) => b[1] - a[1] || a[0] - b[0]);
      expect(report.rows.map((row) => [+row.id, row.retained, row.retainedCount])).toEqual(
        expected,
      );
      expect(report.reachable.bytes).toBe(sizeOf(graph, alive(graph).keys()));
      expect(report.unreachable.count).toBe(graph.objects.length - expected.length);
    });
    await fc.assert(agrees, SEEDED);
  });

  test("a class retains the union of what its instances retain", async () => {
    const agrees = fc.asyncProperty(graphs, async (graph) => {
      const { rows } = await lastValueFrom(eventsOf(build(graph)).pipe(retained({ by: "class" })));
      const groups = new Map<string, number[]>();
      for (const object of alive(graph).keys()) {
        const name = graph.objects[object].class;
        groups.set(name, [...(groups.get(name) ?? []), ...freedWith(graph, object)]);
      }
      expect(new Map(rows.map((row) => [row.name, row.retained]))).toEqual(
        new Map([...groups].map(([name, freed]) => [name, sizeOf(graph, new Set(freed))])),
      );
    });
    await fc.assert(agrees, SEEDED);
  });

  test("paths are shortest", () => {
    const agrees = fc.property(graphs, (graph) => {
      const { order, parent } = findShortestPaths(build(graph));
      const depths = new Map<number, number>();
      for (const object of order) depths.set(object, (depths.get(parent[object]) ?? -1) + 1);
      expect(depths).toEqual(alive(graph));
    });
    fc.assert(agrees, SEEDED);
  });

  test("the analysis has the dominators and sizes that deleting and recounting gives", () => {
    const agrees = fc.property(graphs, (graph) => {
      const analysis = analysisOf(build(graph));
      const live = [...alive(graph).keys()];
      const freed = graph.objects.map((_, object) => freedWith(graph, object));
      const size = (object: number) => sizeOf(graph, freed[object]);
      // Of all that take an object with them, the nearest takes the fewest others.
      const dominator = (object: number) =>
        live
          .filter((other) => other !== object && freed[other].includes(object))
          .sort((a, b) => freed[a].length - freed[b].length)
          .at(0);
      for (const object of graph.objects.keys()) {
        expect(analysis.isReachable(object)).toBe(live.includes(object));
        expect(analysis.retainedSize(object)).toBe(size(object));
        expect(analysis.dominator(object)).toBe(dominator(object));
      }
      for (const object of [undefined, ...graph.objects.keys()]) {
        const children = live.filter((each) => dominator(each) === object);
        children.sort((a, b) => size(b) - size(a) || a - b);
        expect([...analysis.dominated(object)]).toEqual(children);
      }
    });
    fc.assert(agrees, SEEDED);
  });

  test("the analysis has a shortest path to each object, and all its holders", () => {
    const agrees = fc.property(graphs, (graph) => {
      const heap = build(graph);
      const analysis = analysisOf(heap);
      const depths = alive(graph);
      // A heap groups its edges by holder.
      const edges = graph.edges.toSorted((a, b) => a.from - b.from);
      for (const object of graph.objects.keys()) {
        const path = analysis.pathFromRoot(object);
        expect(path).toHaveLength(depths.get(object) ?? 0);
        path.forEach(({ holder, edge }, depth) => {
          const to = path.at(depth + 1)?.holder ?? object;
          expect(edges[edge]).toMatchObject({ from: holder, to, weak: false });
          expect(depths.get(holder)).toBe(depth);
        });
        const expected = edges.flatMap(({ from, to, weak }, edge) =>
          to === object && !weak && depths.has(from) ? [{ holder: from, edge }] : [],
        );
        expect(analysis.holders(object).sort((a, b) => a.edge - b.edge)).toEqual(expected);
      }
    });
    fc.assert(agrees, SEEDED);
  });

  test("ownership and why account for every object", async () => {
    const conserves = fc.asyncProperty(graphs, async (graph) => {
      const events = eventsOf(build(graph));
      const total = sizeOf(graph, graph.objects.keys());
      const weights = Object.values(await weightsOf(events.pipe(ownership())));
      expect(weights.reduce((sum, each) => sum + each, 0)).toBe(total);
      const { rows } = await lastValueFrom(events.pipe(why()));
      expect(rows.reduce((sum, row) => sum + row.self, 0)).toBe(total);
    });
    await fc.assert(conserves, SEEDED);
  });
});

// Quadratic work on any of these would take hours, and recursion would overflow the stack.
describe("scales to", { timeout: 120_000 }, () => {
  const MILLION = 1_000_000;
  const MANY = 200_000;
  const HALF = MANY / 2;
  const { field, element } = EdgeKind;
  type Link = (builder: HeapBuilder, object: number) => void;

  const ring: Link = (builder, at) => {
    builder.edge(at - 1, at, field, "next");
    builder.edge(at, at - 1, field, "previous");
    if (at === MANY - 1) builder.edge(0, at, field, "previous");
  };
  const heldByBothEnds: Link = (builder, at) => {
    builder.edge(Math.min(at - 1, HALF), at, field, "next");
    if (at > HALF) builder.edge(0, at, element, at);
  };

  test.each<[string, count: number, secondLargest: number, Link]>([
    [
      "a chain a million deep",
      MILLION,
      MILLION - 1,
      (heap, at) => heap.edge(at - 1, at, field, "next"),
    ],
    ["a million children", MILLION, 1, (heap, at) => heap.edge(0, at, element, at)],
    ["many keys", MANY, 1, (heap, at) => heap.edge(0, at, field, at)],
    ["a chain of ever-new names", MANY, MANY - 1, (heap, at) => heap.edge(at - 1, at, field, at)],
    ["a ring that is linked both ways", MANY, 1, ring],
    ["objects held by both ends of a chain", MANY, HALF, heldByBothEnds],
  ])("%s", async (_, count, secondLargest, link) => {
    const builder = createHeapBuilder();
    const shape = builder.shape({ type: "node" });
    for (let object = 0; object < count; object++) builder.object(shape, 1);
    for (let object = 1; object < count; object++) link(builder, object);
    builder.root(0, "top");
    const events = eventsOf(builder.build());

    const { rows } = await lastValueFrom(events.pipe(retained({ limit: 2 })));
    expect(rows.map((row) => row.retained)).toEqual([count, secondLargest]);
    const paths = await lastValueFrom(events.pipe(why()));
    expect(paths.rows.length).toBeLessThan(60);
    expect(Math.max(...paths.rows.map(({ path }) => path.length))).toBeLessThan(500);
  });
});
