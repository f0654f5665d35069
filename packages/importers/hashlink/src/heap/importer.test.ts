import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { EdgeKind, read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, onTestFinished, test } from "vitest";
import { hashlink } from "../index.js";

const fixture = (name) => fileURLToPath(new URL(`../../fixtures/${name}`, import.meta.url));
const real = gunzipSync(readFileSync(fixture("leak-before.hlmemory.dump.gz")));
const bytecode = fixture("bytecode/leak.hl");

async function load(bytes, importerOptions = {}, options = {}) {
  const reading = read(bytes, hashlink(importerOptions), options);
  const events = await lastValueFrom(reading.pipe(toArray()));
  const heap = events[0]?.heap;
  const edgesOf = ({ index }) => {
    const { first, targets, kind, name } = heap.edges;
    return Array.from({ length: first[index + 1] - first[index] }, (_, i) => {
      const edge = first[index] + i;
      const kindName = Object.keys(EdgeKind).find((key) => EdgeKind[key] === kind(edge));
      return [`${kindName} ${name(edge)}`.trim(), events[targets[edge]]];
    });
  };
  /** The classes along a path of edges. */
  const follow = (from, ...path) =>
    path.map((step) => (from = new Map(edgesOf(from)).get(step)).class);
  return { events, heap, edgesOf, follow, codes: reading.captures[0].warnings.map((w) => w.code) };
}

describe("a real dump", () => {
  test("leads from the static field to the popups' textures", async () => {
    const { events, heap, follow, codes } = await load(real, { bytecode });
    const bus = events[heap.roots.find(({ name }) => name === "$EventBus").index];
    expect(
      follow(
        bus,
        "field listeners",
        "internal array",
        "element 19",
        "variable bound",
        "field texture",
      ),
    ).toEqual(["hl.types.ArrayObj", "array", "(void (enum<game.Event>))", "Popup", "Texture"]);
    expect(events.filter((event) => event.class === "Popup")).toHaveLength(20);
    expect(codes).toEqual([]);
  });

  test("names inherited fields and those of anonymous objects", async () => {
    const { events, follow } = await load(real, { bytecode });
    const first = (name) => events.find((event) => event.class === name);
    expect(follow(first("game.Enemy"), "field pos")).toEqual(["game.Vec"]);
    expect(follow(first("virtual<name:String,next:<...>,weight:f64>"), "field name")).toEqual([
      "String",
    ]);
  });

  const popupsIn = ({ events }) => events.filter((event) => event.class === "Popup").length;

  test("takes its types from bytecode of version 6", async () => {
    // From version 5 on, the header has a count of blobs, and the strings are followed by their data.
    const old = readFileSync(bytecode);
    let at = 4;
    const number = () => {
      const length = old[at] < 0x80 ? 1 : old[at] & 0x40 ? 4 : 2;
      at += length;
      return (
        old.readUintBE(at - length, length) & (length === 1 ? 0x7f : 2 ** (8 * length - 3) - 1)
      );
    };
    const [, ints, floats, strings] = Array.from({ length: 4 }, number);
    const counts = at;
    Array.from({ length: 6 }, number);
    at += ints * 4 + floats * 8;
    at += 4 + old.readInt32LE(at);
    Array.from({ length: strings }, number);
    const parts = [
      old.subarray(0, counts),
      Buffer.alloc(1),
      old.subarray(counts, at),
      Buffer.alloc(4),
      old.subarray(at),
    ];

    const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "v6.hl"), Buffer.concat(parts).fill(6, 3, 4));
    expect(popupsIn(await load(real, { bytecode: join(folder, "v6.hl") }))).toBe(20);
  });

  test("names the program's types when further modules were loaded", async () => {
    // The dump ends with two tables of addresses, each after its count: 554 types, and closures.
    let closures = 1;
    while (real.readInt32LE(real.length - 4 - closures * 8) !== closures) closures++;
    const second = real.length - 4 - closures * 8;
    const first = second - 4 - 554 * 8;
    const longer = (start, end) => {
      const table = Buffer.concat([real.subarray(start, end), Buffer.alloc(8, (start % 7) + 1)]);
      table.writeInt32LE(table.readInt32LE(0) + 1);
      return table;
    };
    const parts = [real.subarray(0, first), longer(first, second), longer(second, real.length)];
    const loaded = await load(Buffer.concat(parts), { bytecode });
    expect([popupsIn(loaded), loaded.codes]).toEqual([20, ["no-names"]]);
  });

  test("says how to get names when there is no bytecode", async () => {
    const { events, codes } = await load(real);
    expect(events.filter((event) => event.class === "type#195")).toHaveLength(20);
    expect(codes).toEqual(["no-names"]);
  });

  test.each([false, true])(
    "with stackRoots %s, stack words are fallbacks or not",
    async (stackRoots) => {
      const { roots } = (await load(real, { stackRoots })).heap;
      const kinds = new Set(roots.map(({ name, fallback }) => `${name === "(stack)"} ${fallback}`));
      expect([...kinds]).toEqual(["false false", `true ${!stackRoots}`]);
    },
  );

  test("cut short, it is truncated, and a partial result has the whole pages", async () => {
    const cut = real.subarray(0, real.length / 2);
    await expect(load(cut)).rejects.toMatchObject({ code: "truncated" });
    const { events, heap, codes } = await load(cut, { bytecode }, { partial: true });
    expect(events.length).toBeGreaterThan(0);
    expect(heap.edges.first).toHaveLength(events.length + 1);
    expect(codes).toEqual(["partial", "no-roots", "no-names"]);
  });

  test.each([
    ["malformed", fixture("overflow.track.dump")],
    ["unreadable", fixture("absent.hl")],
  ])("a wrong file for the bytecode is %s, and is named", async (code, path) => {
    await expect(load(real, { bytecode: path })).rejects.toMatchObject({ code, source: path });
  });
});

describe("a 32-bit dump", () => {
  const words = (...values) => Buffer.from(Int32Array.from(values.flat(Infinity)).buffer);
  const [BASE, ARRAY] = [0xf000_0000, 0x500];
  const page = [
    [ARRAY, 0, 2, 0],
    [BASE + 32, BASE + 32],
    [0, 0],
    [BASE, 0],
  ];
  const dump = ({ blocks = [BASE, 24, BASE + 32, 8], pageSize = 40, types = [0, 0] } = {}) =>
    Buffer.concat([
      Buffer.from("HMD1"),
      words([0, 0, 0, 1], [BASE, 0, pageSize, 0], blocks, 0, page),
      words([1, BASE], 0, [12, ARRAY, -1], types),
    ]);

  test("has an edge for each distinct address in a block", async () => {
    const { events, heap, edgesOf } = await load(dump());
    expect(events.map((event) => [heap.id(event.index), event.type, event.bytes])).toEqual([
      ["0xf0000000", "array", 24],
      ["0xf0000020", "object", 8],
    ]);
    expect(edgesOf(events[0])).toEqual([["element 0", events[1]]]);
  });

  test("from a program compiled to C has no table of types", async () => {
    const { events, codes } = await load(dump({ types: [] }));
    expect([events.length, codes]).toEqual([2, ["no-names"]]);
  });

  test("refuses the bytecode of another program", async () => {
    await expect(load(dump(), { bytecode })).rejects.toMatchObject({
      code: "incompatible",
      reason: "this bytecode has 554 types, but the dump has 0",
    });
  });

  test.each([
    ["malformed", "outside its page", dump({ blocks: [BASE + 32, 16] })],
    ["malformed", "over another", dump({ blocks: [BASE, 24, BASE + 16, 8] })],
    ["malformed", "more data", dump({ types: [0, 0, 0] })],
    ["malformed", "only HMD1", dump().fill("0", 3, 4)],
    ["truncated", "a page", dump({ pageSize: 0x7fff_fff0 })],
  ])("is %s: %s", async (code, reason, bytes) => {
    await expect(load(bytes)).rejects.toMatchObject({
      code,
      reason: expect.stringContaining(reason),
    });
  });
});
