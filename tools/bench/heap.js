import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, jsonOf, measure, medians, profpipe } from "./measure.js";

/** So many sessions make a snapshot of a million nodes. */
const SESSIONS = 11_000;

const script = (name, ...args) => [process.execPath, join(import.meta.dirname, name), ...args];
const firstOfSeries = async (inputs) => (await inputs.v8Series(SESSIONS))[0];

export const HEAP_CONTESTS = [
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
    const [one, three] = medians(
      [profpipe("retained", files[0]), profpipe("leaks", ...files)],
      runs,
    );
    // The workload adds a hundredth of its sessions before each further snapshot.
    assert.match(
      three.stdout,
      new RegExp(`steady +${SESSIONS / 50} × .* bus\\._events\\.refresh$`, "m"),
    );
    const ratio = (three.seconds / one.seconds).toFixed(1);
    return `retained on one: ${describe(one)}; leaks on three: ${describe(three)}; time x${ratio}`;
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
