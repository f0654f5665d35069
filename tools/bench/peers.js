import assert from "node:assert/strict";
import { join } from "node:path";
import { jsonOf, profpipe } from "./measure.js";

export const LUAU_OBJECTS = 1_040_000;
export const V8_SESSIONS = 15_000;
export const PPROF_STACKS = 500_000;
const TRACE_BYTES = 3e8;
const TASKS_PER_CHUNK = { "trace-mixed": 50, "trace-samples": 0, "trace-events": Infinity };
const PERF_SAMPLES = 100_000;

const script = (name, ...args) => [process.execPath, join(import.meta.dirname, name), ...args];
const luauInput = (flags, inputs) => flags["luau-heap"] ?? inputs.luauHeap(LUAU_OBJECTS);
export const pprofInput = (flags, inputs) => flags["pprof-profile"] ?? inputs.pprof(PPROF_STACKS);
const PPROF_FLAGS = ["-symbolize=none", "-unit=ns", "-nodecount=25"];
const pprofTotal = (output) => Number(/ of (\d+)ns total/.exec(output)[1]);
const heapOf = (file) => jsonOf(profpipe("retained", file, "--limit", "1"));

/**
 * Us against a peer. `needs` is the flag that gives the peer's path, and `agree` throws unless the
 * two outputs tell the same. Where our text rounds, a further run with --json gives our figures.
 */
export const CONTESTS = [
  {
    name: "luau-top",
    needs: "heapstat",
    input: luauInput,
    ours: (file) => profpipe("top", file),
    peer: (file, path) => ["python3", path, file],
    agree(file, _ours, theirs) {
      const byType = theirs.split("\n\n")[0].matchAll(/^(\w+) +(\d+) bytes +(\d+) objects/gm);
      // heapstat counts the dump's filler object as a userdata.
      const expected = [...byType].map(([, type, bytes, count]) => [
        type,
        +bytes,
        count - (type === "userdata"),
      ]);
      const { rows } = jsonOf(profpipe("top", file));
      assert.deepEqual(
        rows.map(({ name, self, count }) => [name, self, count]).sort(),
        expected.sort(),
      );
    },
  },
  {
    name: "luau-retained",
    needs: "heapgraph",
    input: luauInput,
    ours: (file) => profpipe("retained", file),
    peer: (file, path) => ["python3", path, file],
    agree(file, _ours, theirs) {
      // It has no retained sizes, and follows some weak edges: only what is reachable compares.
      const reached = Number(/\(([\d,]+) bytes, 100\.0%\)/.exec(theirs)[1].replaceAll(",", ""));
      assert.ok(Math.abs(heapOf(file).reachable.bytes / reached - 1) < 0.001);
    },
  },
  {
    name: "v8-retained",
    needs: "memlab",
    input: (flags, inputs) => flags["v8-snapshot"] ?? inputs.v8Snapshot(V8_SESSIONS),
    ours: (file) => profpipe("retained", file),
    peer: (file, path) => script("memlab.js", path, file),
    agree(file, _ours, theirs) {
      const { reachable, unreachable } = heapOf(file);
      const ours = {
        count: reachable.count + unreachable.count,
        bytes: reachable.bytes + unreachable.bytes,
      };
      assert.deepEqual(ours, JSON.parse(theirs.trim().split("\n").at(-1)));
    },
  },
  {
    name: "pprof-top",
    needs: "pprof",
    input: pprofInput,
    ours: (file) => profpipe("top", file),
    peer: (file, path) => [path, "-top", ...PPROF_FLAGS, file],
    agree(file, _ours, theirs) {
      const rows = new Map(jsonOf(profpipe("top", file)).rows.map((row) => [row.name, row]));
      const lines = [
        ...theirs.matchAll(
          /^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(.+?)(?: \(.*inline\))?$/gm,
        ),
      ];
      assert.ok(lines.length > 0);
      for (const [, self, total, name] of lines) {
        assert.deepEqual([rows.get(name).self, rows.get(name).total], [+self, +total]);
      }
    },
  },
  ...Object.entries({ "pprof-diff": [200_000, 1], "pprof-diff-self": [60_000, 0] }).map(
    ([name, [stacks, run]]) => ({
      name,
      needs: "pprof",
      input: async (_flags, inputs) => [
        await inputs.pprof(stacks),
        await inputs.pprof(stacks, run),
      ],
      ours: (files) => profpipe("diff", ...files),
      peer: (files, path) => [path, "-top", ...PPROF_FLAGS, "-diff_base", ...files],
      agree(files, _ours, theirs) {
        const { before, rows } = jsonOf(profpipe("diff", ...files));
        assert.equal(before, pprofTotal(theirs));
        const changes = new Map(rows.map((row) => [row.name, row.delta]));
        const lines = [...theirs.matchAll(/^ *(-?\d+)ns +\S+% .*% +(\S+)$/gm)];
        assert.equal(lines.length > 0, rows.length > 0);
        for (const [, change, func] of lines) assert.equal(changes.get(func), +change);
      },
    }),
  ),
  {
    name: "pprof-tree",
    needs: "pprof",
    input: pprofInput,
    ours: (file) => profpipe("tree", file),
    peer: (file, path) => [path, "-tree", "-symbolize=none", "-unit=ns", file],
    agree(file, _ours, theirs) {
      // Its report is callers and callees by function, so only the total compares.
      assert.equal(jsonOf(profpipe("tree", file, "--max-depth", "1")).total, pprofTotal(theirs));
    },
  },
  ...Object.entries(TASKS_PER_CHUNK).map(([name, tasks]) => ({
    name,
    input: (_flags, inputs) => inputs.chromeTrace(TRACE_BYTES, tasks),
    ours: (file) => profpipe("top", file),
    peer: (file) => script("trace-peer.js", file),
    peerName: "JSON.parse",
    agree(file, _ours, theirs) {
      const metric = tasks < Infinity ? "samples" : "time";
      assert.equal(jsonOf(profpipe("top", file, "--metric", metric)).total, Number(theirs));
    },
  })),
  {
    name: "perf-top",
    needs: "stackcollapse",
    input: (flags, inputs) => flags["perf-script"] ?? inputs.perfScript(PERF_SAMPLES),
    ours: (file) => profpipe("top", file),
    peer: (file, path) => ["perl", path, file],
    agree(file, _ours, theirs) {
      const weights = theirs
        .trimEnd()
        .split("\n")
        .map((line) => Number(line.split(" ").at(-1)));
      assert.equal(
        jsonOf(profpipe("top", file)).total,
        weights.reduce((a, b) => a + b),
      );
    },
  },
  {
    name: "events",
    input: () => undefined,
    ours: () => script("events.js", "pipeline"),
    peer: () => script("events.js", "bare"),
    // Starting Node.js and making the stacks would flatter the ratio.
    timeOf: ({ stdout }) => JSON.parse(stdout).seconds,
    agree: (_file, ours, theirs) => assert.equal(JSON.parse(ours).total, JSON.parse(theirs).total),
  },
  {
    name: "start",
    runs: 41,
    input: (_flags, inputs) => inputs.tiny(),
    ours: (file) => profpipe("top", file),
    peer: () => [process.execPath, "-e", "0"],
    agree: (_file, ours) => assert.match(ours, /time: 150 µs/),
  },
];
