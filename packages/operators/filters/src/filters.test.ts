import { type Frame, metrics, type ProfileEvent, type Warning } from "@profpipe/core";
import { emit, samples, weightsOf } from "@profpipe/testing";
import fc from "fast-check";
import { EMPTY, lastValueFrom, merge, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { focus, hide, hideInternal, ignore, own, show, showFrom } from "./index.js";

const profile = samples(`
  main@app.js;parse@app.js;exec@regexp.js 1
  main@app.js;sort@array.js;compare@app.js;concat@array.js 2
  main@app.js;log@log.js;write@io.js 4
  - 8
`);

const typesOnly = emit((out) => {
  const capture = out.begin({ metrics: [metrics.bytes], hasStacks: false });
  capture.allocation({ type: "table", bytes: 1 });
  capture.allocation({ type: "string", bytes: 2 });
  capture.allocation({ type: "userdata", bytes: 4, labels: out.labels({ class: "Player" }) });
});

const bytesOf = async (events) =>
  (await lastValueFrom(events.pipe(toArray()))).map(({ bytes }) => bytes);

async function warningsOf(operator, pattern, events = profile) {
  const warnings: Warning[] = [];
  await weightsOf(events.pipe(operator(pattern, { onWarning: (each) => warnings.push(each) })));
  return warnings;
}

describe("each filter", () => {
  it.each([
    ["focus by name", focus("compare"), { "main;sort;compare;concat": 2 }],
    ["focus by file", focus(/^io\.js$/), { "main;log;write": 4 }],
    ["focus without case", focus("(?i)LOG"), { "main;log;write": 4 }],
    ["ignore", ignore("array|log"), { "main;parse;exec": 1, "-": 8 }],
    [
      "hide",
      hide("array|log"),
      { "main;parse;exec": 1, "main;compare": 2, "main;write": 4, "-": 8 },
    ],
    ["hide everything", hide("."), { "-": 15 }],
    ["show", show("app"), { "main;parse": 1, "main;compare": 2, main: 4, "-": 8 }],
    ["showFrom", showFrom("array|write"), { "sort;compare;concat": 2, write: 4 }],
    ["own", own("app"), { "main;parse": 1, "main;sort;compare": 2, main: 4, "-": 8 }],
    ["own with no frame of one's own", own("exec"), { "main;parse;exec": 1, "-": 14 }],
  ])("%s", async (_, operator, expected) => {
    expect(await weightsOf(profile.pipe(operator))).toEqual(expected);
  });

  it("hides internal frames", async () => {
    expect(await weightsOf(samples("~a;b;~c 1\n~a 2").pipe(hideInternal()))).toEqual({
      b: 1,
      "-": 2,
    });
  });

  it("keeps the stacks of two imports apart", async () => {
    const both = merge(samples("a;b 1"), samples("b;a 2"));
    expect(await weightsOf(both.pipe(showFrom("b")))).toEqual({ b: 1, "b;a": 2 });
  });

  it("walks a very deep stack", async () => {
    const deep = samples(`${"f;".repeat(50_000)}g;f 1`);
    expect(await weightsOf(deep.pipe(focus("g"), own("g"), showFrom("f"), hide("f")))).toEqual({
      g: 1,
    });
  });
});

describe("a pattern", () => {
  it.each([/a/g, /a/y])("is not thrown off by the flag of %s", async (pattern) => {
    expect(await weightsOf(samples("a1;a2;ba;b 1").pipe(hide(pattern)))).toEqual({ b: 1 });
  });

  it("picks only anonymous functions with ^$", async () => {
    expect(await weightsOf(samples("a;@x.js;b 1").pipe(hide("^$")))).toEqual({ "a;b": 1 });
  });

  it.each(["(", "a{2,1}", ""])("is refused at once when it is %j", (pattern) => {
    expect(() => focus(pattern)).toThrow(expect.objectContaining({ code: "usage" }));
  });

  describe.each([focus, ignore, hide, show, showFrom, own])("in %o", (operator) => {
    it("is tried at most once on each frame", async () => {
      const asked: string[] = [];
      const test = ({ func }: Frame) => asked.push(func.name) < 0;
      await weightsOf(samples("a;b 1\nb;a 1\na;b 1\na;b;a 1").pipe(operator(test)));
      expect(asked).toEqual(["a", "b"]);
    });

    it("warns only if it matches nothing", async () => {
      expect(await warningsOf(operator, "nowhere")).toEqual([
        { code: "no-match", message: expect.stringContaining('"nowhere" matches nothing') },
      ]);
      expect(await warningsOf(operator, "write")).toEqual([]);
      expect(await warningsOf(operator, "nowhere", EMPTY)).toEqual([]);
    });

    it("starts afresh on each subscription", async () => {
      let count = 0;
      const shared = operator<ProfileEvent>("write", { onWarning: () => count++ });
      await weightsOf(profile.pipe(shared));
      await weightsOf(samples("a 1").pipe(shared));
      expect(count).toBe(1);
    });
  });
});

describe("on data without stacks", () => {
  it("focus and ignore look at the type and the class", async () => {
    expect(await bytesOf(typesOnly.pipe(focus("^table|Player")))).toEqual([1, 4]);
    expect(await bytesOf(typesOnly.pipe(ignore("userdata")))).toEqual([1, 2]);
  });

  it("the others edit the stack that the types imply", async () => {
    expect(await weightsOf(typesOnly.pipe(hide("userdata")))).toEqual({
      table: 1,
      string: 2,
      Player: 4,
    });
    expect(await weightsOf(typesOnly.pipe(showFrom("Player")))).toEqual({ Player: 4 });
  });

  it("own without a pattern loses nothing, and warns", async () => {
    expect(await bytesOf(typesOnly.pipe(own()))).toEqual([1, 2, 4]);
    expect(await warningsOf(own, undefined, typesOnly)).toMatchObject([{ code: "no-match" }]);
  });
});

it("agrees with the obvious definitions on random stacks", async () => {
  const stack = fc.array(fc.constantFrom("a", "b", "x", "y"), { maxLength: 6 });
  const isMatch = (name: string) => name >= "x";
  const definitions = new Map<typeof focus, (names: string[]) => string[] | false>([
    [focus, (names) => names.some(isMatch) && names],
    [ignore, (names) => !names.some(isMatch) && names],
    [hide, (names) => names.filter((name) => !isMatch(name))],
    [show, (names) => names.filter(isMatch)],
    [showFrom, (names) => names.some(isMatch) && names.slice(names.findIndex(isMatch))],
    [own, (names) => names.slice(0, names.findLastIndex(isMatch) + 1)],
  ]);
  const from = (stacks: (string[] | false)[]) =>
    samples(
      stacks.map((names, i) => (names ? `${names.join(";") || "-"} ${i + 1}` : "")).join("\n"),
    );
  const property = fc.asyncProperty(fc.array(stack), async (stacks) => {
    for (const [operator, define] of definitions) {
      expect(await weightsOf(from(stacks).pipe(operator("x|y")))).toEqual(
        await weightsOf(from(stacks.map(define))),
      );
    }
  });
  await fc.assert(property, { seed: 6 });
});
