// A `.cpuprofile` or `.heapprofile` that any viewer opens, with all threads in one tree. The member
// `profpipe` says which part is whose; docs/reference/record.md has its layout.
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { framesOf, type Func, type Stack, type Totals, type Warning } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { ThreadMemory, WaitSeries } from "@profpipe/importer-v8";
import type { ThreadSamples } from "./samples.js";

const VERSION = 1;
/** How many items of a list go into one piece of text. */
const BATCH = 4096;

interface Facts {
  readonly warnings: readonly Warning[];
  readonly totals: Totals;
  readonly mapped?: readonly string[];
  readonly libraries?: readonly string[];
  readonly sampleBytes?: number;
  readonly estimatedWait?: number;
}

interface TreeNode {
  readonly id: number;
  readonly callFrame: object;
  readonly children: TreeNode[];
  /** Its own ticks or bytes, in all and by line. */
  weight: number;
  readonly lines: Map<number, number>;
}

/** One node for each path of functions in each thread, since V8's nodes know no lines of calls. */
class Tree {
  readonly nodes: TreeNode[] = [];
  readonly #scriptIds = new Map<string, number>([["", 0]]);
  readonly root: TreeNode = this.#create({ name: "(root)", file: "", line: 0, column: 0 });

  /** Gives the node of each of the thread's stacks. */
  add({ stacks, weights }: ThreadSamples): TreeNode[] {
    const callees = new Map<TreeNode, Map<Func, TreeNode>>();
    const nodeOf = (stack: Stack): TreeNode =>
      framesOf(stack).reduce((parent, { func }) => {
        const known = cached(callees, parent, () => new Map<Func, TreeNode>());
        return cached(known, func, () => this.#create(func, parent));
      }, this.root);

    return stacks.map((stack, i) => {
      const node = nodeOf(stack);
      const line = stack?.frame.line ?? 0;
      node.weight += weights[i];
      if (line > 0) node.lines.set(line, (node.lines.get(line) ?? 0) + weights[i]);
      return node;
    });
  }

  #create({ name, file, line, column }: Func, parent?: TreeNode): TreeNode {
    const callFrame = {
      functionName: name,
      scriptId: String(cached(this.#scriptIds, file, () => this.#scriptIds.size)),
      url: isAbsolute(file) ? pathToFileURL(file).href : file,
      lineNumber: line - 1,
      columnNumber: column - 1,
    };
    const node = {
      id: this.nodes.length + 1,
      callFrame,
      children: [],
      weight: 0,
      lines: new Map(),
    };
    this.nodes.push(node);
    parent?.children.push(node);
    return node;
  }
}

/** A CPU profile has one time axis, so the threads follow each other on it. */
export function* cpuProfileText(
  all: readonly ThreadSamples[],
  facts: Facts,
  waitsFrom?: (startUs: number) => WaitSeries[],
): Generator<string> {
  const threads = all.filter(({ ticks }) => ticks.length > 0);
  const tree = new Tree();
  const nodesOf = threads.map((thread) => tree.add(thread));
  const starts = threads.map(({ times }) => times.data[0]);
  const startTime = starts.reduce((a, b) => Math.min(a, b), starts.at(0) ?? 0);
  const endTime = threads.reduce((sum, each, i) => sum + each.endTime - starts[i], startTime);

  function* nodes(): Generator<object> {
    for (const { id, callFrame, weight, children, lines } of tree.nodes) {
      const positionTicks = Array.from(lines, ([line, ticks]) => ({ line, ticks }));
      yield {
        id,
        callFrame,
        hitCount: weight,
        children: children.map(({ id }) => id),
        positionTicks,
      };
    }
  }
  function* samples(): Generator<number> {
    for (const [i, { ticks }] of threads.entries()) {
      for (const stack of ticks.view()) yield nodesOf[i][stack].id;
    }
  }
  function* timeDeltas(): Generator<number> {
    let lastTick = 0;
    for (const { times, endTime } of threads) {
      yield lastTick;
      for (let i = 1; i < times.length; i++) yield times.data[i] - times.data[i - 1];
      lastTick = endTime - times.data[times.length - 1];
    }
  }

  const parts = threads.map(({ labels, ticks }, i) => ({
    labels,
    length: ticks.length,
    start: starts[i] - startTime,
  }));
  yield* list('{"nodes":', nodes());
  yield `,"startTime":${startTime},"endTime":${endTime},${member(parts, facts, all, startTime)}`;
  if (waitsFrom) yield* list(',"waits":', waitsFrom(startTime));
  yield* list(',"samples":', samples());
  yield* list(',"timeDeltas":', timeDeltas());
  yield "}\n";
}

export function* heapProfileText(
  threads: readonly ThreadSamples[],
  facts: Facts,
): Generator<string> {
  const tree = new Tree();
  const { id, callFrame, children } = tree.root;
  const parts = threads.map((thread) => {
    const first = children.length;
    tree.add(thread);
    return { labels: thread.labels, length: children.length - first };
  });
  // V8 cuts these stacks at 128 frames, so the nesting is shallow.
  const nested = ({ callFrame, weight, id, children }: TreeNode): object => ({
    callFrame,
    selfSize: weight,
    id,
    children: children.map(nested),
  });
  yield `{"head":{"callFrame":${JSON.stringify(callFrame)},"selfSize":0,"id":${id}`;
  yield* list(',"children":', children.map(nested));
  const startUs = threads.reduce((first, { memory }) => Math.min(first, memory.startUs), Infinity);
  yield `},"samples":[],${member(parts, facts, threads, startUs)}}\n`;
}

function member(
  threads: readonly object[],
  facts: Facts,
  all: readonly ThreadSamples[],
  startUs: number,
): string {
  const memory = all.map(({ labels, memory }): ThreadMemory => ({
    labels,
    readings: memory.since(startUs),
  }));
  return `"profpipe":${JSON.stringify({ version: VERSION, threads, ...facts, memory })}`;
}

function* list(key: string, items: Iterable<unknown>): Generator<string> {
  let [text, count] = [`${key}[`, 0];
  for (const item of items) {
    text += (count > 0 ? "," : "") + JSON.stringify(item);
    if (++count % BATCH > 0) continue;
    yield text;
    text = "";
  }
  yield `${text}]`;
}
