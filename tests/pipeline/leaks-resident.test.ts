// Small dumps with stated totals, whose reports can be checked by hand.
import { join } from "node:path";
import { expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";

const MiB = 2 ** 20;
const scratch = scratchFolder();
const TYPES = ["synthetic", "object", "closure", "code", "jl_value_t"];

interface Node {
  id: number;
  type?: string;
  size?: number;
  holds?: Record<string, Node> | Node[];
}

function snapshot(holds: Node["holds"], profpipe?: object, types = TYPES.slice(0, -1)) {
  const all: Node[] = [{ id: 1, type: "synthetic", size: 0, holds: [{ id: 9, holds }] }];
  for (const node of all) all.push(...Object.values(node.holds ?? {}));
  const strings = ["Thing"];
  const edges = all.flatMap(({ holds = {}, type }) =>
    Object.entries(holds).flatMap(([name, target]) => [
      type === "synthetic" ? 2 : Array.isArray(holds) ? 0 : 1,
      Array.isArray(holds) ? Number(name) : strings.push(name) - 1,
      all.indexOf(target) * 5,
    ]),
  );
  const nodes = all.flatMap(({ id, type = "object", size = 64, holds = {} }) => {
    return [types.indexOf(type), 0, id, size, Object.keys(holds).length];
  });
  const meta = {
    node_fields: ["type", "name", "id", "self_size", "edge_count"],
    node_types: [types],
    edge_fields: ["type", "name_or_index", "to_node"],
    edge_types: [["element", "property", "shortcut"]],
  };
  const header = { meta, profpipe, node_count: all.length, edge_count: edges.length / 3 };
  return JSON.stringify({ snapshot: header, nodes, edges, strings });
}

/** A dump with a cache of so many MiB, and so many resident. */
function dump(cache: number, resident?: number, marks: object = {}, types?: string[]) {
  const entries = Array.from({ length: cache }, (_, i) => ({ id: 100 + i, size: MiB }));
  const totals = { resident: resident * MiB, heap: cache * MiB, external: 0 };
  const member = resident === undefined ? undefined : { version: 1, totals, ...marks };
  return snapshot({ cache: { id: 2, holds: entries } }, member, types);
}

/** Each list of dumps is a thread's, in the folder of its key. */
function recording(threads: Record<string, string[]>) {
  const files = Object.entries(threads).flatMap(([folder, dumps]) =>
    dumps.map((text, i) => [join("heaps", folder, `000${i + 1}.heapsnapshot`), text]),
  );
  const cwd = folderWith(scratch, Object.fromEntries(files));
  const report = profpipeJson(["leaks", "heaps"], { cwd });
  const rows = report.rows.map(({ path, bytes }) => [path.replace("globalThis.", ""), bytes / MiB]);
  return { ...report, rows, notes: report.notes.join("\n") };
}

const RUNNING = { atExit: false };

test("growth that no holder has is a row", () => {
  const { rows, resident, notes } = recording({ "": [dump(10, 60), dump(30, 280)] });
  expect(rows).toEqual([
    ["(outside the JavaScript heap)", 200],
    ["cache", 20],
  ]);
  expect(resident).toMatchObject({ delta: 220 * MiB, explained: 20 * MiB, outside: 200 * MiB });
  expect(notes).toContain("holders explain 20.0 MiB (9.1%)");
});

test.each([
  ["(outside the heap)", {}, TYPES],
  ["(other threads, or outside the JavaScript heap)", { threads: 2 }, undefined],
])("it may be called %s", (name, marks, types) => {
  const dumps = [60, 160].map((resident) => dump(10, resident, marks, types));
  expect(recording({ "": dumps }).rows).toEqual([[name, 100]]);
});

test("a heap that shrinks and stays resident is no native leak", () => {
  expect(recording({ "": [dump(100, 160), dump(10, 160)] }).rests).toEqual([]);
});

test.each([
  ["without totals", [dump(10), dump(10), dump(10)], /No holder[^]*outside the heap was not seen/],
  ["with a little growth", [dump(10, 60), dump(10, 65, RUNNING)], /No holder[^]*grew by 5.00 MiB/],
  ["with only a dump at exit", [dump(10, 60), dump(2, 60)], /^These dumps cannot rule out a leak/],
])("%s there is no plain all-clear", (_, dumps, expected) => {
  expect(recording({ "": dumps }).notes).toMatch(expected);
});

test.each([
  ["at exit", { atExit: true }, [["cache", 10]]],
  ["while the program ran", RUNNING, []],
])("a smaller last dump that was taken %s", (_, marks, rows) => {
  expect(recording({ "": [dump(10, 60), dump(20, 70), dump(5, 70, marks)] }).rows).toEqual(rows);
});

test("a folder gives its worst thread, and says which could not be compared", () => {
  const { rows, notes } = recording({
    "": [dump(50, 90), dump(51, 91)],
    "7-native": [dump(5, 50), dump(5, 150)],
    "8-brief": [dump(80, 120)],
  });
  expect(rows).toEqual([["(outside the JavaScript heap)", 100]]);
  expect(notes).toMatch(/^Of 3 threads.*\nNext is heaps, by 1.00 MiB.*\nNot compared: 1/);
});

test("a worker that leaks is reported, and not the main thread that shares its process", () => {
  const marks = { pid: 7, threads: 2 };
  const { rows } = recording({
    "": [dump(5, 90, marks), dump(5, 150, marks)],
    "7-worker": [dump(5, 90, marks), dump(55, 140, marks)],
  });
  expect(rows).toEqual([["cache", 50]]);
});

test("old closures that are compiled, and reached by another path, are no growth", () => {
  const closures = (from: number, count: number, isCompiled = false) =>
    Array.from({ length: count }, (_, i) => ({
      id: from + i,
      type: "closure",
      holds: isCompiled ? { code: { id: 1000 + from + i, type: "code", size: 40 } } : {},
    }));
  const heap = (server: Node[], app: Node[]) =>
    snapshot({ server: { id: 2, holds: server }, app: { id: 3, holds: app } });
  const { rows } = recording({
    "": [
      heap(closures(100, 33), closures(200, 2)),
      heap([], [...closures(200, 2), ...closures(100, 33, true)]),
    ],
  });
  expect(rows).toEqual([]);
});

test("the frozen dump keeps its totals and its lines", () => {
  const file = join(root, "packages/importers/v8/fixtures/recorded-v1.heapsnapshot");
  expect(profpipe([file]).stdout).toMatch(/objects explain [\d.]+% of the 64.0 KiB that were res/);
  expect(profpipe(["retained", file, "--json"]).stdout).toContain(":41)");
});

test.each([{ version: 2 }, { version: 1, lines: { "a.ts": [1, 2] } }, "text"])(
  "the member %j is refused",
  (member) => {
    const cwd = folderWith(scratch, { dump: snapshot({}, member as object) });
    expect(profpipe(["retained", "dump"], { cwd }).status).toBe(2);
  },
);
