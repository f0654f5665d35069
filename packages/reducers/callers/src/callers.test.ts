import { samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { callers } from "./index.js";

const tableOf = (text, pattern) => lastValueFrom(samples(text).pipe(callers(pattern)));
const linesOf = ({ rows }) => rows.map(({ role, name, total }) => `${role} ${name} ${total}`);

it("counts a call once for a stack, and no function as its own caller", async () => {
  const table = await tableOf(
    `main;parse;expr;parse;expr;parse;token 1
     main;parse;parse;parse 2
     load;parse;token 4
     main;other 8`,
    "^parse$",
  );
  expect(linesOf(table)).toEqual([
    "caller load 4",
    "caller main 3",
    "caller expr 1",
    "callee token 5",
    "callee expr 1",
  ]);
  expect(table).toMatchObject({ total: 15, matched: { self: 2, total: 7 } });
  expect(table.rows[0].share).toBe(4 / 7);
});

it("agrees with a count over each stack", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.constantFrom(..."abcd"), { minLength: 1 })),
      async (more) => {
        const stacks = [["a"], ...more];
        const sums = new Map();
        stacks.forEach((stack, i) => {
          const calls = stack.flatMap((inner, at) => {
            const outer = stack[at - 1] ?? inner;
            if (outer === inner) return [];
            return [
              ...("ab".includes(inner) ? [`caller ${outer}`] : []),
              ...("ab".includes(outer) ? [`callee ${inner}`] : []),
            ];
          });
          for (const call of new Set(calls)) sums.set(call, (sums.get(call) ?? 0) + i + 1);
        });
        const table = await tableOf(
          stacks.map((stack, i) => `${stack.join(";")} ${i + 1}`).join("\n"),
          "a|b",
        );
        expect(linesOf(table).sort()).toEqual([...sums].map((pair) => pair.join(" ")).sort());
      },
    ),
  ));

it.each([
  ["work", ["work"]],
  ["work.js", ["main", "work", ""]],
  ["work.js:9", [""]],
  ["$Game.step", ["$Game.step"]],
])("takes %s for %j", async (pattern, names) => {
  const { functions } = await tableOf(
    "main@work.js#1;work@work.js#5 2\nmain@work.js#1;@work.js#9;$Game.step 1",
    pattern,
  );
  expect(functions.map(({ name }) => name)).toEqual(names);
});

it("refuses a pattern that matches nothing", async () => {
  await expect(tableOf("main 1", "mian")).rejects.toThrow(/no function matches "mian"/);
});
