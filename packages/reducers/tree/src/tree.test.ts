import { metrics, type ProfileEvent, type Stack } from "@profpipe/core";
import { emit, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom, merge, type Observable } from "rxjs";
import { expect, it } from "vitest";
import { type CallNode, tree, type TreeOptions } from "./index.js";

const rootOf = async (events: Observable<ProfileEvent>, options?: TreeOptions) =>
  (await lastValueFrom(events.pipe(tree(options)))).root;

/** `name total/self(children)`. */
const sketch = ({ children }: CallNode): string =>
  children
    .map(
      (node) =>
        `${node.name} ${node.total}/${node.self}${node.children.length ? `(${sketch(node)})` : ""}`,
    )
    .join(", ");

const profile = samples(`
  main;parse;read  90 thread=1
  main;parse        6 thread=2
  main;draw;read    4 thread=1
  idle              1 thread=2
  -                 2 thread=2
`);

it.each<[TreeOptions, string]>([
  [{}, "main 100/0(parse 96/6(read 90/90), draw 4/0(read 4/4)), idle 1/1"],
  [
    { inverted: true },
    "read 94/0(parse 90/0(main 90/90), draw 4/0(main 4/4)), parse 6/0(main 6/6), idle 1/1",
  ],
  [{ maxDepth: 2, sort: "name" }, "idle 1/1, main 100/0(draw 4/0, parse 96/6)"],
  [{ min: 90 }, "main 100/0(parse 96/6(read 90/90))"],
  [{ noiseFloor: 0.5 }, "main 100/0(parse 96/6(read 90/90)), idle 1/1"],
  [{ by: "thread", maxDepth: 1 }, "1 94/0(main 94/0), 2 9/2(main 6/0, idle 1/1)"],
])("with %j", async (options, expected) => {
  const root = await rootOf(profile, options);
  expect([root.total, sketch(root)]).toEqual([103, expected]);
});

it("shows data without stacks by category and type", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes], hasStacks: false });
    capture.allocation({ type: "table", bytes: 8, labels: out.labels({ category: "ai" }) });
    capture.allocation({ type: "string", bytes: 2 });
  });
  expect(sketch(await rootOf(events))).toBe("ai 8/0(table 8/8), string 2/2");
  expect(sketch(await rootOf(events, { by: "type" }))).toBe("table 8/8, string 2/2");
});

it("takes a stack 100,000 deep with weight at every level", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    const frame = out.frame({ func: { name: "down" } });
    let stack: Stack = null;
    for (let i = 0; i < 100_000; i++)
      capture.sample({ stack: (stack = out.push(stack, frame)), values: [1] });
  });
  let depth = 0;
  for (let node = await rootOf(events); node.children.length > 0; node = node.children[0]) depth++;
  expect(depth).toBe(100_000);
});

it("conserves the weight of merged random streams at every node", () => {
  const line = fc.tuple(
    fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 6 }),
    fc.nat(99),
    fc.nat(2),
  );
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(line), { minLength: 1, maxLength: 3 }),
      fc.boolean(),
      async (streams, inverted) => {
        const events = streams.map((lines) =>
          samples(
            lines
              .map(
                ([names, weight, thread]) => `${names.join(";") || "-"} ${weight} thread=${thread}`,
              )
              .join("\n"),
          ),
        );
        const root = await rootOf(merge(...events), { inverted, by: "thread" });
        expect(root.total).toBe(streams.flat().reduce((sum, [, weight]) => sum + weight, 0));
        const nodes = [root];
        for (const { self, total, children } of nodes) {
          expect(children.reduce((sum, child) => sum + child.total, self)).toBe(total);
          expect(new Set(children.map(({ name }) => name)).size).toBe(children.length);
          nodes.push(...children);
        }
      },
    ),
    { seed: 5 },
  );
});

it.each([{}, { inverted: true }, { min: 5, maxDepth: 2 }])(
  "a lazy tree is the same, for %j",
  async (options) => {
    const [lazy, eager] = await Promise.all(
      [true, false].map((lazy) => rootOf(profile, { ...options, lazy })),
    );
    expect(sketch(lazy)).toBe(sketch(eager));
  },
);
