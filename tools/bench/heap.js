import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, describeRatio, jsonOf, measure, medians, profpipe } from "./measure.js";

/** So many sessions make a snapshot of a million nodes. */
const SESSIONS = 11_000;
const MANY_SESSIONS = 44_000;

const script = (name, ...args) => [process.execPath, join(import.meta.dirname, name), ...args];
const firstOfSeries = async (inputs) => (await inputs.v8Series(SESSIONS))[0];
const withSetting = (setting, command) => ["env", setting, ...command];

export const HEAP_CONTESTS = [
  ...Object.entries({ "heap-rust-small": SESSIONS, "heap-rust-large": MANY_SESSIONS }).map(
    ([name, sessions]) => ({
      name,
      needs: "heap-snapshot",
      input: (_flags, inputs) => inputs.v8Snapshot(sessions),
      ours: (file) => profpipe("retained", file, "--by", "class"),
      peer: (file, path) => [path, "summary", file],
      agree(file, _ours, theirs) {
        const { rows } = jsonOf(profpipe("retained", file, "--by", "class"));
        const [, count] = / Order .*×([\d,]+)/.exec(theirs);
        assert.equal(rows.find((row) => row.name === "Order").count, +count.replaceAll(",", ""));
      },
    }),
  ),
  {
    name: "heap-classes",
    needs: "v8-heap-parser",
    input: (_flags, inputs) => firstOfSeries(inputs),
    ours: (file) => profpipe("retained", file, "--by", "class"),
    peer: (file, path) => script("heap-peer.js", path, file),
    agree(file, _ours, theirs) {
      const { rows } = jsonOf(profpipe("retained", file, "--by", "class"));
      const [ours, peer] = [rows, JSON.parse(theirs)].map(
        (all) =>
          new Map(all.map(({ name, count, self, retained }) => [name, { count, self, retained }])),
      );
      assert.deepEqual(ours.get("Order"), peer.get("Order"));
      assert.deepEqual(ours.get("string"), peer.get("(string)"));
      // A session is a WeakMap's key, and the peer leaves the value out of what the key retains.
      for (const key of ["count", "self"])
        assert.equal(ours.get("Session")[key], peer.get("Session")[key]);
    },
  },
];

/** Each returns a line to print. */
export const HEAP_TRIALS = {
  async "heap-leaks"(inputs, runs) {
    const files = await inputs.v8Series(SESSIONS);
    const leaks = profpipe("leaks", ...files);
    const [one, three, inTurn] = medians(
      [
        profpipe("retained", files[0]),
        ...["1", "off"].map((count) => withSetting(`PROFPIPE_WORKERS=${count}`, leaks)),
      ],
      runs,
    );
    assert.equal(three.stdout, inTurn.stdout);
    // The workload adds a hundredth of its sessions before each further snapshot.
    assert.match(
      three.stdout,
      new RegExp(`steady +${SESSIONS / 50} × .* bus\\._events\\.refresh$`, "m"),
    );
    return [
      `retained on one: ${describe(one)}`,
      `leaks on three, with a worker: ${describe(three)}, ${describeRatio(three, one, " times as long")}`,
      `without workers: ${describe(inTurn)}, ${describeRatio(inTurn, one, " times as long")}`,
    ].join("\n  ");
  },

  async "heap-cache"(inputs, runs) {
    const file = await inputs.v8Snapshot(MANY_SESSIONS);
    const folder = `${file}.cache`;
    const lines = [["retained"], ["why", "Session"]].map(([report, ...rest]) => {
      const command = profpipe(report, file, ...rest);
      const cached = withSetting(`PROFPIPE_CACHE=${folder}`, command);
      const [cold, , first, further] = medians(
        [command, ["rm", "-rf", folder], cached, cached],
        runs,
      );
      assert.deepEqual([first.stdout, further.stdout], [cold.stdout, cold.stdout]);
      return [
        `${report}: ${describe(cold)}`,
        `filling ${describe(first)}, ${describeRatio(first, cold, " times as long")}`,
        `further ${describe(further)}, ${describeRatio(cold, further, " times as fast")}`,
      ].join(" | ");
    });
    rmSync(folder, { recursive: true });
    return lines.join("\n  ");
  },

  async "heap-why"(inputs, runs) {
    const command = script("heap-why.js", await firstOfSeries(inputs));
    const rounds = Array.from({ length: runs }, () => JSON.parse(measure(command).stdout));
    const summary = (question) => {
      const times = rounds.map((round) => Math.round(round[question])).sort((a, b) => a - b);
      return `${question}: ${times[runs >> 1]} ms (${times[0]} to ${times.at(-1)})`;
    };
    return Object.keys(rounds[0]).map(summary).join("; ");
  },
};
