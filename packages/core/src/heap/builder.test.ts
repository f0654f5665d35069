import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createHeapBuilder } from "./builder.js";
import { EdgeKind, type Heap } from "./heap.js";

function withObjects(count: number) {
  const builder = createHeapBuilder();
  const shape = builder.shape({ type: "table" });
  for (let object = 0; object < count; object++) builder.object(shape, 8);
  return builder;
}

function listEdges({ count, edges }: Heap) {
  const list = [];
  for (let from = 0; from < count; from++) {
    for (let edge = edges.first[from]; edge < edges.first[from + 1]; edge++) {
      const [kind, name, weak] = [edges.kind(edge), edges.name(edge), edges.isWeak(edge)];
      list.push({ from, to: edges.targets[edge], kind, name, weak });
    }
  }
  return list;
}

test("equal shapes are stored once, and the class defaults to the type", () => {
  const builder = createHeapBuilder();
  const plain = builder.shape({ type: "table", labels: { a: 1, b: 2 } });
  expect(builder.shape({ type: "table", class: "table", labels: { b: 2, a: 1 } })).toBe(plain);
  builder.object(builder.shape({ type: "table", labels: { a: 1, b: 2 }, internal: true }), 2 ** 40);
  builder.object(plain, 8);
  const heap = builder.build();
  expect([...heap.bytes]).toEqual([2 ** 40, 8]);
  expect([...heap.shapeOf].map((shape) => heap.shapes[shape])).toEqual([
    { type: "table", class: "table", labels: { a: 1, b: 2 }, internal: true },
    { type: "table", class: "table", labels: { a: 1, b: 2 } },
  ]);
});

test("edges in any order come out by holder, each holder's in the order given", () => {
  const edge = fc.record({
    from: fc.nat(7),
    to: fc.nat(7),
    kind: fc.constantFrom(...Object.values(EdgeKind)),
    name: fc.constantFrom<string | number>("", "next", "__proto__", 0, 1, 2 ** 32 - 1),
    weak: fc.boolean(),
  });
  const roundTrips = fc.property(fc.array(edge, { maxLength: 400, size: "max" }), (edges) => {
    const byHolder = edges.toSorted((a, b) => a.from - b.from);
    for (const given of [edges, byHolder]) {
      const builder = withObjects(8);
      for (const { from, to, kind, name, weak } of given) builder.edge(from, to, kind, name, weak);
      const expected = byHolder.map((each) => ({ ...each, name: String(each.name) }));
      expect(listEdges(builder.build())).toEqual(expected);
    }
  });
  fc.assert(roundTrips, { seed: 1, numRuns: 50 });
});

test("a name's key tells a string from a number, and is equal for equal names", () => {
  const builder = withObjects(1);
  for (const name of ["next", 0, "next", 0, "other"]) builder.edge(0, 0, EdgeKind.field, name);
  const { edges } = builder.build({ edgeName: (_kind, key) => `slot ${key}` });
  const keys = [0, 1, 2, 3, 4].map((edge) => edges.nameKey(edge));
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 0, 1, 4]);
  expect(edges.name(1)).toBe("slot 0");
});

test("further edges are added once, and only when edges are used", () => {
  const builder = withObjects(2);
  const addEdges = vi.fn(() => builder.edge(0, 1, EdgeKind.element));
  const heap = builder.build({ addEdges });
  expect(addEdges).not.toHaveBeenCalled();
  expect([heap.edges.count, heap.edges.count]).toEqual([1, 1]);
  expect(addEdges).toHaveBeenCalledOnce();
});

test("without details, ids are indices and objects have neither name nor text", () => {
  const heap = withObjects(2).build();
  expect([heap.id(1), heap.name(1), heap.text(1)]).toEqual(["1", undefined, undefined]);
});

test.each([
  [[[0, 2]], /leads to object 2/],
  [[[2, 0]], /starts at an object/],
  [
    [
      [5, 0],
      [0, 1],
    ],
    /starts at an object/,
  ],
])("an edge at an object that was never added is refused: %j", (edges, message) => {
  const builder = withObjects(2);
  for (const [from, to] of edges) builder.edge(from, to, EdgeKind.element);
  expect(() => builder.build().edges).toThrow(message);
});

test("a root that was never added is refused", () => {
  const builder = withObjects(2);
  builder.root(2, "globals");
  expect(() => builder.build()).toThrow(/root 2 is no object/);
});
