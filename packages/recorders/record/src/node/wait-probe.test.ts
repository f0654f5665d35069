import { expect, it } from "vitest";
import { ThreadWaits } from "./thread-waits.js";
import { withWaits } from "./wait-probe.js";

const BATCH = { originMs: 0, isServing: false, sites: [], stacks: [], rows: "" };

/** A thread answers each fetch, or refuses it. The last is at its end. */
async function failureAfter(answers, isMain) {
  const left = [...answers];
  const session = {
    isClosed: false,
    on() {},
    async post() {},
    evaluate: async () => ({ objectId: "1" }),
    async callOn(_, method) {
      if (!["read", "stop"].includes(method) || left.shift()) return BATCH;
      throw new Error("Execution was terminated");
    },
  };
  const waits = new ThreadWaits();
  const probe = withWaits({ start: async () => 0, save: async () => 0 }, session, waits, isMain);
  await probe.start();
  for (const i of answers.keys()) await probe.save(i < answers.length - 1 ? "periodic" : "last");
  expect(left).toEqual([]);
  return waits.failure;
}

it.each([
  ["a worker that answers again", [false, true], false],
  ["the main thread at its end", [true, false], true],
])("reports a fetch that was refused by %s", async (_, answers, isMain) => {
  expect(await failureAfter(answers, isMain)).toBe(
    "fetching them failed (Execution was terminated)",
  );
});

it("does not report a worker that is ending, or a thread that always answers", async () => {
  expect(await failureAfter([true, false, false], false)).toBeUndefined();
  expect(await failureAfter([true, true], true)).toBeUndefined();
});
