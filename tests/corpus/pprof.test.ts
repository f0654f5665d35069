import { read } from "@profpipe/core";
import { pprofImporter } from "@profpipe/importer-pprof";
import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { bytesOf, corpus, textOf } from "../support/paths.js";
import { topRows } from "../support/pprof.js";

test.each([
  ["shop-cpu", "top", {}],
  ["shop-cpu", "top-lines", { by: "line" }],
  ["shop-heap", "top-alloc_space", { metric: "alloc_space" }],
  ["shop-heap", "top-inuse_space", { metric: "inuse_space" }],
])("%s gives the rows of %s, gzipped or not", async (name, answer, options) => {
  const text = textOf(corpus(`pprof/${name}.${answer}.txt`));
  const path = corpus(`pprof/${name}.pb.gz`);
  const nameOf = (row) => (options.by ? `${row.name} ${row.file}:${row.line}` : row.name);
  const expected = [...topRows(text)].filter(([, [, cum]]) => cum > 0).sort();
  expect(expected.length).toBeGreaterThan(20);

  for (const source of [path, bytesOf(path)]) {
    const { rows, total } = await lastValueFrom(
      read(source, [pprofImporter()]).pipe(flat(options)),
    );
    expect(rows.map((row) => [nameOf(row), [row.self, row.total]]).sort()).toEqual(expected);
    expect(total).toBe(Number(/of (\d+)\w* total/.exec(text)[1]));
  }
});

test("the heap profile keeps its sample types and its numeric label", async () => {
  const events = read(corpus("pprof/shop-heap.pb.gz"), pprofImporter());
  const sizes = new Set();
  await events.forEach(({ labels }) => sizes.add(labels.bytes));
  expect(sizes).toContain(262144);
  expect(events.captures[0].origin.metrics).toEqual([
    { name: "alloc_objects", unit: "count" },
    { name: "alloc_space", unit: "bytes" },
    { name: "inuse_objects", unit: "count" },
    { name: "inuse_space", unit: "bytes" },
  ]);
});
