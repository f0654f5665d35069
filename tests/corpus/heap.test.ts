import { basename } from "node:path";
import { framesOf, type HeapObject, read } from "@profpipe/core";
import { hashlinkHeap } from "@profpipe/importer-hashlink";
import { luauHeap } from "@profpipe/importer-luau";
import { v8HeapSnapshot } from "@profpipe/importer-v8";
import { leaks, ownership, retained, why } from "@profpipe/reducer-heap";
import { lastValueFrom, type Observable } from "rxjs";
import { describe, expect, test } from "vitest";
import { containing, everyOutput } from "../pipeline/heap-outputs.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { bytesOf, corpus, corpusFiles, jsonOf, scratchFolder } from "../support/paths.js";

const folder = scratchFolder();
const bytecode = corpus("hashlink/heap/leak.hl");
const hashlinkDump = (name: string) => corpus(`hashlink/heap/leak-${name}.hlmemory.dump.gz`);
const luauDump = (name: string) => corpus(`luau/heap/${name}.json.gz`);
const chatDump = (name: string) => corpus(`v8/chat-${name}.heapsnapshot.gz`);
const juliaDump = corpus("julia/heap_excerpt.heapsnapshot.gz");

describe("retained sizes", () => {
  const luauAnswers = corpusFiles("luau/heap", /\.retained\.json$/);
  test.each(luauAnswers.map((path) => [basename(path), path]))(
    "Luau: %s",
    { timeout: 180_000 },
    async (_, path) => {
      const expected = jsonOf(path);
      const events = read(bytesOf(path.replace(".retained", "")), luauHeap());
      const { reachable, unreachable, rows } = await lastValueFrom(events.pipe(retained()));
      expect([reachable, unreachable]).toEqual([expected.reachable, expected.unreachable]);
      expect(rows.reduce((sum, row) => sum + row.retained, 0)).toBe(expected.sumOfAllRetained);
      const top = rows.slice(0, expected.top.length).map((row) => ({ ...row, address: row.id }));
      expect(top).toMatchObject(expected.top);
    },
  );

  test.each(["before", "after"])("V8: chat-%s, by class", async (name) => {
    const expected = jsonOf(corpus(`v8/chat-${name}.expected.json`));
    const events = read(chatDump(name), v8HeapSnapshot());
    const { rows } = await lastValueFrom(events.pipe(retained({ by: "class" })));
    const classes = rows.map(({ name, count, self, retained }) => [
      name,
      { count, selfBytes: self, retainedBytes: retained },
    ]);
    expect(Object.fromEntries(classes)).toMatchObject(expected.classes);
  });

  test.each([
    ["before", "rootTableOnly"],
    ["after", "rootTableOnly"],
    ["before", "rootTableAndStacks"],
    ["after", "rootTableAndStacks"],
  ])("HashLink: leak-%s, %s", async (name, roots) => {
    const { graph } = jsonOf(corpus(`hashlink/heap/leak-${name}.expected.json`));
    const importer = hashlinkHeap({ bytecode, stackRoots: roots === "rootTableAndStacks" });
    const report = await lastValueFrom(read(hashlinkDump(name), importer).pipe(retained()));
    const { reachableBlocks: count, reachableBytes: bytes } = graph.rootTableAndStacks;
    expect(report.reachable).toEqual({ count, bytes });
    for (const [type, sizes] of Object.entries<Record<string, number>[]>(graph[roots].retained)) {
      const expected = sizes.flatMap((size) =>
        Array(size.instances).fill([size.retainedBytesEach, size.retainedBlocksEach]),
      );
      const instances = report.rows.filter((row) => row.name === type);
      expect(
        instances.map((row) => [row.retained, row.retainedCount]),
        type,
      ).toEqual(expected);
    }
  });

  test("Julia: the planted objects", async () => {
    const { objects } = jsonOf(corpus("julia/heap_excerpt.expected.json"));
    const { rows } = await lastValueFrom(read(juliaDump, v8HeapSnapshot()).pipe(retained()));
    for (const { id, field, self_size: self, retained_in_excerpt: retained } of objects) {
      const row = rows.find((each) => each.id === String(id));
      expect(row).toMatchObject({ self, retained });
      if (field !== "planted") expect(row?.path.split(".").at(-1)).toBe(field);
    }
  });
});

describe("leaks names the planted holder first", () => {
  test.each([
    [["before", "after"], 50, 211_472],
    [["after", "after2"], 100, 420_896],
    [["before", "after", "after2"], 150, 632_368],
  ])("Luau: %j", (names, players, bytes) => {
    const { rows } = profpipeJson(["leaks", ...names.map((name) => luauDump(`leak-${name}`))]);
    // From leak.truth.txt: 16 objects for each player.
    expect(rows[0]).toMatchObject({
      path: "Game.Heartbeat.connections",
      count: players * 16,
      bytes,
    });
    expect(JSON.stringify(rows)).not.toContain("chatLog");
  });

  test("V8", () => {
    const { rows } = profpipeJson(["leaks", chatDump("before"), chatDump("after")]);
    expect(rows[0]).toMatchObject({
      path: "clock._events.tick",
      gained: "300 × (anonymous) (chat-server.cjs:16)",
    });
  });

  test("HashLink, and without bytecode the same growth", () => {
    const dumps = [hashlinkDump("before"), hashlinkDump("after")];
    const [named] = profpipeJson(["leaks", ...dumps, "--bytecode", bytecode]).rows;
    expect(named.path).toBe("$EventBus.listeners");
    expect(named.count).toBe(200 * 7);
    expect(profpipeJson(["leaks", ...dumps]).rows[0].bytes).toBeGreaterThan(200 * 4096);
  });

  test("and nothing in a series that shrinks or stands still", async () => {
    for (const names of [
      ["after2", "before"],
      ["after", "after"],
    ]) {
      const events = read(
        names.map((name) => luauDump(`leak-${name}`)),
        luauHeap(),
      );
      expect((await lastValueFrom(events.pipe(leaks()))).rows).toEqual([]);
    }
  });
});

test.each([
  [[luauDump("leak-after2")], "Game.Heartbeat.connections"],
  [[chatDump("after")], "clock._events.tick"],
  [[hashlinkDump("after"), "--bytecode", bytecode], "$EventBus.listeners"],
  [[juliaDump], ".blob"],
])("the first row of the text of retained is the container: %j", (args, path) => {
  const lines = profpipe(["retained", ...args]).stdout.split("\n");
  expect(lines[lines.findIndex((line) => line.includes("holds")) + 1].endsWith(path)).toBe(true);
});

test("HashLink: the bytecode's string constants are in no output, where its names are", () => {
  const constant = "popup ";
  expect(bytesOf(bytecode).includes(constant)).toBe(true);
  const dumps = [hashlinkDump("before"), hashlinkDump("after")];
  const outputs = everyOutput(folder, dumps, ["--bytecode", bytecode]);
  expect(containing(outputs, constant)).toEqual([]);
  expect(containing(outputs, "Popup")).toContain("heap.html");
});

test("why tells the visitors who have left from those who are online", async () => {
  const events = read(chatDump("after"), v8HeapSnapshot());
  const { rows } = await lastValueFrom(events.pipe(why({ class: "Visitor" })));
  expect(rows.map(({ path, count }) => [path, count])).toEqual([
    ["clock._events.tick[*]{(anonymous) (chat-server.cjs:16)}.this", 350],
    ["online[*]", 10],
  ]);
});

test.each<[string, Observable<HeapObject>, number]>([
  ["world", read(luauDump("world"), luauHeap()), 1000],
  ["chain", read(luauDump("chain"), luauHeap()), 1000],
  ["chat-after", read(chatDump("after"), v8HeapSnapshot()), 5000],
  ["leak-after", read(hashlinkDump("after"), hashlinkHeap({ bytecode })), 1000],
])("ownership of %s keeps every byte, on few and shallow stacks", async (_, events, most) => {
  let bytes = 0;
  await events.forEach((event) => (bytes += event.bytes));
  const stacks = new Set<HeapObject["stack"]>();
  await events.pipe(ownership()).forEach((event) => {
    bytes -= event.bytes;
    stacks.add(event.stack);
  });
  expect(bytes).toBe(0);
  expect(stacks).not.toContain(null);
  expect(stacks.size).toBeLessThan(most);
  expect(Math.max(...[...stacks].map((stack) => framesOf(stack).length))).toBeLessThan(20);
});
