// An importer for valgrind's massif, written as a third party would: it uses only @profpipe/core.
import { metrics, ProfpipeError } from "@profpipe/core";
import { parseSnapshots } from "./parse.js";

/**
 * Reads who held the heap at its peak, or in the snapshot that the option `snapshot` names.
 *
 * @returns {import("@profpipe/core").Importer<import("@profpipe/core").Sample>}
 */
export default function massif() {
  return {
    apiVersion: 1,
    name: "massif",
    description: "Heap profiles from valgrind's massif",
    howToCapture: "valgrind --tool=massif --massif-out-file=app.massif ./app",
    whyEmpty: "If the program has an allocator of its own, run massif with --pages-as-heap=yes.",
    options: {
      snapshot: { type: "number", description: "the massif snapshot to read, instead of the peak" },
    },
    detect: ({ text }) => /^desc: /m.test(text) && /^time_unit: /m.test(text),

    async read(input, out, options) {
      const snapshots = [];
      // Which snapshot to report is known only at the end, so a cut file needs `recover`.
      await parseSnapshots(input, (snapshot) => snapshots.push(snapshot)).catch((error) =>
        out.recover(error),
      );
      const capture = out.begin({ metrics: [metrics.bytes] });
      const chosen = choose(snapshots, options.number("snapshot"), input, out);
      if (!chosen) return;

      capture.counter("snapshot", chosen.number);
      for (const node of chosen.nodes) {
        if (node.unexplained === 0) continue;
        // Massif's tree is upside down: a node's children are its callers.
        const frames = [];
        for (let at = node; at.callee; at = at.callee) frames.push(out.frame(at.frame));
        capture.sample({ stack: out.stack(frames), values: [node.unexplained] });
      }
    },
  };
}

function choose(snapshots, wanted, input, out) {
  if (wanted !== undefined) {
    const found = snapshots.find(({ number }) => number === wanted);
    if (found) return found;
    throw new ProfpipeError("usage", `there is no snapshot ${wanted} with stacks`, {
      source: input.name,
      hint: `These have them: ${snapshots.map(({ number }) => number).join(", ") || "none"}.`,
    });
  }
  const peak = snapshots.find(({ isPeak }) => isPeak);
  if (peak || snapshots.length === 0) return peak;
  // Massif notices a peak only when memory is freed.
  const largest = snapshots.reduce((a, b) => (b.nodes[0].bytes >= a.nodes[0].bytes ? b : a));
  out.warn(
    "no-peak",
    `no peak was recorded; this is snapshot ${largest.number}, the largest with stacks`,
  );
  return largest;
}
