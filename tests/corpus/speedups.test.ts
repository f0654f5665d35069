// Every heap dump gives the same reports and warnings cold, from the cache and from a worker.
import { copyFileSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { heapCache } from "@profpipe/cache";
import { heapWorkers } from "@profpipe/workers";
import { describe, expect, it } from "vitest";
import { corpusCaptures } from "../support/captures.js";
import { corpus, scratchFolder } from "../support/paths.js";
import { outcomeWith, settled, watcher, workerScript } from "../support/speedups.js";

const scratch = scratchFolder();
const workers = heapWorkers({ script: workerScript, workers: 1, leastBytes: 0 });
const isHeap = ({ format }) => /-heap$|heapsnapshot/.test(format);
const heaps = corpusCaptures().filter(isHeap);
const bytecode = corpus("hashlink/heap/leak.hl");

describe.each(heaps)("$name", ({ path, format }) => {
  const options = format === "hashlink-heap" ? { bytecode } : {};
  const folder = mkdtempSync(join(scratch, "cache"));
  const cache = heapCache({ folder, leastBytes: 0 });

  it("is read once, and then comes from the cache", async () => {
    const queries = [
      { report: "retained", limit: 300 },
      { report: "retained", by: ["class"] },
      { report: "retained", by: ["holder"] },
      { report: "summary" },
      { report: "top", by: ["type", "class"] },
      { report: "tree", maxDepth: 6 },
    ];
    for (const [i, query] of queries.entries()) {
      const cold = await outcomeWith([], path, { ...query, ...options });
      const cached = await outcomeWith([cache], path, { ...query, ...options });
      expect(cold.said.result).toMatch(/^\{/);
      expect(cached).toEqual({ said: cold.said, parses: i === 0 ? 1 : 0 });
      await settled(folder);
      const [{ id } = {}] = i === 0 ? JSON.parse(cold.said.result).rows : [];
      if (id) queries.push({ report: "why", target: id });
    }
  });

  it("gives the same by whole shapes as by single objects", async () => {
    const queries = [
      { report: "top", by: ["type", "class"] },
      { report: "retained", by: ["class"], internal: false },
      { report: "retained", by: ["holder"] },
    ];
    for (const query of queries.map((each) => ({ ...each, ...options }))) {
      expect(await outcomeWith([], path, query)).toEqual(
        await outcomeWith([], path, query, [watcher()]),
      );
    }
  });

  it("comes from a worker", async () => {
    const copy = join(mkdtempSync(join(scratch, "copy")), basename(path));
    copyFileSync(path, copy);
    const query = { report: "diff", tree: true, unchanged: true, maxDepth: 6, ...options };
    const cold = await outcomeWith([], [path, copy], query);
    expect(cold.said.result).toMatch(/^\{/);
    expect(await outcomeWith([workers], [path, copy], query)).toEqual({ ...cold, parses: 1 });
  });
});

const pairs = heaps
  .filter(({ name }) => name.includes("before"))
  .map((each) => ({ ...each, paths: [each.path, each.path.replace(/before(?!.*\/)/, "after")] }));

it.each(pairs)("finds the same leaks after $name", async ({ paths, format }) => {
  const query = { report: "leaks", ...(format === "hashlink-heap" && { bytecode }) };
  const folder = mkdtempSync(join(scratch, "cache"));
  const both = [heapCache({ folder, leastBytes: 0 }), workers];
  const { said } = await outcomeWith([], paths, query);
  expect(said.result).toMatch(/^\{/);
  expect(await outcomeWith(both, paths, query)).toEqual({ said, parses: 1 });
  await settled(folder);
  expect(await outcomeWith(both, paths, query)).toEqual({ said, parses: 0 });
});
