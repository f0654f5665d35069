import { createHeapBuilder, metrics, type ProfileEvent } from "@profpipe/core";
import { emit, parseStack, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom, merge, type Observable } from "rxjs";
import { expect, it } from "vitest";
import { flat, type FlatOptions, type FlatTable } from "./index.js";

const tableOf = (events: Observable<ProfileEvent>, options?: FlatOptions) =>
  lastValueFrom(events.pipe(flat(options)));
const linesOf = ({ rows }: Pick<FlatTable, "rows">) =>
  rows.map(({ name, line, self, total }) => `${name}${line ? `:${line}` : ""} ${self} ${total}`);

const profile = samples(`
  main@a:1;parse@b:5;parse@b:6  4 thread=1
  main@a:1;parse@b:5            3 thread=2
  main@a:2                      2 thread=1
  -                             1
`);

it.each<[FlatOptions, string[]]>([
  [{}, ["parse 7 7", "main 2 9", "(none) 1 1"]],
  [{ by: "line" }, ["parse:6 4 4", "parse:5 3 7", "main:2 2 2", "(none) 1 1", "main:1 0 7"]],
  [{ by: "file" }, ["b 7 7", "a 2 9", "(none) 1 1"]],
  [{ by: "thread" }, ["1 6 6", "2 3 3", "(none) 1 1"]],
  [
    { by: ["thread", "function"] },
    ["parse 4 4", "parse 3 3", "main 2 6", "(none) 1 1", "main 0 3"],
  ],
  [{ sort: "total", limit: 2 }, ["main 2 9", "parse 7 7"]],
  [{ sort: "none", min: 7 }, ["parse 7 7", "main 2 9"]],
])("with %j", async (options, expected) => {
  const table = await tableOf(profile, options);
  expect([table.total, linesOf(table)]).toEqual([10, expected]);
});

it("keeps functions of one name apart by file and definition", async () => {
  expect((await tableOf(samples("f@a#1 1\nf@a#2 1\nf@b#1 1"))).rows).toHaveLength(3);
});

it("lists an allocation of size 0, but no row for what has another metric", async () => {
  const events = emit((out) => {
    const capture = out.begin({
      metrics: [metrics.bytes, metrics.count, { name: "cast", unit: "count" }],
    });
    capture.allocation({ stack: parseStack(out, "empty"), bytes: 0, count: 2 });
    capture.sample({ stack: parseStack(out, "convert"), values: [0, 0, 5] });
  });
  expect((await tableOf(events)).rows).toMatchObject([{ name: "empty", self: 0, count: 2 }]);
  expect(linesOf(await tableOf(events, { metric: "cast" }))).toEqual(["convert 5 5"]);
  await expect(tableOf(events, { metric: "time" })).rejects.toThrow("bytes, count, cast");
});

it("shows a heap by type, and by the labels that its origin suggests", async () => {
  const events = emit((out) => {
    const heap = createHeapBuilder();
    heap.object(heap.shape({ type: "table" }), 100);
    heap.object(heap.shape({ type: "userdata", class: "Part", labels: { userdata: "Part" } }), 20);
    heap.object(heap.shape({ type: "userdata" }), 3);
    const origin = {
      metrics: [metrics.bytes, metrics.count],
      hasStacks: false,
      breakdowns: ["userdata"],
    };
    return out.begin(origin).heap(heap.build());
  });
  const table = await tableOf(events);
  expect(linesOf(table)).toEqual(["table 100 100", "userdata 23 23"]);
  expect((table.related as FlatTable[]).map(linesOf)).toEqual([["Part 20 20"]]);
  expect(linesOf(await tableOf(events, { by: "class" }))).toEqual([
    "table 100 100",
    "Part 20 20",
    "userdata 3 3",
  ]);
});

it("agrees with a plain count on merged random streams, and conserves their weight", () => {
  const sample = fc.record({
    names: fc.array(fc.constantFrom("a", "b", "c", "__proto__"), { maxLength: 8 }),
    weight: fc.integer({ min: 1, max: 1000 }),
    thread: fc.constantFrom("1", "2"),
  });
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(sample), { minLength: 1, maxLength: 3 }),
      async (streams) => {
        const events = streams.map((stream) =>
          samples(
            stream
              .map(
                ({ names, weight, thread }) =>
                  `${names.join(";") || "-"} ${weight} thread=${thread}`,
              )
              .join("\n"),
          ),
        );
        const { rows, total } = await tableOf(merge(...events), { by: ["thread", "function"] });
        const sum = (items: { weight: number }[]) =>
          items.reduce((so, { weight }) => so + weight, 0);
        expect(total).toBe(sum(streams.flat()));
        expect(rows.reduce((so, { self }) => so + self, 0)).toBe(total);
        for (const row of rows.filter(({ name }) => name !== "(none)")) {
          const own = streams.flat().filter(({ thread }) => thread === row.labels?.thread);
          expect(row.self).toBe(sum(own.filter(({ names }) => names.at(-1) === row.name)));
          expect(row.total).toBe(sum(own.filter(({ names }) => names.includes(row.name))));
        }
      },
    ),
    { seed: 4 },
  );
});
