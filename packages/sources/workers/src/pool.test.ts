import { expect, it } from "vitest";
import { Pool } from "./pool.js";

const source = `import { parentPort, threadId } from "node:worker_threads";
  parentPort.on("message", ({ path }) =>
    path === "fatal" ? process.exit(1) : parentPort.postMessage({ path, threadId }));`;
const script = new URL(`data:text/javascript,${encodeURIComponent(source)}`);

async function answersOf(pool, paths) {
  const answers = [];
  for (const awaiter of paths.map((path) => pool.start({ path }))) answers.push(await awaiter());
  return answers;
}

it("gives each job its own answer, from no more workers than it may have", async () => {
  const paths = ["a", "b", "c", "d", "e"];
  const answers = await answersOf(new Pool(script, 2), paths);
  expect(answers.map(({ path }) => path)).toEqual(paths);
  expect(new Set(answers.map(({ threadId }) => threadId)).size).toBe(2);
});

it("gives nothing for the jobs of a worker that ends, and starts another", async () => {
  const pool = new Pool(script, 1);
  expect(await answersOf(pool, ["fatal", "a"])).toEqual([undefined, undefined]);
  expect(await answersOf(pool, ["b"])).toMatchObject([{ path: "b" }]);
});
