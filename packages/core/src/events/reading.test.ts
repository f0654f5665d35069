import { concatWith, defer, filter, lastValueFrom, pipe } from "rxjs";
import { expect, it } from "vitest";
import { bySection, collectStacks, type Importer, metrics, read } from "../index.js";

/** A section for each word, with as many samples as it has letters after the first. */
const words: Importer = {
  apiVersion: 1,
  name: "words",
  detect: () => true,
  async read(input, out) {
    await input.lines((name) => {
      const capture = out.begin({ metrics: [metrics.time], name, separate: name !== "all" });
      for (let i = 1; i < name.length; i++) capture.sample({ values: [1] });
    });
  },
};
const file = (name: string, text: string) =>
  read({ name, data: new TextEncoder().encode(text) }, words);
const nothing = filter(() => false);

it.each([
  ["in one pipe", (events) => events.pipe(nothing, collectStacks())],
  ["in RxJS's pipe", (events) => events.pipe(pipe(nothing, collectStacks()))],
  [
    "behind a new stream",
    (events) => events.pipe((source) => defer(() => source), nothing, collectStacks()),
  ],
])("a reducer that gets no event knows the file and its metric %s", async (_, reduce) => {
  const { metric, captures } = await lastValueFrom(reduce(file("a.txt", "all\n")));
  expect([metric, captures[0].origin.source]).toEqual(["time", "a.txt"]);
});

it("a report has the captures of a read that was joined to its own", async () => {
  const both = file("a.txt", "all\n").pipe(concatWith(file("b.txt", "all\n")), collectStacks());
  const { captures } = await lastValueFrom(both);
  expect(captures.map(({ origin }) => origin.source)).toEqual(["a.txt", "b.txt"]);
});

it("sections include those that are empty in the file, but not those that were filtered out", async () => {
  const picked = file("a.txt", "one\nx\ntwo\n").pipe(
    filter(({ origin }) => origin.name === "two"),
    bySection(() => collectStacks()),
  );
  expect((await lastValueFrom(picked)).sections.map(({ name }) => name)).toEqual(["x", "two"]);
});
