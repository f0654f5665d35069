import { framesOf, metrics } from "@profpipe/core";
import { emit, samples, stackText, weightsOf } from "@profpipe/testing";
import fc from "fast-check";
import { concat, lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { foldRecursion } from "./index.js";

const MODES = ["direct", "collapse", "flat", "flatc"] as const;
const folded = async (stack: string, mode?) =>
  (await lastValueFrom(samples(`${stack} 1`).pipe(foldRecursion(mode)))).stack;

test.each([
  // stack, then direct, collapse, flat, flatc
  ["A;B;B;C", "A;B;C", "A;B;C", "A;B;C", "A;B;C"],
  ["A;B;C;B;D", "A;B;C;B;D", "A;B;D", "A;B;D", "A;B;D"],
  ["A;B;C;A;C", "A;B;C;A;C", "A;C", "A;B;C", "A;B;C"],
  ["A:1;A:2;B", "A;B", "A;B", "A;A;B", "A;A;B"],
  ["A@x;A@y", "A;A", "A;A", "A;A", "A;A"],
  ["A;~c;B;~c;D", "A;c;B;c;D", "A;c;D", "A;c;B;c;D", "A;c;D"],
  ["-", "-", "-", "-", "-"],
])("%s", async (stack, ...expected) => {
  const results = await Promise.all(MODES.map((mode) => folded(stack, mode)));
  expect(results.map(stackText)).toEqual(expected);
});

test("collapse is the default", async () => {
  expect(stackText(await folded("A;B;C;A;C"))).toBe("A;C");
});

test.each(["direct", "collapse"])("%s keeps the line of the innermost call", async (mode) => {
  expect(framesOf(await folded("A:1;A:2;B:3;B:4", mode)).map(({ line }) => line)).toEqual([2, 4]);
});

test("an unknown mode is refused at once", () => {
  expect(() => foldRecursion("off" as never)).toThrow("Choose from: direct, collapse, flat, flatc");
});

describe("by address", () => {
  /** `A#1 B'#1` is A at address 1, with B inlined into it. */
  const calls = (text: string, foldByAddress = true) =>
    emit((out) => {
      const frames = text.split(" ").map((word) => {
        const [name, address] = word.split("#");
        return out.frame({ func: { name: name[0] }, inlined: name.endsWith("'"), address });
      });
      const capture = out.begin({ metrics: [metrics.samples], foldByAddress });
      capture.sample({ stack: out.stack(frames), values: [1] });
    });

  test.each([
    ["A#1 A#2 B#3", "A;A;B"],
    ["A#1 A#1 B#3", "A;B"],
    ["A#1 B'#1 A#1 B'#1 C#2", "A;B;C"],
    ["A#1 B'#1 C#2 B'#2", "A;B;C;B"],
    ["A#0 B#0 A#0 C#0", "A;C"],
    ["A B A C", "A;C"],
  ])("%s", async (text, expected) => {
    expect(await weightsOf(calls(text).pipe(foldRecursion("flat")))).toEqual({ [expected]: 1 });
  });

  test("each origin has its own way", async () => {
    const both = concat(calls("A#1 A#2"), calls("A#1 A#2", false));
    expect(await weightsOf(both.pipe(foldRecursion("flat")))).toEqual({ "A;A": 1, A: 1 });
  });
});

const OBVIOUS = {
  direct: (names) => names.filter((name, i) => name !== names[i - 1]),
  collapse: (names) =>
    names.reduce(
      (path, name) => [...(path.includes(name) ? path.slice(0, path.indexOf(name)) : path), name],
      [],
    ),
  flat(names) {
    const before = new Map();
    return names.reduce((path, name) => {
      if (!before.has(name)) before.set(name, path);
      return [...before.get(name), name];
    }, []);
  },
};

test.each(Object.keys(OBVIOUS))(
  "%s agrees with the obvious way, over two imports",
  async (mode) => {
    const ending = fc.array(fc.constantFrom(..."ABCDE"), { minLength: 1, maxLength: 12 });
    // Deep stacks are folded in another way than shallow ones.
    const callers = fc.constantFrom(
      [],
      Array.from({ length: 60 }, (_, i) => `caller${i}`),
    );
    const stack = fc.tuple(callers, ending).map((parts) => parts.flat());
    const stacks = fc.array(stack, { maxLength: 30, size: "max" });
    const textOf = (list) => list.map((names, i) => `${names.join(";")} ${i}`).join("\n");
    const property = fc.asyncProperty(stacks, stacks, async (first, second) => {
      const both = concat(samples(textOf(first)), samples(textOf(second)));
      const events = await lastValueFrom(both.pipe(foldRecursion(mode), toArray()));
      expect(events.map((event) => [stackText(event.stack), event.values[0]])).toEqual(
        [first, second].flatMap((list) =>
          list.map((names, i) => [OBVIOUS[mode](names).join(";"), i]),
        ),
      );
    });
    await fc.assert(property, { seed: 2 });
  },
);

test.each(MODES)("%s copes with a stack 100,000 deep", async (mode) => {
  const names = Array.from({ length: 100_000 }, (_, i) => `f${i % 60_000}`);
  const stack = await folded(names.join(";"), mode);
  expect(stack.depth).toBe(mode === "direct" ? 100_000 : 40_000);
});
