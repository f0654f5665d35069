import { checkReducer, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { foldedTree } from "./index.js";

const reportOf = (text: string, options = {}, origin = {}) =>
  lastValueFrom(samples(text, origin).pipe(foldedTree(options)));
const nodesOf = (node, level = 0) => [
  { ...node, level },
  ...node.children.flatMap((child) => nodesOf(child, level + 1)),
];
/** `name total self flat`, indented. */
const outline = async (text: string, options = {}) =>
  nodesOf((await reportOf(text, options)).root).map(
    (n) => `${"  ".repeat(n.level)}${n.name} ${n.total} ${n.self} ${n.flat}`,
  );

test.each(["flat", "flatc"])("%s conforms", (mode) => checkReducer(foldedTree({ mode })));

test("a node that was only passed through has a total, but no flat weight", async () => {
  expect(await outline("A;B;A;C 4\nA;B 1\n- 2")).toEqual([
    "(all) 7 2 7",
    "  A 5 0 5",
    "    B 5 1 1",
    "    C 4 4 4",
  ]);
});

test("flatc folds on internal frames even when they are hidden", async () => {
  const text = "A;~c;B;~c 1";
  expect(await outline(text)).toEqual(["(all) 1 0 1", "  A 1 0 1", "    B 1 1 1"]);
  expect(await outline(text, { mode: "flatc" })).toEqual([
    "(all) 1 0 1",
    "  A 1 1 1",
    "    B 1 0 0",
  ]);
  expect(await outline(text, { mode: "flatc", internal: true })).toEqual([
    "(all) 1 0 1",
    "  A 1 0 1",
    "    c 1 1 1",
    "      B 1 0 0",
  ]);
});

test("re-entries add up over samples, and the depth is that of the deepest", async () => {
  const { root } = await reportOf("A;A;A;B 10\nA;A 1");
  expect(nodesOf(root).slice(1)).toMatchObject([
    { name: "A", reentries: 21, recursionDepth: 3 },
    { name: "B", reentries: 0, recursionDepth: 1 },
  ]);
});

test("by function, the lines of a function share a node", async () => {
  const text = "A:1;B 2\nA:2;B 1";
  expect(await outline(text)).toEqual(["(all) 3 0 3", "  A 3 0 3", "    B 3 3 3"]);
  expect((await reportOf(text, { by: "frame" })).root.children.map(({ line }) => line)).toEqual([
    1, 2,
  ]);
});

test("labels become levels at the top, which maxDepth does not count", async () => {
  const text = "A;A;B 4 thread=1\nA 2 thread=2\n- 1";
  expect(await outline(text, { by: "thread", maxDepth: 1 })).toEqual([
    "(all) 7 0 7",
    "  1 4 0 4",
    "    A 4 0 4",
    "  2 2 0 2",
    "    A 2 2 2",
    "  (none) 1 1 1",
  ]);
});

test("a mode of the operator alone is refused", () => {
  expect(() => foldedTree({ mode: "collapse" as never })).toThrow("Choose from: flat, flatc");
});

test("self weights add up to the total, and flat weights partition it", async () => {
  const frame = fc.constantFrom("A", "A:2", "B", "C", "~c", "~d");
  const line = fc.tuple(fc.array(frame, { minLength: 1 }), fc.nat(99));
  const options = fc.record({
    mode: fc.constantFrom("flat", "flatc"),
    by: fc.constantFrom("function", "frame"),
    internal: fc.boolean(),
  });
  const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
  const property = fc.asyncProperty(
    fc.array(line),
    options,
    fc.boolean(),
    async (lines, chosen, foldByAddress) => {
      const text = lines.map(([frames, weight]) => `${frames.join(";")} ${weight}`).join("\n");
      const { root, total } = await reportOf(text, chosen, { foldByAddress });
      expect([total, root.total, sum(nodesOf(root), "self")]).toEqual(Array(3).fill(sum(lines, 1)));
      for (const node of nodesOf(root)) {
        expect(node.flat).toBe(node.self + sum(node.children, "flat"));
        expect(node.total).toBeGreaterThanOrEqual(node.flat);
        for (const child of node.children) expect(child.total).toBeLessThanOrEqual(node.total);
      }
    },
  );
  await fc.assert(property, { seed: 3 });
});

test("copes with a stack 100,000 deep", async () => {
  const names = Array.from({ length: 100_000 }, (_, i) => `f${i % 50_000}`);
  let [node] = (await reportOf(`${names.join(";")} 1`)).root.children;
  while (node.children.length > 0) [node] = node.children;
  expect(node).toMatchObject({ name: "f49999", self: 1, total: 1, recursionDepth: 2 });
});
