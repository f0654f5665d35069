import { type HeapObject, type Importer, metrics } from "@profpipe/core";
import { outline } from "./outline.js";
import { heapOf } from "./snapshot/heap.js";
import { describeJulia } from "./snapshot/julia.js";
import { parseSnapshot } from "./snapshot/parse.js";
import { describeV8Edges } from "./snapshot/v8-edges.js";
import { describeV8Nodes } from "./snapshot/v8-nodes.js";

/** Reads a `.heapsnapshot` of Node.js, Chrome or Julia: every object, and what refers to it. */
export function v8HeapSnapshot(): Importer<HeapObject> {
  return {
    apiVersion: 1,
    name: "v8-heapsnapshot",
    description: "A heap snapshot of Node.js, Chrome or Julia (.heapsnapshot)",
    howToCapture:
      'In Node.js, call require("node:v8").writeHeapSnapshot(), or run with --heapsnapshot-signal=SIGUSR2 and send that signal. ' +
      "In Chrome, save a heap snapshot from the Memory panel. In Julia, call Profile.take_heap_snapshot().",
    whyEmpty: "The snapshot has no nodes; the process probably ran out of memory while taking it.",
    detect(head) {
      const members = outline(head);
      if (/"(meta|node_count)":/.test(members.get("snapshot") ?? "")) return true;
      // With sorted keys, the header comes after megabytes of numbers.
      const hasRows = (key: string): boolean => /^\[\d+,\d+,\d+/.test(members.get(key) ?? "");
      return hasRows("edges") || hasRows("nodes") ? "maybe" : false;
    },
    async read(input, out) {
      const snapshot = await parseSnapshot(input, out);
      const { isJulia } = snapshot.header;
      const dialect = isJulia
        ? describeJulia(snapshot)
        : { ...describeV8Nodes(snapshot), ...describeV8Edges(snapshot) };
      const capture = out.begin({
        metrics: [metrics.bytes, metrics.count],
        hasStacks: false,
        // Julia's ids are addresses, which are used again.
        stableIds: !isJulia,
        breakdowns: isJulia ? [] : ["class"],
      });
      await capture.heap(heapOf(snapshot, dialect, out.labels({})));
    },
  };
}
