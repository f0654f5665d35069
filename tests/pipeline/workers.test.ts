import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { pathToFileURL } from "node:url";
import { heapWorkers } from "@profpipe/workers";
import { expect, it } from "vitest";
import { HEAP_SHAPES } from "../../tools/bench/inputs/shapes.js";
import { profpipe } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { outcomeWith, workerScript } from "../support/speedups.js";

const write = writerIn(scratchFolder());
const heapOf = (size: number) => [...HEAP_SHAPES.wide(size, 0)].join("");
const [a, b, c] = [100, 200, 300].map((size) => write(`${size}.json`, heapOf(size)));
const cut = write("cut.json", heapOf(200).slice(0, -300));
const wrong = write("wrong.json", heapOf(300).replace('"size":64', '"size":x'));
const script = (text: string) => pathToFileURL(write(`${text.length}.mjs`, text));

it.each([
  ["the first fault of several", [a, cut, wrong], {}],
  ["a missing file", [a, `${b}.gone`, wrong], {}],
  ["a partial result", [a, cut, c], { partial: true }],
  ["a file among other text", [a, write("log.json", `starting\n${heapOf(200)}`), c], {}],
  ["a file that is given twice", [a, b, b], {}],
  ["another format", [a, write("stacks.txt", "a;b 1\n")], {}],
  ["a worker that throws", [a, b, c], {}, script("throw new Error()")],
  ["a worker that exits", [a, b, c], {}, script("process.exit(1)")],
])("changes nothing about %s", async (_, paths, options, given = workerScript) => {
  const query = { report: "leaks", ...options };
  const workers = heapWorkers({ script: given, workers: 2, leastBytes: 0 });
  const { said } = await outcomeWith([], paths, query);
  expect((await outcomeWith([workers], paths, query)).said).toEqual(said);
});

it("reads the command line's further dumps in a worker, unless that is turned off", () => {
  const paths = [290_000, 300_000].map((size) => write(`${size}.json`, heapOf(size)));
  const log = write("answers", "");
  const spy = script(`import { appendFileSync } from "node:fs";
    process.on("worker", (worker) => worker.once("message", (answer) =>
      appendFileSync(${JSON.stringify(log)}, answer ? "+" : "-")));`);
  const leaks = (PROFPIPE_WORKERS: string) =>
    profpipe(["leaks", ...paths], {
      env: { ...process.env, PROFPIPE_WORKERS, NODE_OPTIONS: `--import=${spy}` },
    });
  const alone = leaks("off");
  expect([alone.status, readFileSync(log, "utf8")]).toEqual([0, ""]);
  expect(leaks("1")).toEqual(alone);
  expect(readFileSync(log, "utf8")).toBe("+");
  expect(leaks("")).toEqual(alone);
  expect(readFileSync(log, "utf8")).toBe(availableParallelism() > 2 ? "++" : "+");
});
