import { type HeapObject, read } from "@profpipe/core";
import { v8, v8HeapSnapshot } from "@profpipe/importer-v8";
import { flat } from "@profpipe/reducer-flat";
import { weightsOf } from "@profpipe/testing";
import { count, lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { corpus, corpusFiles, jsonOf } from "../support/paths.js";

const table = (path: string, options = {}) => lastValueFrom(read(path, v8()).pipe(flat(options)));

describe("CPU profiles", () => {
  const path = corpus("v8/tsc.cpuprofile.gz");

  it("gives each function of the compiler its ticks", async () => {
    const { nodes, samples } = jsonOf(path);
    const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
    const expected = new Map();
    for (const id of samples) {
      const { functionName, lineNumber } = frames.get(id);
      const key = `${functionName || "(anonymous)"}:${lineNumber + 1}`;
      expected.set(key, (expected.get(key) ?? 0) + 1);
    }
    const { total, rows } = await table(path, { metric: "samples" });
    const actual = new Map();
    for (const { name, line, self } of rows.filter((row) => row.self > 0)) {
      const key = `${name || "(anonymous)"}:${line ?? 0}`;
      actual.set(key, (actual.get(key) ?? 0) + self);
    }
    expect(total).toBe(2681);
    expect(actual).toEqual(expected);
  });

  it("gives no negative time for the negative delta, and loses none", async () => {
    const { startTime, endTime, timeDeltas } = jsonOf(path);
    const times = (await lastValueFrom(read(path, v8()).pipe(toArray()))).map(
      ({ values }) => values[0],
    );
    expect(timeDeltas.filter((delta) => delta < 0)).toHaveLength(1);
    expect(times.filter((time) => time < 0)).toEqual([]);
    expect(times.reduce((a, b) => a + b)).toBe((endTime - startTime - timeDeltas[0]) * 1000);
  });

  it("reads one from 2018", async () => {
    const events = read(corpus("public/speedscope/simple.cpuprofile"), v8());
    expect(await weightsOf(events, "samples")).toEqual({ "": 1, ";a;b;d": 14, ";a;c;d": 14 });
  });
});

describe("heap profiles", () => {
  it("takes the tree for the authority", async () => {
    expect((await table(corpus("v8/tsc.heapprofile.gz"))).total).toBe(93_613_064);
  });

  it.each(corpusFiles("public/speedscope", /\.heapprofile$/))("reads %s", async (path) => {
    const sum = ({ selfSize, children }) =>
      children.reduce((all, each) => all + sum(each), selfSize);
    expect((await table(path)).total).toBe(sum(jsonOf(path).head));
  });
});

describe("heap snapshots", () => {
  it.each(["chat-before", "chat-after"])("counts the classes of %s", async (name) => {
    const path = corpus(`v8/${name}.heapsnapshot.gz`);
    const { objects, selfBytes, classes } = jsonOf(corpus(`v8/${name}.expected.json`));
    const { total, rows } = await table(path, { by: "class" });
    expect(await lastValueFrom(read(path, v8()).pipe(count()))).toBe(objects);
    expect(total).toBe(selfBytes);
    for (const [wanted, { count, selfBytes: self }] of Object.entries(classes)) {
      expect(rows.find((row) => row.name === wanted)).toMatchObject({ count, self });
    }
  });

  it("gives Julia's objects their classes, whatever their type modulo 256", async () => {
    const path = corpus("julia/heap_excerpt.heapsnapshot.gz");
    const { excerpt, objects: planted } = jsonOf(corpus("julia/heap_excerpt.expected.json"));
    const objects: HeapObject[] = await lastValueFrom(
      read(path, [v8HeapSnapshot()]).pipe(toArray()),
    );
    const [{ heap }] = objects;
    expect([heap.count, heap.edges.count]).toEqual([excerpt.nodes, excerpt.edges]);
    expect(heap.bytes.reduce((a, b) => a + b)).toBe(excerpt.total_self_size);
    for (const { id, name, self_size: bytes } of planted) {
      const object = objects.find(({ index }) => heap.id(index) === String(id));
      expect([object.class, object.bytes]).toEqual([
        name === "<redacted>" ? "String" : name,
        bytes,
      ]);
    }
  });
});
