import fc from "fast-check";
import { expect, test } from "vitest";
import { CallTree, createStackTable, groupingOf } from "../index.js";

/** Each case is a path of one-letter names, a thread and a weight. */
function treeOf(cases, by = ["function"]) {
  const table = createStackTable();
  const threads = [{ thread: 0 }, { thread: 1 }];
  const entries = cases.map(([path, thread]) => ({
    // Lines differ by depth, so that equal functions are unequal frames.
    stack: table.stack([...path].map((name, i) => table.frame({ func: { name }, line: i % 3 }))),
    labels: threads[thread],
  }));
  return new CallTree(entries, groupingOf(by));
}

function nodesOf(tree, cases, prune = {}, onFigures = () => {}) {
  const { self, total } = tree.weigh((entry) => cases[entry][2]);
  return tree.toNodes({
    figuresOf: (node, hasSelf) => (
      onFigures(),
      { self: hasSelf ? self[node] : 0, total: total[node] }
    ),
    sort: { by: ["total", "name"] },
    prune,
  });
}

/** Self and total by path, as a tree says. */
function flatten(root) {
  const found = new Map();
  const pending = [[root, ""]];
  for (const [node, path] of pending) {
    expect(found.has(path)).toBe(false);
    found.set(path, [node.self, node.total]);
    for (const child of node.children) pending.push([child, path + child.name]);
  }
  return found;
}

/** The same, by adding each case to every prefix of its path. */
function byHand(cases, pathOf) {
  const expected = new Map([["", [0, 0]]]);
  for (const each of cases) {
    const path = pathOf(each);
    for (let length = 0; length <= path.length; length++) {
      const [self, total] = expected.get(path.slice(0, length)) ?? [0, 0];
      expected.set(path.slice(0, length), [
        self + (length === path.length ? each[2] : 0),
        total + each[2],
      ]);
    }
  }
  return expected;
}

const reversed = (path) => [...path].reverse().join("");
const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "c"), maxLength });
// Long repeats reach the comparison of callers by blocks.
const path = fc
  .tuple(word(3), fc.constantFrom("a", "ab", "abc"), fc.oneof(fc.nat(2), fc.nat(130)), word(2))
  .map(([outer, cycle, times, inner]) => outer + cycle.repeat(times) + inner);
const anyCases = fc.array(fc.tuple(path, fc.nat(1), fc.integer({ min: -3, max: 9 })), {
  maxLength: 12,
});

test("both directions agree with adding each stack to its prefixes, under a level of labels", () => {
  fc.assert(
    fc.property(anyCases, (cases) => {
      const tree = treeOf(cases, ["thread", "function"]);
      expect(flatten(nodesOf(tree, cases))).toEqual(
        byHand(cases, ([path, thread]) => thread + path),
      );
      expect(flatten(nodesOf(tree.inverted(), cases))).toEqual(
        byHand(cases, ([path, thread]) => thread + reversed(path)),
      );
    }),
  );
});

test("a row's total counts a stack once, however often it recurses", () => {
  fc.assert(
    fc.property(anyCases, (cases) => {
      const tree = treeOf(cases, ["thread", "function"]);
      const { self, total } = tree.weighRows((entry) => cases[entry][2]);
      const expected = new Map();
      for (const [path, thread, weight] of cases) {
        for (const name of path ? new Set(path) : ["(none)"]) {
          const [own, all] = expected.get(thread + name) ?? [0, 0];
          expected.set(thread + name, [
            own + (!path || path.endsWith(name) ? weight : 0),
            all + weight,
          ]);
        }
      }
      const rows = Array.from(self, (_, row) => {
        const { name, labels } = tree.placeOfRow(row);
        return [labels.thread + name, [self[row], total[row]]];
      });
      expect(rows).toHaveLength(expected.size);
      expect(new Map(rows)).toEqual(expected);
    }),
  );
});

test("nothing below a pruned node becomes an object", () => {
  const cases = [
    ["a" + "b".repeat(500), 0, 1],
    ["c", 0, 9],
  ];
  let described = 0;
  const root = nodesOf(treeOf(cases), cases, { min: 2 }, () => described++);
  expect(root).toMatchObject({ total: 10, omitted: 1, children: [{ name: "c", children: [] }] });
  expect(described).toBe(3);
});

test("an inverted tree has at most two nodes for a stack, however many frames they stand for", () => {
  const table = createStackTable();
  let stack = null;
  const entries = Array.from({ length: 5000 }, (_, i) => {
    stack = table.push(stack, table.frame({ func: { name: `f${i}` } }));
    return { stack, labels: {} };
  });
  expect(new CallTree(entries, groupingOf("function")).inverted().parents).toHaveLength(5001);
});
