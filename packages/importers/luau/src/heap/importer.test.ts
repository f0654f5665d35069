import { readFileSync } from "node:fs";
import { EdgeKind, read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { luau, luauHeap } from "../index.js";

const fixture = (name) => readFileSync(new URL(`../../fixtures/${name}`, import.meta.url), "utf8");
const tiny = fixture("tiny.json");

async function* chunked(text, size) {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

/** Everything that the importer says of a dump, in a form that does not depend on its order. */
async function load(text, { chunk = 1 << 20, importers = luau(), ...options } = {}) {
  const reading = read(chunked(text, chunk), importers, options);
  const events = await lastValueFrom(reading.pipe(toArray()));
  const objects = {};
  for (const { heap, index, type, class: finer, bytes, labels } of events) {
    const { first, targets } = heap.edges;
    const edges = [];
    for (let edge = first[index]; edge < first[index + 1]; edge++) {
      const kind = Object.keys(EdgeKind).find((key) => EdgeKind[key] === heap.edges.kind(edge));
      const weak = heap.edges.isWeak(edge) && "weak";
      const parts = [weak, kind, heap.edges.name(edge), heap.id(targets[edge])];
      edges.push(parts.filter(Boolean).join(" "));
    }
    const [name, text] = [heap.name(index), heap.text(index)];
    objects[heap.id(index)] = { type, class: finer, bytes, ...labels, name, text, edges };
  }
  const heap = events[0]?.heap;
  const roots = heap?.roots.map(({ index, name }) => `${name} ${heap.id(index)}`.trim());
  const [{ counters, warnings }] = reading.captures;
  return { objects, roots, counters: { ...counters }, codes: warnings.map(({ code }) => code) };
}

/** A dump as Luau writes it, from lines such as `0x10 table ,"array":["0x20"]`. */
function dump(objects, stats = '"size":99,\n"categories":{\n"none":{}\n}') {
  const lines = objects.map((line) => {
    const [, address, type, rest = ""] = /^(\S+) (\S+) ?(.*)$/s.exec(line);
    return `"${address}":{"type":"${type}","cat":0,"size":16${rest}},\n`;
  });
  const [root] = objects[0].split(" ");
  return (
    `{"objects":{\n${lines.join("")}"0":{"type":"userdata","cat":0,"size":0}\n},"roots":{\n` +
    `"mainthread":"${root}","registry":"${root}"},"stats":{\n${stats}\n}}\n`
  );
}

const string = (address, text) => `${address} string ,"data":"${text}"`;
const sortKeys = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;

describe("the same dump", () => {
  test("has the objects that JSON.parse finds, less the filler", async () => {
    const { 0: filler, ...expected } = JSON.parse(tiny).objects;
    const { objects, counters } = await load(tiny);
    const brief = (all, f) => Object.entries(all).map(([id, object]) => [id, ...f(object)]);
    expect(filler.size).toBe(0);
    expect(brief(objects, (o) => [o.type, o.bytes, o.category, o.text])).toEqual(
      brief(expected, (o) => [o.type, o.size, ["main", "demo"][o.cat], o.data]),
    );
    expect(counters).toEqual({
      allocator_bytes: 54508,
      "allocator_bytes:main": 52732,
      "allocator_bytes:demo": 1776,
    });
  });

  test.each([
    ["with CRLF", tiny.replaceAll("\n", "\r\n")],
    ["with blank lines", tiny.replaceAll("\n", "\n\n")],
    ["without a final newline", tiny.trimEnd()],
    ["with a point in its numbers", tiny.replace(/":\d+/g, "$&.0")],
    ["minified", JSON.stringify(JSON.parse(tiny))],
    ["pretty-printed with sorted keys", JSON.stringify(JSON.parse(tiny), sortKeys, "\t")],
    ["with its roots first", JSON.stringify({ roots: 0, stats: 0, ...JSON.parse(tiny) })],
  ])("reads alike %s", async (_, text) => {
    expect(await load(text)).toEqual(await load(tiny));
  });

  test("reads alike between console lines, with a warning", async () => {
    const text = `$ game\n{"level":"info"}\n${tiny}done in 3 s\n{"level":"bye"}`;
    expect(await load(text)).toEqual({ ...(await load(tiny)), codes: ["skipped-text"] });
  });

  test("takes a logger's object for console text, whatever its later keys", async () => {
    const line = '{"level":"info","objects":{"players":3}}';
    const text = `${line}\r${tiny}${line}\n`;
    const events = await load(text, { importers: luauHeap() });
    expect(events).toEqual({ ...(await load(tiny)), codes: ["skipped-text"] });
  });

  test.each([1, 7, 100])("reads alike in chunks of %i bytes", async (chunk) => {
    // Behind the 64 KiB that are joined to detect the format.
    const text = " ".repeat(70_000) + fixture("invalid-classes.json");
    expect(await load(text, { chunk, importers: luauHeap() })).toEqual(await load(text));
  });
});

describe("edges", () => {
  const table = (mode) =>
    dump([
      '0x1 table ,"pairs":["0x2","0x3","0x5","0x4",null,"0x5"],"array":["0x2","0x5"],"metatable":"0x6"',
      ...["0x2", "0x3", "0x4"].map((address) => `${address} table`),
      string("0x5", "name"),
      '0x6 table ,"pairs":["0x7","0x8"]',
      string("0x7", "__mode"),
      string("0x8", mode),
    ]);

  test.each([
    ["", []],
    ["k", ["key 0x2"]],
    ["v", ["element 0x3", "field name 0x4", "element 0x2"]],
    ["kv", ["element 0x3", "key 0x2", "field name 0x4", "element 0x2"]],
  ])('__mode "%s" makes these weak, and never a string: %j', async (mode, weak) => {
    const { edges } = (await load(table(mode))).objects["0x1"];
    expect(edges).toHaveLength(8);
    expect(edges.filter((edge) => edge.startsWith("weak"))).toEqual(weak.map((e) => `weak ${e}`));
  });

  test("globals, locals and closures have the program's names", async () => {
    const { objects, roots } = await load(
      dump([
        '0x1 thread ,"env":"0x2","stack":["0x3","0x2","0x4"],"stacknames":["frame:@a.luau:1:","npc",null]',
        "0x2 table",
        '0x3 function ,"env":"0x2","name":"think","proto":"0x4","upvalues":["0x5"]',
        '0x4 proto ,"source":"@npc.luau","line":62',
        '0x5 upvalue ,"open":false,"object":"0x2"',
        '0x6 thread ,"env":"0x2","source":"local x = 1","line":3',
      ]),
    );
    expect(roots).toEqual(["0x1", "registry 0x1"]);
    expect(objects).toMatchObject({
      "0x1": {
        name: "main thread",
        edges: ["globals _G 0x2", "internal stack 0x3", "variable npc 0x2", "internal stack 0x4"],
      },
      "0x3": {
        name: "think (npc.luau:62)",
        edges: ["internal env 0x2", "internal proto 0x4", "variable upvalue 0x5"],
      },
      "0x5": { edges: ["internal 0x2"] },
      "0x6": { name: 'coroutine ([string "local x = 1"]:3)', edges: ["variable _G 0x2"] },
    });
  });

  test("one to an absent object is dropped, with a warning", async () => {
    const { objects, codes } = await load(dump(['0x1 table ,"array":["0x1","0x99"]']));
    expect([objects["0x1"].edges, codes]).toEqual([["element 0x1"], ["dangling"]]);
  });

  test.each([
    [["0xffffff8000000010", "0xffffff8000000011", "0x7fffff8000000010", "0x10"]],
    [["000055ACCDC74AA0", "000055AC00000010", "000055ADCDC74AA0", "0000550000000010"]],
    [["0x55accdc74aa0", "0x55accdc74aa00", "0x55accdc74aa", "0x55ac00000000"]],
    [["00C74AA0", "F0C74AA0"]],
  ])("addresses keep all their bits and their spelling: %j", async (addresses) => {
    const ring = addresses.map((from, i) => [from, addresses.at(i - 1)]);
    const { objects } = await load(dump(ring.map(([a, b]) => `${a} table ,"array":["${b}"]`)));
    expect(Object.entries(objects).map(([id, { edges }]) => [id, ...edges])).toEqual(
      ring.map(([from, to]) => [from, `element ${to}`]),
    );
  });

  test("a long table has each edge once, though its last field is spelled oddly", async () => {
    const items = Array(70_000).fill('"0x2"');
    const { objects } = await load(
      dump([`0x1 table ,"array":[${items}],"metatable": "0x2"`, '0x2 table ,"array":["0x1"]']),
    );
    expect(objects["0x1"].edges).toEqual([
      ...items.map(() => "element 0x2"),
      "internal metatable 0x2",
    ]);
    expect(objects["0x2"].edges).toEqual(["element 0x1"]);
  });

  test("a table may be larger than the limit on one value", async () => {
    const text = dump([`0x1 table ,"array":[${Array(100_000).fill('"0x1"')}]`]);
    const { objects } = await load(text, { chunk: 500, limits: { tokenBytes: 1000 } });
    expect(objects["0x1"].edges).toHaveLength(100_000);
  });
});

describe("names", () => {
  test("__type is the class, and userdata with a metatable is labelled as heapstat lists it", async () => {
    const { objects } = await load(
      dump([
        '0x1 table ,"pairs":["0x2","0x3"]',
        string("0x2", "__type"),
        string("0x3", "__proto__"),
        '0xa userdata ,"tag":1,"metatable":"0x1"',
        '0xb userdata ,"tag":1,"metatable":"0xd"',
        '0xc userdata ,"tag":1',
        '0xd table ,"metatable":"0x1"',
      ]),
    );
    expect(
      ["0xa", "0xb", "0xc", "0xd"].map((id) => [objects[id].class, objects[id].userdata]),
    ).toEqual([
      ["__proto__", "__proto__"],
      ["userdata", "unknown"],
      ["userdata", undefined],
      ["__proto__", undefined],
    ]);
  });

  test.each([
    'Get"Service"',
    "Engine\\Physics",
    "tools\\new",
    "dir\\",
    'a", b',
    'x"}y',
    "a\nb",
    "",
  ])("%j is read as Luau writes it, unescaped", async (name) => {
    const text = dump(
      [
        `0x1 thread ,"stack":["0x2","0x3"],"stacknames":["frame:${name}","local"]`,
        `0x2 function ,"name":"${name}"`,
        `0x3 function ,"name":"${name}","upvalues":[]`,
      ],
      `"categories":{\n"0":{"name":"<${name}", "size":1},\n"none":{}\n}`,
    );
    expect((await load(text)).objects).toMatchObject({
      "0x1": { edges: ["internal stack 0x2", "variable local 0x3"] },
      "0x2": { name, category: `<${name}` },
      "0x3": { name },
    });
  });

  test("escapes count once a JSON tool has rewritten the dump", async () => {
    const name = 'tab\t "quoted", "x":\\';
    const objects = { "0x1": { type: "function", cat: 0, size: 1, name } };
    expect((await load(JSON.stringify({ objects }))).objects["0x1"].name).toBe(name);
  });

  test("classes of releases 0.721 and 0.735 name their instances", async () => {
    const { objects } = await load(
      dump([
        '0x1 class ,"name":Unit,"super":null,"staticmembers":[,"instancemetatable":"0x1"',
        '0x2 object ,"class":"0x1","members":[]',
        '0x3 classobject ,"name":Old,"staticmembers":["0x1"],"metatable":"0x1"',
        '0x4 classinstance ,"classobj":"0x3","members":["0x2"]',
      ]),
    );
    expect(objects).toMatchObject({
      "0x1": { edges: ["internal instancemetatable 0x1"] },
      "0x2": { class: "Unit" },
      "0x4": { class: "Old", edges: ["internal classobj 0x3", "element 0x2"] },
    });
  });

  test("only the beginning of a long string is kept", async () => {
    const { objects } = await load(dump([string("0x1", "x".repeat(600_000))]));
    expect(objects["0x1"].text).toBe(`${"x".repeat(1024)}…`);
  });

  test("a later release's type is kept, and its field is reported", async () => {
    const { objects, codes } = await load(dump(['0x1 integer ,"limbs":[{"a":"]"}]']));
    expect([objects["0x1"].type, codes]).toEqual(["integer", ["unknown-field"]]);
  });
});

describe("faults", () => {
  const small = dump(['0x1 thread ,"env":"0x2"', '0x2 function ,"name":"f"', string("0x3", "a")]);

  test("a dump that is cut anywhere is truncated", async () => {
    for (let length = 1; length < small.trimEnd().length; length++) {
      const cut = load(small.slice(0, length), { importers: luauHeap() });
      await expect(cut).rejects.toMatchObject({ code: "truncated", position: { offset: length } });
    }
  });

  test("a partial result has the whole objects, with the main thread for a root", async () => {
    const cut = small.slice(0, small.indexOf('"data"'));
    const { objects, roots, codes } = await load(cut, { partial: true });
    expect(Object.keys(objects)).toEqual(["0x1", "0x2"]);
    expect([roots, codes]).toEqual([["0x1"], ["partial", "no-roots"]]);
  });

  test.each([
    ["listed twice", dump(["0x1 table", "0x1 table"])],
    ["without a value", dump(['0x1 table ,"pairs":["0x1"]'])],
    ["hexadecimal", dump(['0x1 table ,"array":["0xg"]'])],
    ["hexadecimal", dump(['0x55a900000010 table ,"array":["0x55a9000g0010"]'])],
    ["32 bits", small.replace('"size":16', '"size":4294967312')],
    ["64 bits", dump(["0x10000000000000000 table"])],
    ['no "size"', small.replace(',"size":16', "")],
    ['no "type"', small.replace('"type":"thread",', "")],
    ["0 to 255", small.replace('"cat":0', '"cat":256')],
    ["whole number", small.replace('"size":16', '"size":1.5')],
    ["end of a name", small.replace('"f"', '"f')],
    ["more data", small + small],
    ["expected a JSON object", "hello\n"],
  ])("says: %s", async (reason, text) => {
    await expect(load(text, { importers: luauHeap() })).rejects.toMatchObject({
      code: "malformed",
      reason: expect.stringContaining(reason),
    });
  });

  test.each([
    ["tokenBytes", dump([string("0x1", "x".repeat(200_000))])],
    ["nesting", dump([`0x1 table ,"new":${"[".repeat(2000)}`])],
  ])("refuses to go past %s", async (limit, text) => {
    const loading = load(text, { chunk: 500, limits: { [limit]: 1000 } });
    await expect(loading).rejects.toMatchObject({ code: "limit" });
  });

  test("sizes that wrapped at 32 bits are undone", async () => {
    const text = dump(["0x1 table", "0x2 table"], '"size":100').replaceAll(":16", ":-2147483648");
    const { objects, counters, codes } = await load(text);
    expect([objects["0x1"].bytes, counters.allocator_bytes]).toEqual([2 ** 31, 2 ** 32 + 100]);
    expect(codes).toEqual(["wrapped-bytes"]);
  });
});
