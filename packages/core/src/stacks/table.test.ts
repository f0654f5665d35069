import { expect, it } from "vitest";
import { createStackTable, framesOf, perPrefix, type Stack } from "../index.js";

it("gives one object for equal frames and stacks, and two for unequal ones", () => {
  const table = createStackTable();
  const frame = (name: string, file: string, line = 0) =>
    table.frame({ func: { name, file }, line });
  expect(table.stack([frame("a", "f"), frame("b", "f")])).toBe(
    table.stack([frame("a", "f"), frame("b", "f")]),
  );
  expect(frame("a", "bc")).not.toBe(frame("ab", "c"));
  expect(frame("a", "f", 1)).not.toBe(frame("a", "f", 2));
  expect(frame("a", "f", 1).func).toBe(frame("a", "f", 2).func);
});

it("adopts and reduces a very deep stack, visiting each prefix once", () => {
  const [first, second] = [createStackTable(), createStackTable()];
  const frame = first.frame({ func: { name: "__proto__" } });
  let stack: Stack = null;
  for (let i = 0; i < 200_000; i++) stack = first.push(stack, frame);
  const adopted = second.push(stack, frame);
  expect(framesOf(adopted).every((each) => each.table === second)).toBe(true);

  let steps = 0;
  const depthOf = perPrefix(0, (depth) => (steps++, depth + 1));
  expect([depthOf(adopted.parent), depthOf(adopted), steps]).toEqual([200_000, 200_001, 200_001]);
});

it("finds each of very many stacks again, with its frames", () => {
  const table = createStackTable();
  const digits = [..."0123456789"].map((name) => table.frame({ func: { name } }));
  const numbers = Array.from({ length: 100_000 }, (_, i) => String((i * 7919) % 1_000_003));
  const stackOf = (number: string) => table.stack([...number].map((digit) => digits[+digit]));
  const stacks = numbers.map(stackOf);

  expect(numbers.every((number, i) => stackOf(number) === stacks[i])).toBe(true);
  const spelled = stacks.map((stack) =>
    framesOf(stack)
      .map(({ func }) => func.name)
      .join(""),
  );
  expect(spelled).toEqual(numbers);
});
