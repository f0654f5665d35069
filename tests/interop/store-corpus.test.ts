import { join } from "node:path";
import { toBytes } from "@profpipe/core";
import { json } from "@profpipe/exporter-json";
import { createPreset } from "@profpipe/preset";
import { folderSource } from "@profpipe/store";
import { clickhouseSources } from "@profpipe/store-clickhouse";
import { lastValueFrom } from "rxjs";
import { beforeAll, expect, test } from "vitest";
import { corpusCaptures, fixtureCaptures } from "../support/captures.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { startCluster } from "../support/clickhouse.js";
import { scratchFolder } from "../support/paths.js";

// That one is malformed on purpose.
const captures = [...corpusCaptures(), ...fixtureCaptures()].filter(
  ({ name }) => !/out-of-order/.test(name),
);
const cluster = await startCluster();
const stores = [`store:${join(scratchFolder(), "store")}`, cluster.newStore()];
const ids = new Map();

beforeAll(() => {
  const paths = captures.map(({ path }) => path);
  const [first, second] = stores.map((store) => {
    const { status, stderr } = profpipe(["store", "add", store, "--partial", ...paths]);
    expect(status, stderr).toBe(0);
    return new Map(profpipeJson(["store", "list", store]).rows.map(({ name, id }) => [name, id]));
  });
  expect(second).toEqual(first);
  // A file with the events of an earlier one is not listed. A label makes it a capture of its own.
  for (const path of paths.filter((each) => !first.has(each))) {
    for (const store of stores) profpipe(["store", "add", store, path, "--label", `twin=${path}`]);
    ids.set(path, `twin=${encodeURIComponent(path)}`);
  }
  for (const [path, id] of first) ids.set(path, `capture=${id}`);
});

const QUERIES = [
  { report: "top" },
  { report: "tree" },
  { report: "top", own: true, by: ["line"] },
  { report: "top", internal: true, by: ["frame", "thread", "class"] },
];
/** They name the input, or count events and not their weight. */
const OF_INPUT = ["origins", "captures", "sources", "warnings"];

async function answer(preset, source, query) {
  const report = await lastValueFrom(preset.run(source, { ...query, partial: true }));
  // Fractions differ in their last digits when they are added in another order.
  return JSON.parse(new TextDecoder().decode(await toBytes(report, json())), (key, value) => {
    if (OF_INPUT.includes(key)) return undefined;
    return typeof value === "number" && value % 1 ? Number(value.toPrecision(9)) : value;
  });
}

test.each(captures)("$name gives the same reports from a store", async ({ path }) => {
  const preset = createPreset([folderSource(), ...clickhouseSources()], { interactive: true });
  const info = await answer(preset, path, { report: "info" });
  // A store has the stacks that were inferred from a call graph, but not the graph's own totals.
  const isGraph = /importers.callgrind/.test(path);
  const report = isGraph ? "tree" : "top";
  const others = info.metrics.slice(1).map(({ name }) => ({ report, metric: name }));
  const queries = QUERIES.filter((query) => !isGraph || query.report === "tree" || query.internal);
  const figures = (all) => (isGraph ? { ...all, notes: undefined } : all);
  for (const query of [...queries, ...(info.sections ? [] : others)]) {
    const expected = figures(await answer(preset, path, query));
    for (const store of stores) {
      expect(figures(await answer(preset, `${store}?${ids.get(path)}`, query))).toEqual(expected);
    }
  }
});
