import { existsSync } from "node:fs";
import { basename } from "node:path";
import { read } from "@profpipe/core";
import { luau, luauCpu, luauHeap } from "@profpipe/importer-luau";
import { flat } from "@profpipe/reducer-flat";
import { filter, firstValueFrom, lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { corpus, corpusFiles, jsonOf, textOf } from "../support/paths.js";

const named = (paths) => paths.map((path) => [basename(path), path]);

describe("heap dumps", () => {
  const dumps = corpusFiles("luau/heap", /^(?!.*retained).*\.json(\.gz)?$/);
  const answer = (path, ending) => path.replace(/\.json(\.gz)?$/, ending);

  /** The three tables of heapstat, each as name -> [bytes, count]. */
  function heapstat(text) {
    return text.split("\n\n").map((section) => {
      const rows = section.matchAll(/^(.+?) +(\d+) bytes +(\d+) objects$/gm);
      return new Map([...rows].map(([, name, bytes, count]) => [name, [+bytes, +count]]));
    });
  }

  function add(table, name, bytes, count) {
    if (name === undefined) return;
    const [oldBytes, oldCount] = table.get(name) ?? [0, 0];
    table.set(name, [oldBytes + bytes, oldCount + count]);
  }

  test.each(named(dumps.filter((path) => !path.includes("midsweep"))))(
    "%s gives heapstat's tables, less the filler object",
    async (_, path) => {
      const repaired = answer(path, ".repaired.heapstat.txt");
      const expected = heapstat(
        textOf(existsSync(repaired) ? repaired : answer(path, ".heapstat.txt")),
      );
      const tables = [new Map(), new Map(), new Map()];
      await read(path, luau()).forEach(({ type, labels, bytes }) => {
        [type, labels.userdata, labels.category].forEach((name, i) =>
          add(tables[i], name, bytes, 1),
        );
      });
      add(tables[0], "userdata", 0, 1);
      add(tables[2], /"0":\{"name":"(\w+)"/.exec(textOf(path).slice(-50_000))?.[1] ?? "0", 0, 1);
      expect(tables).toEqual(expected);
    },
  );

  test.each(named(dumps))("%s has the answer's objects, edges and addresses", async (_, path) => {
    const expected = jsonOf(answer(path, ".retained.json"));
    const events = read(path, luauHeap());
    const { heap } = await lastValueFrom(events);
    let weak = 0;
    for (let edge = 0; edge < heap.edges.count; edge++) weak += +heap.edges.isWeak(edge);
    const [{ warnings, counters }] = events.captures;
    const dangling = warnings.find(({ code }) => code === "dangling")?.message.match(/\d+/)[0] ?? 0;

    const bytes = heap.bytes.reduce((sum, size) => sum + size);
    expect({ count: heap.count, bytes }).toEqual(expected.objects);
    expect({ strong: heap.edges.count - weak, weak, dangling: +dangling }).toEqual(expected.edges);
    expect(counters.allocator_bytes).toBe(expected.statsSize >>> 0);
    const sizes = new Map(expected.top.map(({ address, self }) => [address, self]));
    const found = new Map();
    heap.bytes.forEach((size, i) => sizes.has(heap.id(i)) && found.set(heap.id(i), size));
    expect(found).toEqual(sizes);
  });

  test("a total that wrapped at 32 bits is undone, with a warning", async () => {
    const events = read(corpus("luau/heap/overflow.json"), luauHeap());
    await lastValueFrom(events);
    const [{ counters, warnings }] = events.captures;
    expect(counters["allocator_bytes:video"]).toBeGreaterThan(2 ** 31);
    expect(warnings.map(({ code }) => code)).toEqual(["wrapped-bytes"]);
  });

  test.each([
    ["quotes", ['Get"Service"', "Engine\\Physics\\step"]],
    ["utf8", ["größe", "caf\uFFFD"]],
    ["classes", ["Archer", "Unit"]],
  ])("invalid-%s keeps its names", async (kind, names) => {
    const { heap } = await firstValueFrom(read(corpus(`luau/heap/invalid-${kind}.json`), luau()));
    const all = Array.from(heap.bytes, (_, index) => heap.name(index));
    expect(all).toEqual(expect.arrayContaining(names));
  });
});

describe("CPU profiles", () => {
  const profiles = corpusFiles("luau/cpu", /^(?!empty).*\.out$/);
  const perfstatOf = (path) => textOf(path.replace(/out$/, "perfstat.txt"));
  const totalOf = async (events) => (await lastValueFrom(events.pipe(flat()))).total / 1000;
  const inCollector = filter((sample) => sample.labels.state === "gc");

  test.each(named(profiles.filter((path) => !perfstatOf(path).includes("CRASH"))))(
    "%s gives perfstat's rows",
    async (_, path) => {
      const { total, rows } = await lastValueFrom(read(path, luau()).pipe(flat()));
      const title = ({ name, file, line }) => (line > 0 ? `${name} (${file}:${line})` : name);
      const [runtime, ...tables] = perfstatOf(path)
        .replace(/(?<=\d),(?=\d{3})/g, "")
        .split("\n\n");
      expect(total / 1000).toBe(+/\d+/.exec(runtime)[0]);
      ["self", "total"].forEach((column, i) => {
        const expected = [...tables[i].matchAll(/(\d+) usec \(.*?\): (.*)/g)];
        const ours = rows.map((row) => `${row[column] / 1000} ${title(row)}`);
        expect(expected.length).toBe(Math.min(10, rows.length));
        expect(ours).toEqual(expect.arrayContaining(expected.map((m) => `${m[1]} ${m[2]}`)));
      });
    },
  );

  test.each(named(profiles))("%s agrees with the profiler's console summary", async (_, path) => {
    const summary = textOf(path.replace(/out$/, "stdout.txt"));
    const [, seconds, stacks] = /runtime ([\d.]+) seconds, \d+ samples, (\d+) stacks/.exec(summary);
    const samples = read(path, luau());
    expect(await lastValueFrom(samples.pipe(toArray()))).toHaveLength(+stacks);
    expect(((await totalOf(samples)) / 1e6).toFixed(3)).toBe(seconds);
    // In names-spaces, perfstat takes the chunk named GC for the collector. The profiler does not.
    const collector = (await totalOf(samples.pipe(inCollector))) / 1e6;
    expect(collector.toFixed(3)).toBe(/^GC: ([\d.]+)/m.exec(summary)?.[1] ?? "0.000");
  });

  test.each([
    ["commas", ["maps/forest, night.luau", "Workspace.Door,1,2", '[string "local a, b = ..."]']],
    ["semicolons", ["mods/a;b.luau", '[string "local a = 1; local b, c = 2, 3;..."]']],
    ["newline", ["first line\nsecond line"]],
  ])("names-%s, on which perfstat crashes, keeps its chunk names", async (kind, chunks) => {
    const samples = read(corpus(`luau/cpu/names-${kind}.out`), luau());
    const { rows } = await lastValueFrom(samples.pipe(flat()));
    const files = rows.filter(({ name }) => name === "work").map(({ file }) => file);
    expect(files.sort()).toEqual(chunks.sort());
  });

  test("an empty profile says what to try", async () => {
    const samples = read(corpus("luau/cpu/empty.out"), luauCpu());
    expect(await lastValueFrom(samples.pipe(toArray()))).toEqual([]);
    expect(samples.captures[0].warnings[0].message).toContain("--profile=HZ");
  });
});
