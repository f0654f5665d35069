import { metrics } from "@profpipe/core";
import { emit } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { annotatedSource, listing } from "./index.js";

/**
 * Annotates `run`. A stack is like `run:3;price`, with its weight and labels. The functions that the
 * text defines are placed as V8 places them, at their parameters; others are a library's.
 */
async function annotate(text, stacks) {
  const funcOf = (name) => {
    const head = new RegExp(`^[^]*?(function ${name}|const ${name} = )`)
      .exec(text)?.[0]
      .split("\n");
    return head
      ? { name, file: "a.js", line: head.length, column: head.at(-1).length + 1 }
      : { name, file: "lib.js", line: 1, column: 9 };
  };
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    for (const [names, weight, labels = {}] of stacks) {
      const frames = names
        .split(";")
        .map((each) => each.split(":"))
        .map(([name, line = 0]) => out.frame({ func: funcOf(name), line: Number(line) }));
      capture.sample({ stack: out.stack(frames), values: [weight], labels: out.labels(labels) });
    }
  });
  const sourceRoot = {
    find: (path) => ({ path, isInside: true, hasMoved: true, modified: 0, read: () => text }),
  };
  const table = await lastValueFrom(events.pipe(annotatedSource({ sourceRoot, match: "^run$" })));
  const [{ rows, notes }] = listing(table).sections;
  const marked = rows.find(({ number }) => number.startsWith(">"));
  return { table, notes, marked, line: marked && Number(marked.number.slice(1)) };
}

const within = (...body) => `function run(x) {\n  x++;\n  ${body.join("\n  ")}\n}\n`;
const STACKS = [
  ["run:2", 2],
  ["run;price", 98],
];

it("moves a call's total to its line, and says that this is inferred", async () => {
  const { table, marked } = await annotate(within("price(x);"), STACKS);
  expect(table.rows.map(({ total, inferred }) => [total, inferred])).toEqual([
    [0, undefined],
    [2, undefined],
    [98, 98],
    [0, undefined],
  ]);
  expect(table.functions).toMatchObject([{ total: 100, unplacedTotal: 0 }]);
  expect(marked).toMatchObject({ number: "> 3", basis: "inferred" });
});

it.each([
  ["a method", within("x.price?.();"), 3],
  ["two calls on a line", within("price(1) + price(2);"), 3],
  ["a longer name", within("prices();", "price();"), 4],
  [
    "comments and strings",
    within("// price()", "log('price()', /price\\(/);", "price(); /* } */"),
    5,
  ],
  ["a brace in a string", within('log("}", `}`, /}/);', "price();"), 4],
  ["a template", within("log(`it's ${price()}`);"), 3],
  ["a call in the next function", `${within("price();")}function other() {\n  price();\n}`, 3],
  ["the callee's definition", within("const price = () => 1;", "price();"), 4],
  ["types", "function run(x): Promise<{ a: 1 }> {\n  x++;\n  price<T>(x);\n}", 3],
  ["an arrow without braces", "const run = (x) =>\n  x +\n  price(x)\nprice(1)", 3],
  ["two candidates", within("price(1);", "price(2);"), undefined],
  ["a call and a callback", within("price(1);", "x.map(price);"), undefined],
  ["an alias", within("const f = price;", "f();"), undefined],
  ["no candidate", `${within("x();")}price();`, undefined],
])("marks the call or nothing, with %s", async (_, text, expected) => {
  expect((await annotate(text, STACKS)).line).toBe(expected);
});

it("does not take the call of a function within it", async () => {
  const text = within("const each = () => price();", "x();");
  const { line, notes } = await annotate(text, [...STACKS, ["each", 1]]);
  expect([line, notes.at(-1)]).toEqual([
    undefined,
    expect.stringMatching(/^No line is marked: 98 /),
  ]);
});

it("infers nothing from a file that does not fit", async () => {
  const { table, line } = await annotate(within("", "price();"), [...STACKS, ["run:3", 1]]);
  expect([table.functions[0].problem, line]).toEqual([expect.stringMatching(/not fit/), undefined]);
});

it("counts a stack once for a line in recursion", async () => {
  const { table } = await annotate(within("run(x - 1);"), [
    ["run;run;run:3", 5],
    ["run:3", 1],
  ]);
  expect(table.rows.find(({ line }) => line === 3)).toMatchObject({
    self: 6,
    total: 6,
    inferred: 5,
  });
});

it.each([
  [1, 2],
  [3, undefined],
])("with %d in cut stacks against 2 on a line, marks %s", async (weight, expected) => {
  const stacks = [STACKS[0], ["deep", weight, { unplaced: "cut stacks" }]];
  expect((await annotate(within("x();"), stacks)).line).toBe(expected);
});
