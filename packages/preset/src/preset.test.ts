import { mapFrames, metrics, ProfpipeError } from "@profpipe/core";
import { flat } from "@profpipe/reducer-flat";
import { EMPTY, filter, lastValueFrom, map, of } from "rxjs";
import { describe, expect, it } from "vitest";
import { createPreset } from "./index.js";

const folded = (text, name = "in.folded") => ({ name, data: new TextEncoder().encode(text) });
const PROFILE = folded("main;parse;scan 6\nmain;parse 3\nmain;draw 1\n");

const run = (sources, query, plugins = [], options = {}) =>
  lastValueFrom(createPreset(plugins).run(sources, query, options));
const selves = ({ rows }) => Object.fromEntries(rows.map(({ name, self }) => [name, self]));

describe("a query", () => {
  it("is spelled as the flags are, with one value or a list, and survives JSON", async () => {
    const query = {
      report: "top",
      hide: "scan",
      focus: ["parse", "none"],
      per: "3:frame",
      min: "50%",
    };
    expect(selves(await run(PROFILE, JSON.parse(JSON.stringify(query))))).toEqual({
      parse: 3,
      main: 0,
    });
  });

  it("applies its filters in the preset's order, not its own", async () => {
    expect((await run(PROFILE, { report: "top", hide: "scan", focus: "scan" })).total).toBe(6);
  });

  it("gives every row, unless it names text", async () => {
    const many = folded(Array.from({ length: 30 }, (_, i) => `main;f${i}x 1\n`).join(""));
    expect((await run(many, { report: "top" })).rows).toHaveLength(31);
    expect(await run(many, { report: "top", to: "text" })).toMatchObject({ omitted: 6 });
  });

  it.each([
    [{ report: "top", focsu: "x" }, 'the report "top" has no option "focsu"'],
    [{ report: "info", focus: "x" }, 'the report "info" has no option "focus"'],
    [{ report: "tpo" }, 'there is no report "tpo"'],
    [{ report: "top", limit: -1 }, 'the option "limit" cannot be -1. Expected a whole number'],
    [{ report: "top", sort: "weight" }, "Allowed choices are self, total"],
    [{ report: "top", busy: "yes" }, "Expected true or false"],
    [{ report: "top", focus: true }, "Expected a string"],
    [{ report: "top", metric: ["a", "b"] }, "Expected one value"],
    [{ report: "diff" }, "diff compares two runs, not 1"],
  ])("%j is refused", async (query, message) => {
    await expect(run(PROFILE, query)).rejects.toMatchObject({
      code: "usage",
      message: expect.stringContaining(message),
    });
  });

  it("names a file that no importer reads", async () => {
    await expect(run(folded("PERFILE2\0\0"))).rejects.toThrow("a perf.data file");
  });

  it("warns of two runs' filters only where both miss, whatever else their warnings say", async () => {
    const warnings = [];
    const runs = [folded("a;old 1\n", "before"), folded("a;new 1\n", "after")];
    const query = { report: "diff", hide: ["old", "neither. Nor"], where: "source=other" };
    await run(runs, { ...query, where: undefined }, [], {
      onWarning: (each) => warnings.push(each.message),
    });
    await run(runs, { ...query, hide: undefined }, [], {
      onWarning: (each) => warnings.push(each.message),
    });
    expect(warnings).toEqual([
      'hide "neither. Nor" matches nothing.',
      "where source=other matches nothing. Its values are: after.",
    ]);
  });
});

describe("an added operator", () => {
  const rename = (stage) => ({
    apiVersion: 1,
    name: "rename",
    stage,
    options: {
      rename: { type: "string", description: "" },
      renameTo: { type: "string", description: "", value: "lex" },
    },
    operator: (query) =>
      mapFrames((frame) =>
        frame.func.name === query.rename
          ? frame.table.frame({ func: { name: query.renameTo } })
          : frame,
      ),
  });

  it("runs when one of its options is given, with the others' defaults", async () => {
    expect(selves(await run(PROFILE, { report: "top" }, [rename()]))).toHaveProperty("scan", 6);
    expect(
      selves(await run(PROFILE, { report: "top", rename: "scan" }, [rename()])),
    ).toHaveProperty("lex", 6);
  });

  it("comes before the patterns, unless its stage is later", async () => {
    const query = { report: "top", rename: "scan", focus: "lex" };
    expect((await run(PROFILE, query, [rename()])).total).toBe(6);
    expect((await run(PROFILE, query, [rename("values")])).total).toBe(0);
  });

  it("without options has its name for a flag, and is named among the filters", async () => {
    const dropDeep = {
      apiVersion: 1,
      name: "drop-deep",
      operator: () => filter(({ stack }) => stack.depth < 3),
    };
    const named = {
      apiVersion: 1,
      name: "named",
      report: (_, { events, filters }) =>
        events().pipe(
          flat(),
          map((table) => ({ ...table, filters })),
        ),
    };
    const report = await run(PROFILE, { report: "named", dropDeep: true, hide: "main", per: "2" }, [
      dropDeep,
      named,
    ]);
    expect(report).toMatchObject({ total: 2, filters: ["--drop-deep", "--hide main"] });
  });
});

describe("an added source", () => {
  const builds = {
    apiVersion: 1,
    name: "build",
    options: { times: { type: "number", description: "", value: 1 } },
    async open(address, out, { times }) {
      if (address === "build:lost") throw new ProfpipeError("unreadable", "no such build");
      if (address === "build:none") return;
      const capture = out.begin({ metrics: [metrics.samples] });
      capture.sample({
        stack: out.stack([out.frame({ func: { name: address } })]),
        values: [times],
      });
    },
  };

  it("stands beside files, and in a diff", async () => {
    const table = await run(["build:1", PROFILE], { report: "top", times: 5 }, [builds]);
    expect(table).toMatchObject({
      total: 15,
      captures: [{ origin: { source: "build:1" } }, { origin: { source: "in.folded" } }],
    });
    expect(await run([PROFILE, "build:2"], { report: "diff" }, [builds])).toMatchObject({
      before: 10,
      after: 1,
    });
  });

  it("warns of an address without events, and passes on a refusal", async () => {
    expect(await run("build:none", { report: "info" }, [builds])).toMatchObject({
      warnings: [{ code: "empty" }],
    });
    await expect(run("build:lost", {}, [builds])).rejects.toMatchObject({ code: "unreadable" });
  });
});

const fail = () => {
  throw new TypeError("oops");
};

it.each([
  [{ operator: fail }, { odd: true }, 'the operator "odd" failed: oops'],
  [{ operator: () => map(fail) }, { odd: true }, 'the operator "odd" failed: oops'],
  [{ operator: () => undefined }, { odd: true }, "did not return an RxJS operator"],
  [{ report: fail }, { report: "odd" }, 'the reducer "odd" failed: oops'],
  [{ report: () => EMPTY }, { report: "odd" }, 'the reducer "odd" failed: it gave no report'],
  [
    { report: () => of(12) },
    { report: "odd" },
    'the reducer "odd" failed: its result has no "kind"',
  ],
  [{ open: fail }, {}, 'the source "odd" failed: oops', "odd:x"],
])("a plugin's fault names it: %#", async (methods, query, message, source = PROFILE) => {
  await expect(
    run(source, query, [{ apiVersion: 1, name: "odd", ...methods }]),
  ).rejects.toMatchObject({
    code: "plugin",
    message: expect.stringContaining(message),
  });
});

it.each([
  [{ name: "top", report: fail }, 'the name "top" is taken by profpipe itself'],
  [{ name: "odd", operator: fail, stage: "first" }, "must be events, stacks or values"],
  [{ name: "c", open: fail }, "needs two or more lower-case letters"],
  [{ name: "odd" }, "this is not a source, an importer"],
])("refuses the plugin %j", (plugin, message) => {
  expect(() => createPreset([{ apiVersion: 1, ...plugin }])).toThrow(message);
});

describe("an importer's knowledge of its runtime", () => {
  const importer = (runtime) => ({
    apiVersion: 1,
    name: "elixir",
    runtime,
    detect: (head) => head.text.startsWith("elixir "),
    async read(input, out) {
      const capture = out.begin({ metrics: [metrics.samples] });
      await input.lines((line) => {
        const frames = line
          .split(" ")
          .slice(1)
          .map((word) => word.split("@"));
        capture.sample({
          stack: out.stack(frames.map(([name, file]) => out.frame({ func: { name, file } }))),
          values: [1],
        });
      });
    },
  });
  const runtime = {
    isLibrary: (path) => path.startsWith("deps/"),
    stableName: (name) => name.replace(/-fun-\d+-/, "-fun-N-"),
  };

  it("tells own which code is a library's, in place of the general rules", async () => {
    const capture = folded("elixir run@internal/app.js encode@deps\\json.ex");
    expect(selves(await run(capture, { report: "top", own: true }, [importer(runtime)]))).toEqual({
      run: 1,
    });
    expect(selves(await run(capture, { report: "top", own: true }, [importer()]))).toEqual({
      encode: 1,
      run: 0,
    });
  });

  it("tells diff which numbers are serial, behind an operator that copies the origin", async () => {
    const runs = [folded("elixir run-fun-0-@a.ex"), folded("elixir run-fun-7-@a.ex")];
    const query = { report: "diff", per: "1" };
    expect((await run(runs, query, [importer(runtime)])).rows).toEqual([]);
    expect((await run(runs, query, [importer()])).rows).toHaveLength(2);
  });
});

it("an interactive preset reads an input once, and again only for other input options", async () => {
  let reads = 0;
  const resolve = (name) => (reads++, folded("main;a 3\nmain;b 1\n", name));
  const preset = createPreset([], { interactive: true, resolve });
  const totalOf = async (query) =>
    (await lastValueFrom(preset.run("in", { report: "top", ...query }))).total;
  expect(await Promise.all([totalOf({}), totalOf({ focus: "^b$" })])).toEqual([4, 1]);
  expect(reads).toBe(1);
  expect([await totalOf({ weightUnit: "microseconds" }), reads]).toEqual([4000, 2]);
});
