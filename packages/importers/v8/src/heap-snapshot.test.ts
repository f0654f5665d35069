import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EdgeKind, type Heap, read, type ReadOptions } from "@profpipe/core";
import { firstValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { v8 } from "./index.js";

const fixture = (name: string) =>
  readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");
const tiny = fixture("tiny.heapsnapshot");
const julia = fixture("julia.heapsnapshot");

async function load(text: string, options?: ReadOptions, chunkSize = 1 << 20) {
  const bytes = Buffer.from(text);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  const event = await firstValueFrom(read(chunks(), v8(), options));
  if (event.kind !== "heap-object") throw new Error(`read as ${event.origin.format}`);
  return event;
}
const heapOf = async (...args: Parameters<typeof load>) => (await load(...args)).heap;

function edited(text: string, edit: (json) => void) {
  const json = JSON.parse(text);
  edit(json);
  return JSON.stringify(json);
}

const indices = (heap: Heap) => Array.from({ length: heap.count }, (_, i) => i);
const shapeOf = (heap: Heap, i: number) => heap.shapes[heap.shapeOf[i]];
const labelOf = (heap: Heap, i: number) => heap.name(i) ?? shapeOf(heap, i).class;

function edgesOf(heap: Heap) {
  const { edges } = heap;
  const lines = [];
  for (const i of indices(heap)) {
    for (let edge = edges.first[i]; edge < edges.first[i + 1]; edge++) {
      const kind = edges.isWeak(edge) ? "weak" : Object.keys(EdgeKind)[edges.kind(edge)];
      lines.push(
        `${labelOf(heap, i)} -${kind}:${edges.name(edge)}-> ${labelOf(heap, edges.targets[edge])}`,
      );
    }
  }
  return lines;
}

const everything = (heap: Heap) => ({
  objects: indices(heap).map((i) => [heap.id(i), shapeOf(heap, i), heap.bytes[i], heap.text(i)]),
  edges: edgesOf(heap),
});

describe("a V8 snapshot", () => {
  it("gives edges the roles that DevTools does, and names that read like the program", async () => {
    expect(edgesOf(await heapOf(tiny))).toEqual([
      "synthetic -internal:GC roots-> (GC roots)",
      "synthetic -variable:globalThis-> global",
      "global -field:onTick-> onTick (chat.js:12)",
      "global -field:online-> Map",
      "global -field:notes-> WeakMap",
      "global -field:__proto__-> Detached <div>",
      "onTick (chat.js:12) -internal:context-> system / Context",
      "onTick (chat.js:12) -internal:shared-> code",
      "onTick (chat.js:12) -weak:bound_argument_0-> Visitor",
      "system / Context -variable:visitor-> Visitor",
      "code -internal:script-> code",
      "Visitor -field:<WeakMap value>-> string",
      "Visitor -internal:-> regexp",
      "code -internal:name-> string",
      "Map -internal:table-> array",
      "array -element:5-> Visitor",
      "WeakMap -internal:table-> array",
      "array -weak:3-> Visitor",
      "array -weak:-> string",
      "Detached <div> -internal:-> global",
    ]);
  });

  it("has stable ids and no stacks, and marks code but not scopes as machinery", async () => {
    const { origin, heap } = await load(tiny);
    expect(origin).toMatchObject({ stableIds: true, hasStacks: false, defaultMetric: "bytes" });
    expect(heap.shapes.filter((shape) => shape.internal).map((shape) => shape.class)).toEqual([
      "synthetic",
      "code",
    ]);
    expect([heap.id(6), heap.bytes[6], shapeOf(heap, 6).type]).toEqual(["13", 32, "object"]);
  });

  it("gives one name to the edges of one kind and key", async () => {
    const { edges } = await heapOf(tiny);
    const names = new Map();
    for (let edge = 0; edge < edges.count; edge++) {
      const key = `${edges.kind(edge)} ${edges.nameKey(edge)}`;
      expect(edges.name(edge)).toBe(names.get(key) ?? edges.name(edge));
      names.set(key, edges.name(edge));
    }
  });

  it("knows a WeakMap pair whose name was too long for V8 to spell", async () => {
    const text = tiny.replace(/1 \/ part of key.*\)/, "%d / %s");
    expect(edgesOf(await heapOf(text))).toEqual(edgesOf(await heapOf(tiny)));
  });

  const reversed = (list, width) => list.map((_, i) => list[i + width - 1 - 2 * (i % width)]);
  it.each([
    [
      "sorted keys",
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(tiny)).sort()), null, 2),
    ],
    [
      "reversed keys",
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(tiny)).reverse())),
    ],
    ["console lines and CRLF", `> node app.js\n${tiny}done\n`.replaceAll("\n", "\r\n")],
    [
      "its fields in another order",
      edited(tiny, (json) => {
        const { meta } = json.snapshot;
        for (const key of ["node_fields", "node_types", "edge_fields", "edge_types"])
          meta[key].reverse();
        json.nodes = reversed(json.nodes, 7);
        json.edges = reversed(json.edges, 3);
      }),
    ],
  ])("is the same with %s", async (_, text) => {
    expect(everything(await heapOf(text))).toEqual(everything(await heapOf(tiny)));
  });

  it.each([1, 2, 5, 13])("is the same in chunks of %i bytes", async (size) => {
    const heap = await heapOf(tiny, { format: "v8-heapsnapshot" }, size);
    expect(everything(heap)).toEqual(everything(await heapOf(tiny)));
  });

  it.each([
    ["edge 0 leads to no node", (json) => (json.edges[2] = 8)],
    ["edge 0 leads to no node", (json) => (json.edges[2] = 7000)],
    ["edge 0 has an unknown type", (json) => (json.edges[0] = 9)],
    ["node 0 has an unknown type", (json) => (json.nodes[0] = 99)],
    ["node 0 has an impossible size", (json) => (json.nodes[3] = -1)],
    ["the nodes claim 21 edges, but there are 20", (json) => json.nodes[4]++],
    ["the name of node 0 is not among the strings", (json) => (json.nodes[1] = 500)],
    ["the name of edge 1 is not among the strings", (json) => (json.edges[4] = 500)],
    [
      "999999999 nodes are declared, but 16 given",
      (json) => (json.snapshot.node_count = 999_999_999),
    ],
    ['"edges" ends in the middle of a row', (json) => json.edges.pop()],
    ['"node_fields" lacks "self_size"', (json) => (json.snapshot.meta.node_fields[3] = "size")],
    ['the heap snapshot has no "strings"', (json) => delete json.strings],
    ['expected a string, but found "n"', (json) => (json.strings[1] = null)],
  ])("is refused when %s", async (reason, edit) => {
    await expect(load(edited(tiny, edit))).rejects.toMatchObject({ code: "malformed", reason });
  });

  it("is an error when cut short, and gives its sizes as a partial result", async () => {
    const cut = tiny.slice(0, tiny.indexOf('"edges"') + 30);
    await expect(load(cut)).rejects.toMatchObject({ code: "truncated" });
    const heap = await heapOf(cut, { partial: true });
    expect(heap.bytes).toEqual((await heapOf(tiny)).bytes);
    expect(edgesOf(heap)).toEqual([
      "synthetic -internal:-> synthetic",
      "synthetic -variable:globalThis-> object",
    ]);
  });
});

describe("Julia's variant", () => {
  it("names globals, and has ids that are addresses", async () => {
    const { heap, origin } = await load(julia);
    expect([origin.stableIds, heap.id(0)]).toEqual([false, "140439897837648"]);
    expect(edgesOf(heap)).toEqual([
      "synthetic -internal:GC roots-> GC roots",
      "GC roots -globals:-> Main",
      "Main -internal:bindings-> SimpleVector",
      "SimpleVector -internal:-> Core.Binding",
      "Core.Binding -internal:globalref-> GlobalRef",
      "Core.Binding -variable:CACHE-> Array{Any, 1}",
      "GlobalRef -field:name-> Symbol",
      "Array{Any, 1} -internal:ref.mem-> Memory{Any}",
      "Memory{Any} -internal:<native>-> <generic memory - malloc>",
      "Memory{Any} -element:-> String",
    ]);
  });

  it("tells a string from an object whose type has the same code modulo 256", async () => {
    const text = edited(julia, ({ snapshot, nodes, strings }) => {
      const [types] = snapshot.meta.node_types;
      while (types.length < 256 + types.indexOf("String")) types.push(`T${types.length}`);
      types.push("Main.Planted");
      nodes.splice(9 * 7, 2, types.indexOf("String"), strings.push("Main.Planted") - 1);
    });
    const heap = await heapOf(text);
    expect([9, 10].map((i) => [shapeOf(heap, i).class, heap.text(i)])).toEqual([
      ["Main.Planted", undefined],
      ["String", "secret-text"],
    ]);
  });
});

describe("the contents of strings", () => {
  const program = `
    const secret = (name) => ["sec", "ret-", name].join("");
    const key = new RegExp(secret("regexp"));
    globalThis.planted = [
      key,
      secret("left-half-of-it") + process.pid + secret("right"),
      (secret("parent") + "y".repeat(99)).slice(1, 50),
      Symbol(secret("symbol")),
      new WeakMap([[key, secret("weak")], [globalThis, secret("long").repeat(200).toLowerCase()]]),
      function plantedClosure() {},
    ];
    require("node:v8").writeHeapSnapshot("real.heapsnapshot");`;

  function realSnapshot() {
    const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
    try {
      writeFileSync(join(folder, "app.cjs"), program);
      execFileSync(process.execPath, ["app.cjs"], { cwd: folder });
      return readFileSync(join(folder, "real.heapsnapshot"), "utf8");
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  it("of a real heap come only through text()", async () => {
    const heap = await heapOf(realSnapshot());
    const edges = edgesOf(heap);
    expect(edges.filter((line) => /ecret-/.test(line))).toEqual([]);
    expect(edges).toContain("Array -element:5-> plantedClosure (app.cjs:10)");
    expect(
      edges.filter((line) => /^(regexp|global.*) -field:<WeakMap value>-> string/.test(line)),
    ).toHaveLength(2);
    const texts = (type) =>
      indices(heap).flatMap((i) => (shapeOf(heap, i).type === type ? heap.text(i) : []));
    expect(texts("regexp")).toContain("secret-regexp");
    expect(texts("symbol")).toContain("secret-symbol");
    expect(texts("concatenated string")).toContainEqual(
      expect.stringMatching(/^secret-left-half-of-it\d+secret-right$/),
    );
  });

  it("include the attributes of an element", async () => {
    const heap = await heapOf(tiny);
    expect(indices(heap).flatMap((i) => heap.text(i) ?? [])).toEqual([
      "file:///app/chat.js",
      "secret-value",
      "secret-é+",
      'Detached <div id="secret-id">',
    ]);
  });
});
