import { framesOf, mapFrames, mapStacks, withFields } from "@profpipe/core";
import { catchError, EMPTY, filter, identity, last, map, Observable, tap } from "rxjs";
import { expect, it } from "vitest";
import { checkOperator } from "./index.js";

const failedChecks = (operator, options?) =>
  checkOperator(operator, options).then(
    () => [],
    (error) => error.failures.map(({ check }) => check),
  );

const withoutBeta = () => mapFrames((frame) => (frame.func.name === "beta" ? null : frame));

it("passes sound operators", async () => {
  expect(await failedChecks(withoutBeta(), { conservesWeight: true })).toEqual([]);
  expect(await failedChecks(filter((event) => event.stack !== null))).toEqual([]);
  expect(await failedChecks(map((event) => ({ ...event, labels: { tier: 1 } })))).toEqual([]);
});

const depthOf = (stack) => (stack ? depthOf(stack.parent) + 1 : 0);

function keepsCounting() {
  let seen = 0;
  return filter(() => seen++ < 4);
}

/** Right within one import, where an id stands for one stack. */
const byId = (source) =>
  new Observable((subscriber) => {
    const stacks = new Map();
    const recall = (event) => {
      if (!stacks.has(event.stack?.id)) stacks.set(event.stack?.id, event.stack);
      return withFields(event, stacks.get(event.stack?.id));
    };
    return source.pipe(map(recall)).subscribe(subscriber);
  });

const byName = () =>
  mapStacks((stack) => {
    const lists = {};
    for (const frame of framesOf(stack)) (lists[frame.func.name] ??= []).push(frame);
    return stack;
  });

it.each([
  ["events", tap((event) => (event.stack = null))],
  ["events", map((event) => event.stack)],
  ["events", map((event) => ({ ...event, values: [NaN, 1] }))],
  ["weight", filter((event) => event.stack !== null), { conservesWeight: true }],
  ["reuse", keepsCounting()],
  ["merge", byId],
  ["names", byName()],
  ["depth", tap((event) => depthOf(event.stack))],
  ["errors", catchError(() => EMPTY)],
  [
    "cancellation",
    (source) =>
      new Observable(
        (subscriber) =>
          void source.pipe(identity).subscribe({
            next: (event) => subscriber.next(event),
            error: (error) => subscriber.error(error),
            complete: () => subscriber.complete(),
          }),
      ),
  ],
])("fails the check %s, and no other", async (check, operator, options = {}) => {
  expect(await failedChecks(operator, options)).toEqual([check]);
});

it("fails an operator that counts on a first event", async () => {
  expect(await failedChecks(last())).toEqual(["empty"]);
});
