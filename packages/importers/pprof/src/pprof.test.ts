import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { framesOf, read } from "@profpipe/core";
import { checkImporter, stackText, weightsOf } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { pprofImporter } from "./index.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const [SHOP, OWN] = ["shop-cpu.pb.gz", "profpipe-v1.pb.gz"].map(fixture);

function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}

/**
 * Encodes `{ fieldNumber: value }`. An array repeats the field, an object is a message, and text
 * goes to the string table, which comes last.
 */
function encode(profile) {
  const strings = [""];
  const delimited = (field, bytes) => [...varint(field * 8 + 2), ...varint(bytes.length), ...bytes];
  const fieldOf = (field, value) => {
    if (typeof value === "object") return delimited(field, message(value));
    if (typeof value === "string" && !strings.includes(value)) strings.push(value);
    const number = typeof value === "string" ? strings.indexOf(value) : value;
    return [...varint(field * 8), ...varint(number)];
  };
  const message = (fields) =>
    Object.entries(fields).flatMap(([field, values]) =>
      [values].flat().flatMap((value) => fieldOf(Number(field), value)),
    );
  const body = message(profile);
  return Uint8Array.from([...body, ...strings.flatMap((text) => delimited(6, Buffer.from(text)))]);
}

const type = (name, unit = "count") => ({ 1: name, 2: unit });
const sample = (ids, values, labels = []) => ({ 1: ids, 2: values, 3: labels });
const location = (id, ...functionIds) => ({ 1: id, 4: functionIds.map((each) => ({ 1: each })) });
/** Functions, and a location for each, numbered from 1. */
const tables = (...funcs) => ({
  4: funcs.map((_, i) => location(i + 1, i + 1)),
  5: funcs.map((func, i) => ({ 1: i + 1, ...(typeof func === "string" ? { 2: func } : func) })),
});
const simple = { 1: type("samples"), 2: sample([1], [1]), ...tables("f") };

const open = (profile, options = {}) => read(encode(profile), [pprofImporter()], options);
const eventsOf = (reading) => lastValueFrom(reading.pipe(toArray()));
const warningsOf = ({ captures }) => captures[0].warnings.map(({ code }) => code);

test("conforms", () => checkImporter(pprofImporter(), [SHOP, OWN], { openEnded: true }));

test("reads a Go profile", async () => {
  const events = await eventsOf(read(SHOP, pprofImporter()));
  expect(events[0].origin).toMatchObject({
    defaultMetric: "cpu",
    period: { value: 10e6, unit: "nanoseconds" },
  });
  expect(events[0].labels).toEqual({ route: "/orders" });
  expect(events.reduce((sum, { values }) => sum + values[1], 0)).toBe(600e6);
});

test("inlined frames lie inside their caller", async () => {
  const lines = [
    { 1: 1, 2: 7, 3: 2 },
    { 1: 2, 2: 30 },
  ];
  const profile = { ...simple, ...tables("inner", "outer"), 4: { 1: 1, 4: lines } };
  const [{ stack }] = await eventsOf(open(profile));
  expect(framesOf(stack)).toMatchObject([
    { func: { name: "outer" }, line: 30, inlined: false },
    { func: { name: "inner" }, line: 7, column: 2, inlined: true },
  ]);
});

test("ids that differ only beyond 32 or 53 bits stay apart, and values are exact", async () => {
  const ids = [1n, 2n ** 32n + 1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 2n, 2n ** 64n - 1n];
  const values = [2 ** 32, -(2 ** 32), 2 ** 53 - 1, 1 - 2 ** 53, -1, 2 ** 31];
  const profile = {
    ...simple,
    2: ids.map((id, i) => sample([id], [values[i]])),
    4: ids.map((id) => location(id, id)),
    5: ids.map((id) => ({ 1: id, 2: `f${id}` })),
  };
  const expected = Object.fromEntries(ids.map((id, i) => [`f${id}`, values[i]]));
  expect(await weightsOf(open(profile))).toEqual(expected);
});

test("a frame without symbols is its address", async () => {
  const reading = open({
    ...simple,
    3: { 1: 1, 5: "/bin/app" },
    4: { 1: 1, 2: 1, 3: 0xffffffffff600001n },
  });
  const [{ stack }] = await eventsOf(reading);
  expect(stack.frame.func).toMatchObject({ name: "0xffffffffff600001", file: "/bin/app" });
  expect(warningsOf(reading)).toEqual(["no-symbols"]);
});

test("units are normalised, names made distinct, and the default is the file's", async () => {
  const types = [type("wall", "milliseconds"), type("mem", "kilobytes"), type("mem", "pages")];
  const profile = { ...simple, 1: types, 2: sample([1], [2, 3, 4]) };
  const [{ origin, values }] = await eventsOf(open(profile));
  expect(origin.metrics).toEqual([
    { name: "wall", unit: "nanoseconds" },
    { name: "mem", unit: "bytes" },
    { name: "mem#2", unit: "pages" },
  ]);
  expect(values).toEqual([2e6, 3072, 4]);
  expect(origin.defaultMetric).toBe("mem#2");
  expect((await eventsOf(open({ ...profile, 14: "wall" })))[0].origin.defaultMetric).toBe("wall");
});

test("reads labels of every kind", async () => {
  const labels = [
    { 1: "__proto__", 2: "x" },
    { 1: "tag", 2: "a" },
    { 1: "tag", 2: "b" },
    { 1: "wait", 3: -2, 4: "microseconds" },
    { 1: "zero", 4: "count" },
    { 1: "span", 3: 2n ** 60n + 1n },
  ];
  const [event] = await eventsOf(open({ ...simple, 2: sample([1], [1], labels) }));
  expect(Object.entries(event.labels)).toEqual([
    ["__proto__", "x"],
    ["span", "1152921504606846977"],
    ["tag", "a,b"],
    ["wait", -2000],
    ["zero", 0],
  ]);
});

test("skips fields that it does not know", async () => {
  expect(await weightsOf(open({ ...simple, 20: 1, 21: { 1: 2 } }))).toEqual({ f: 1 });
});

describe("drop_frames", () => {
  const profile = {
    ...simple,
    ...tables("main", "malloc(size_t)", "mmap", "malloc_hook"),
    2: [sample([3, 2, 1], [1]), sample([3, 4, 1], [2]), sample([1, 2], [4])],
  };

  test("cuts a stack at a match, unless that is kept or outermost", async () => {
    expect(await weightsOf(open({ ...profile, 7: "malloc|.*hook", 8: "malloc_.*" }))).toEqual({
      main: 1,
      "main;malloc_hook;mmap": 2,
      "malloc(size_t);main": 4,
    });
  });

  test.each(["(?i)MALLOC", "[[:alpha:]]{6}", "\\Qmalloc\\E", "(?P<name>m(a+)+lloc)", "\\pL+c\\z"])(
    "%j is read as Go reads it",
    async (pattern) => {
      const reading = open({ ...profile, 7: pattern });
      expect(await weightsOf(reading)).toMatchObject({ main: 1 });
      expect(warningsOf(reading)).toEqual([]);
    },
  );

  test.each(["(?=m)malloc", "malloc("])("%j is refused with a warning", async (pattern) => {
    const reading = open({ ...profile, 7: pattern });
    expect(Object.keys(await weightsOf(reading))).toHaveLength(3);
    expect(warningsOf(reading)).toEqual(["drop-frames"]);
  });
});

test.each([
  [{ demangler: async () => () => "beta" }, "beta", []],
  [{ demangler: async () => () => "beta", demangle: false }, "_Z4betav", []],
  [{}, "_Z4betav", ["mangled"]],
])("with %o, a mangled name is shown as %s", async (options, name, warnings) => {
  const bytes = encode({ ...simple, ...tables("_Z4betav"), 2: sample([1], [5]) });
  const reading = read(bytes, pprofImporter(options));
  expect(await weightsOf(reading)).toEqual({ [name]: 5 });
  expect(warningsOf(reading)).toEqual(warnings);
});

describe("PProf.jl", () => {
  const TYPE = String.raw`var\"#1#2\"`;
  const allocations = (labels, ids) => ({
    1: [type("allocs"), type("size", "bytes")],
    2: sample(ids, [1, 48], labels),
    ...tables(
      { 2: `Alloc: ${TYPE}`, 4: "nothing" },
      { 2: "jl_gc_alloc", 3: "jl_gc_alloc", 4: "/src/gc.c", 5: 9 },
      { 2: "grow(::Int64)", 3: "grow", 4: "app.jl", 5: 3 },
    ),
    11: type("heap", "bytes"),
    12: 1,
    14: "allocs",
  });
  const labels = [
    { 1: "bytes", 3: 48, 4: "bytes" },
    { 1: "type", 2: TYPE },
  ];

  test.each([
    ["a label and a frame", labels, [1, 2, 3]],
    ["a label", labels, [2, 3]],
    ["a frame", [], [1, 2, 3]],
  ])("an allocation's type comes from %s", async (_, given, ids) => {
    const [event] = await eventsOf(open(allocations(given, ids)));
    expect(event).toMatchObject({ kind: "allocation", type: 'var"#1#2"', count: 1, bytes: 48 });
    expect(event.labels).toEqual({});
    expect(framesOf(event.stack)).toMatchObject([
      { func: { name: "grow(::Int64)", line: 3 }, internal: false },
      { func: { name: "jl_gc_alloc", line: 0 }, internal: true },
    ]);
  });

  test("CPU samples have the usual labels, and not their clock", async () => {
    const meta = [
      { 1: "thread_sleeping", 2: "true" },
      { 1: "cycle_clock", 3: 12345, 4: "nanoseconds" },
      { 1: "taskid", 2: "140" },
      { 1: "threadid", 2: "1" },
    ];
    const profile = { ...simple, 1: type("events"), 2: sample([1], [1], meta), 11: type("cpu") };
    const [event] = await eventsOf(open(profile));
    expect(event.labels).toEqual({ state: "sleeping", task: "140", thread: "1" });
  });
});

test("undoes the renaming of version 1 of the exporter, and refuses a newer one", async () => {
  const events = await eventsOf(read(OWN, pprofImporter()));
  expect(events.map(({ stack }) => `${stack.frame.func.file} ${stackText(stack)}`)).toEqual([
    "app.luau ",
    "ai.luau ;update",
    "ui.luau ;update",
  ]);
  const newer = open({ ...simple, 13: '#profpipe {"version":2}' });
  await expect(eventsOf(newer)).rejects.toThrow("a newer profpipe");
});

test("leaves the names of other writers alone", async () => {
  const profile = { ...simple, ...tables({ 2: "f (a)", 4: "a" }) };
  expect(await weightsOf(open(profile))).toEqual({ "f (a)": 1 });
});

describe("damage", () => {
  const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

  test.each([
    [encode({ ...simple, 2: sample([9], [1]) }), "refers to location 9"],
    [encode({ ...simple, 4: location(1, 9) }), "refers to function 9"],
    [encode({ ...simple, 2: sample([1], [1, 2]) }), "2 value(s) for 1 sample type(s)"],
    [encode({ ...simple, 4: { 1: { 1: 1 } } }), "field 1 has the wire type 2, not 0"],
    [bytes(encode(simple), encode(simple)), "two locations with the id 1"],
    [bytes(encode(simple), [0x12, 2, 0x0a, 9]), "a field of 9 bytes does not fit"],
    [bytes(encode(simple), [0x12, 2, 0x08, 0x80], [0x12, 1, 1]), "a number does not end"],
    [bytes(encode(simple), [0, 0]), "no field 0"],
    [bytes([0x32, 1, 0x61]), "the first string of a profile must be empty"],
  ])("is named: %#", async (input, reason) => {
    await expect(eventsOf(read(input, pprofImporter()))).rejects.toMatchObject({
      code: "malformed",
      reason: expect.stringContaining(reason),
    });
  });

  test("a huge declared length is refused at once", async () => {
    const input = bytes(encode(simple), [0x12], varint(2 ** 40));
    await expect(eventsOf(read(input, pprofImporter()))).rejects.toMatchObject({ code: "limit" });
  });

  test("a Go profile that is cut is truncated, even between two records", async () => {
    const whole = gunzipSync(readFileSync(SHOP));
    const cuts = [1, 500, whole.length - 200].flatMap((from) =>
      Array.from({ length: 60 }, (_, i) => whole.subarray(0, from + i)),
    );
    for (const cut of cuts) {
      await expect(eventsOf(read(cut, pprofImporter()))).rejects.toMatchObject({
        code: "truncated",
      });
    }
    const partial = read(cuts.at(-1), pprofImporter(), { partial: true });
    expect(Object.values(await weightsOf(partial)).reduce((a, b) => a + b)).toBe(600e6);
  });
});

test.each(["\n\nhello world\n", "2 main;parse\n", '"\t\b1 text', "*** a heading ***\n"])(
  "does not claim %j",
  (text) => {
    expect(pprofImporter().detect({ text, bytes: Buffer.from(text), complete: true })).toBe(false);
  },
);

test.each([4, 5])(
  "two records of table %i without an id are told that 0 is reserved",
  async (table) => {
    const profile = { ...simple, [table]: [simple[table], { 3: 0 }, { 3: 0 }].flat() };
    await expect(eventsOf(open(profile))).rejects.toThrow(/id 0 is reserved/);
  },
);
