import { read, runtimeOf } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { chromeTrace } from "./index.js";

async function load(traceEvents, options = {}, others = {}) {
  const text = JSON.stringify({ traceEvents, ...others });
  const reading = read(Buffer.from(text), [chromeTrace(options)], options);
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const [{ warnings, origin }] = reading.captures;
  const rows = samples.map(
    ({ stack, values, labels }) =>
      `${stackText(stack)} ${values[0] / 1000}${labels.unplaced ? "?" : ""}`,
  );
  return { samples, origin, warnings, rows: rows.join(", ") };
}

/** `B a 0, X b 1 2` are phases, names, times and durations. An event named `z` is on a second thread. */
const eventsOf = (text) =>
  text.split(", ").map((each) => {
    const [ph, name, ts, dur] = each.split(" ");
    const tid = name === "z" ? 2 : 1;
    return { ph, name, ts: +ts, dur: dur && JSON.parse(dur), id: 1, pid: 1, tid };
  });
const main = (name) => ({ ph: "M", name: "thread_name", pid: 1, tid: 1, args: { name } });
const WRITERS = {
  other: main("main"),
  node: main("JavaScriptMainThread"),
  browser: main("CrRendererMain"),
};

// A `?` is for unplaced time.
it.each([
  ["other", "B a 0, X b 2 3, X z 8 1", "a 2?, a;b 3, a 4?, z 1", false],
  ["other", "B a 0, X b 2 3", "a 2?, a;b 3", true],
  ["other", "X a 0 1, B b 1", "a 1", true],
  ["node", "B a 0, X b 2 3", "a 2?, a;b 3", false],
  ["node", "X RunTimers 0 0, X AtExit 8 1", "RunTimers 8?, RunTimers;AtExit 1", false],
  ["browser", "X a 0 1, B b 1", "a 1", false],
  ["browser", "X a 0 4, X b 1, X c 6 1", "a 1, a;b 3?, c 1", false],
  ["browser", "X a 0 -1, X z 1 8", "a 9?, z 8", false],
  ["other", "X z 0 1, E a 5", "z 1", true],
  ["browser", "X z 0 1, X b 2 1, E a 5", "a 2?, a;b 1, a 2?, z 1", false],
  ["browser", "X a 0 1, X b 1 null", "a 1", true],
  ["other", "X a 0 1, X b 1 -5", "a 1", true],
  ["other", "X a 0 10, X b 7 20", "a 7, b 3?, b 17", false],
  ["other", "X a 0 5, b w 1, e w 4", "a 5", false],
  ["other", "e w 4, X a 0 5, b w 1", "a 5", false],
  ["other", "X a 0 5, b w 1, e w 21, X a 20 5", "a 5, a 5", true],
  ["other", "X a 0 5, S w 1, F w 9", "a 5", true],
  ["other", "X a 0 5, b w 1", "a 5", true],
  ["other", "X a 0 5, b z 1, e z 4", "a 5", true],
  ["node", "X a 0 5, b w 1, e w 9, b v 2", "a 5", false],
])("in a trace of %s, %s is %s, and incomplete: %s", async (writer, events, expected, isLost) => {
  const { rows, warnings } = await load([...eventsOf(events), WRITERS[writer]]);
  expect([rows, warnings.map(({ incomplete = false }) => incomplete)]).toEqual([
    expected,
    [isLost],
  ]);
});

it("reads clang's headers, which share an id and are written as they end", async () => {
  const header = (detail, from, until) =>
    eventsOf(`b Source ${from}, e Source ${until}`).map((event) => ({
      ...event,
      cat: "Source",
      id: 0,
      args: event.ph === "b" ? { detail } : undefined,
    }));
  const events = [...header("inner.h", 0, 2), ...header("outer.h", 0, 7)];
  expect(await load(events, { eventArgs: "detail" })).toMatchObject({
    rows: "Source outer.h;Source inner.h 2, Source outer.h 5",
    warnings: [],
  });
});

/** A profile with ticks at 1 and 2 µs, in the innermost of `names`. */
function profile(id, names, head = {}, chunk = {}) {
  const nodes = names.map((functionName, i) => ({
    id: i + 1,
    parent: i || undefined,
    callFrame: { functionName, url: "https://shop.example/app.js?v=1" },
  }));
  const cpuProfile = { nodes, samples: [names.length, names.length], ...chunk };
  return [
    ["Profile", { startTime: 0, ...head }],
    ["ProfileChunk", { cpuProfile, timeDeltas: [1, 1] }],
  ].map(([name, data]) => ({ ph: "P", name, id, pid: 1, tid: 1, ts: 0, args: { data } }));
}

it.each([
  [["SelfProfiling", "Inspector", "Internal"], "Internal"],
  [["SelfProfiling", "Inspector"], "Inspector"],
  [["SelfProfiling"], "SelfProfiling"],
])("of the profilers %j, takes %s", async (sources, best) => {
  const { rows } = await load(sources.flatMap((source) => profile(source, [source], { source })));
  expect(rows).toBe(`${best} 1, ${best} 0`);
});

it.each([
  [{ startTime: 9e10, endTime: 9e10 + 5 }, "a 1, a 3"],
  [{ endTime: 9e10 }, "a 1, a 0"],
])("does not mix the clock of the chunk %j with the profile's", async (chunk, expected) => {
  expect((await load(profile(1, ["a"], {}, chunk))).rows).toBe(expected);
});

it.each([
  ["main", 200, undefined],
  ["main", 254, "cut stacks"],
  ["walk", 127, "cut stacks"],
])("labels %s and %d calls of walk with %s", async (first, depth, label) => {
  const { samples } = await load(profile(1, [first, ...Array(depth).fill("walk")]));
  expect(samples[0].labels.unplaced).toBe(label);
});

it.each([false, true])(
  "offers a script's map by its file, showing strings: %s",
  async (showStrings) => {
    const sourceMaps = [
      null,
      { url: "https://shop.example/app.js?v=1", sourceMap: { version: 3 } },
    ];
    const { origin, samples } = await load(
      profile(1, ["a"]),
      { showStrings },
      { metadata: { sourceMaps } },
    );
    const { file } = samples[0].stack.frame.func;
    expect(runtimeOf(origin).sourceMapOf(file).map).toEqual({ version: 3 });
  },
);
