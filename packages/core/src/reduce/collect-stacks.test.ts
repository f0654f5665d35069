import { from, lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import {
  bySection,
  collectStacks,
  createOutput,
  framesOf,
  metrics,
  type OriginInit,
  type ProfileEvent,
  type Stacks,
  type StacksOptions,
} from "../index.js";

/** An input with a stack table of its own. Each line is a stack such as `a;b` and its values. */
function input(source: string, ...sections: [Partial<OriginInit>, ...string[]][]) {
  const events: ProfileEvent[] = [];
  const out = createOutput({
    format: "test",
    source,
    sink: { next: (event) => void events.push(event) },
  });
  for (const [init, ...lines] of sections) {
    const capture = out.begin({ metrics: [metrics.samples], ...init });
    for (const [names, ...values] of lines.map((line) => line.split(" "))) {
      const stack = out.stack(names.split(";").map((name) => out.frame({ func: { name } })));
      capture.sample({ stack, values: values.map(Number) });
    }
  }
  return { events, captures: out.captures };
}

const collect = (inputs: { events: ProfileEvent[] }[], options?: StacksOptions) =>
  lastValueFrom(from(inputs.flatMap(({ events }) => events)).pipe(collectStacks(options)));

const linesOf = ({ entries }: Stacks) =>
  entries.map(({ stack, values }) =>
    [
      framesOf(stack)
        .map(({ func }) => func.name)
        .join(";"),
      ...values,
    ].join(" "),
  );

it("matches the stacks of different imports by content, into one table", async () => {
  const stacks = await collect([
    input("a", [{}, "main;x 1", "main;y 2"]),
    input("b", [{}, "z 4", "main;y 8"]),
    input("c", [{}, "main;x 16"]),
  ]);
  expect(linesOf(stacks)).toEqual(["main;x 17", "main;y 10", "z 4"]);
  expect(new Set(stacks.entries.map(({ stack }) => stack?.frame.table)).size).toBe(1);
});

it("keeps the metrics that all inputs share, whatever their order", async () => {
  const { time, samples, bytes } = metrics;
  const stacks = await collect([
    input("a", [{ metrics: [time, bytes, samples] }, "f 100 7 1"]),
    input("b", [{ metrics: [samples, time] }, "f 2 30"]),
  ]);
  expect([stacks.metrics, linesOf(stacks)]).toEqual([[time, samples], ["f 130 3"]]);
});

it("refuses to mix units, naming both inputs", async () => {
  const inputs = [
    input("cpu.out", [{ metrics: [metrics.time] }, "f 1"]),
    input("heap.json", [{ metrics: [metrics.bytes] }, "f 1"]),
  ];
  await expect(collect(inputs)).rejects.toThrow(/heap\.json.*cpu\.out/);
});

it("keeps time order only when asked, and only for an ordered origin", async () => {
  const lines = ["a 1", "a 1", "b 1", "a 1"];
  const timeline = await collect([input("t", [{ ordered: true }, ...lines])], { keepOrder: true });
  expect([timeline.ordered, linesOf(timeline)]).toEqual([true, ["a 2", "b 1", "a 1"]]);
  const merged = await collect([input("t", [{}, ...lines])], { keepOrder: true });
  expect([merged.ordered, linesOf(merged)]).toEqual([false, ["a 3", "b 1"]]);
});

it("takes an empty capture's metric from its record", async () => {
  const empty = input("e", [{ metrics: [metrics.time] }]);
  expect((await collect([empty], { from: empty })).metrics).toEqual([metrics.time]);
});

it("never adds separate sections, and pairs them across inputs by name and ordinal", async () => {
  const section = (name: string) => ({ name, separate: true });
  const a = input("a", [section("arena"), "f 1"], [section("idle")], [section("arena"), "f 2"]);
  const b = input("b", [section("arena"), "f 10"], [section("arena"), "f 20"]);
  await expect(collect([a])).rejects.toMatchObject({ code: "incompatible" });

  const reducer = bySection((from) => collectStacks({ from }), {
    from: { captures: [...a.captures, ...b.captures] },
  });
  const { sections } = await lastValueFrom(from([...a.events, ...b.events]).pipe(reducer));
  expect(sections.map((each) => [each.name, ...linesOf(each)])).toEqual([
    ["arena", "f 11"],
    ["idle"],
    ["arena#2", "f 22"],
  ]);
});
