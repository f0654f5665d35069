import {
  type Func,
  type Heap,
  type HeapFunctions,
  type HeapObject,
  type Importer,
  metrics,
} from "@profpipe/core";
import { gaugesOf } from "./memory.js";
import { outline } from "./outline.js";
import { runtime } from "./runtime.js";
import { type Dialect, heapOf } from "./snapshot/heap.js";
import { describeJulia } from "./snapshot/julia.js";
import { parseSnapshot } from "./snapshot/parse.js";
import type { Snapshot } from "./snapshot/snapshot.js";
import { spreadLinks } from "./snapshot/v8-detached.js";
import { asInDevTools } from "./snapshot/v8-devtools.js";
import { describeV8Edges } from "./snapshot/v8-edges.js";
import { describeV8Nodes, type V8Nodes } from "./snapshot/v8-nodes.js";
import { sitesOf } from "./snapshot/v8-sites.js";

/** Options of {@link v8HeapSnapshot}. */
export interface V8HeapSnapshotOptions {
  /**
   * Gives the sizes that Chrome DevTools shows: a backing store counts as part of its owner, and
   * stacks and handles do not retain what the global object reaches.
   */
  readonly devtools?: boolean;
}

/** Reads a `.heapsnapshot` of Node.js, Chrome or Julia: every object, and what refers to it. */
export function v8HeapSnapshot({ devtools }: V8HeapSnapshotOptions = {}): Importer<HeapObject> {
  return {
    apiVersion: 1,
    name: "v8-heapsnapshot",
    runtime: { isLibrary: runtime.isLibrary },
    cacheable: import.meta.url,
    description: "A heap snapshot of Node.js, Chrome or Julia (.heapsnapshot)",
    howToCapture:
      'In Node.js, call require("node:v8").writeHeapSnapshot(), or run with --heapsnapshot-signal=SIGUSR2 and send that signal. ' +
      "In Chrome, save a heap snapshot from the Memory panel. In Julia, call Profile.take_heap_snapshot().",
    whyEmpty: "The snapshot has no nodes; the process probably ran out of memory while taking it.",
    options: {
      devtools: {
        type: "flag",
        description:
          "give a heap snapshot the shallow and retained sizes that Chrome DevTools shows",
        value: devtools,
      },
    },
    detect(head) {
      const members = outline(head);
      if (/"(meta|node_count)":/.test(members.get("snapshot") ?? "")) return true;
      // With sorted keys, the header comes after megabytes of numbers.
      const hasRows = (key: string): boolean => /^\[\d+,\d+,\d+/.test(members.get(key) ?? "");
      return hasRows("edges") || hasRows("nodes") ? "maybe" : false;
    },
    async read(input, out, options) {
      const { snapshot, traces } = await parseSnapshot(input, out);
      const { isJulia, extraNativeBytes, recorded } = snapshot.header;
      const nodes = isJulia ? undefined : describeV8(snapshot);
      const dialect = nodes ?? describeJulia(snapshot);
      const capture = out.begin({
        metrics: [metrics.bytes, metrics.count],
        hasStacks: false,
        // Julia's ids are addresses, which are used again.
        stableIds: !isJulia,
        breakdowns: isJulia ? [] : ["class"],
        runtime: isJulia
          ? {}
          : { isLibrary: runtime.isLibrary, isMapped: (file) => recorded.lines.has(file) },
      });
      // Only V8 has external memory, and reports tell the runtimes apart by it.
      capture.totals(isJulia ? { ...recorded.totals, external: undefined } : recorded.totals);
      for (const [name, value] of recorded.counters) capture.counter(name, value);
      for (const gauge of gaugesOf([{ labels: {}, readings: recorded.memory }]))
        capture.gauge(gauge);
      if (extraNativeBytes) capture.counter("extra_native_bytes", extraNativeBytes);
      const heap = heapOf(snapshot, dialect, out.labels({}));
      const sized = options.flag("devtools") ? asInDevTools(heap, snapshot) : heap;
      const sites = traces && sitesOf(snapshot, traces, out, (reason) => input.fail(reason));
      await capture.heap(
        nodes ? Object.assign(sized, { functions: functionsOf(sized, nodes), sites }) : sized,
      );
    },
  };
}

function describeV8(snapshot: Snapshot): Dialect & V8Nodes {
  spreadLinks(snapshot);
  const nodes = describeV8Nodes(snapshot);
  return { ...nodes, ...describeV8Edges(snapshot, nodes.landmarks) };
}

function functionsOf(heap: Heap, { closures, nameWith }: V8Nodes): HeapFunctions {
  let listed: readonly Func[] | undefined;
  const list = (): readonly Func[] => (listed ??= closures.list());
  return {
    list,
    replace(functions) {
      const closureName = closures.namer(new Map(list().map((func, i) => [func, functions[i]])));
      const name = (node: number): string | undefined => nameWith(closureName, node);
      // Not a spread, which would resolve the edges at once.
      return Object.assign(Object.create(heap) as Heap, { name, functions: undefined });
    },
  };
}
