import {
  type Allocation,
  type AllocationInit,
  formatValue,
  type Importer,
  type JsonReader,
  type Labels,
  metrics,
} from "@profpipe/core";
import { type Fail, isCount, isRecord } from "./json-shapes.js";
import { outline } from "./outline.js";
import { type CallFrame, parseCallFrame } from "./profile/call-tree.js";
import { isHeadTree } from "./profile/head-tree.js";
import { decodeHeapProfile, isCollected } from "./profile/heap-samples.js";
import {
  addMeasures,
  checkLength,
  openRecording,
  parseRecording,
  type Recording,
} from "./profile/recording.js";
import { runtime as ofV8 } from "./runtime.js";

/** A node that is filled in as its members are read, so that a truncated tree is still a tree. */
interface GrowingNode {
  callFrame: CallFrame;
  selfSize: number;
  readonly children: GrowingNode[];
}

interface Bytes {
  all: number;
  /** In functions whose script V8 no longer knew. */
  lost: number;
}

const COLLECTED =
  "has no file or line, because V8 had collected its script by the end. " +
  "To keep a script, store one of its functions in a global.";

const runtime = { ...ofV8, losesInlined: true };

/** Reads a `.heapprofile`: the bytes that each stack allocated, as V8 estimates them. */
export function v8HeapProfile(): Importer<Allocation> {
  return {
    apiVersion: 1,
    name: "v8-heapprofile",
    runtime,
    description: "A sampled allocation profile of Node.js or Chrome (.heapprofile)",
    howToCapture:
      "Run `profpipe record --allocations -- node app.js`. `node --heap-prof app.js` writes one too, of only the objects still alive at exit.",
    whyEmpty:
      "Too little was allocated to be sampled, or it was all collected: `node --heap-prof` leaves out collected objects.",
    detect(head) {
      const members = outline(head);
      const tree = members.get("head") ?? "";
      if (isHeadTree(tree)) return false;
      if (tree.startsWith("{") && /"(callFrame|selfSize)":/.test(tree)) return true;
      return /^\[\{.{0,80}"nodeId":/.test(members.get("samples") ?? "") ? "maybe" : false;
    },
    async read(input, out) {
      const fail: Fail = (reason) => input.fail(reason);
      const json = input.json();
      const heads: GrowingNode[] = [];
      const bytes = { all: 0, lost: 0 };
      let recording: Recording | undefined;
      let smallest: number | undefined;
      try {
        // The list of samples adds up to less than the tree does, so the tree is the authority.
        await json.members(async (key) => {
          if (key === "head") await readNode(json, heads, bytes, fail);
          if (key === "samples") smallest = await smallestSample(json);
          if (key === "profpipe") recording = parseRecording(await json.value(), fail);
        });
        if (heads.length !== 1) fail(`a heap profile has one "head", but this has ${heads.length}`);
      } catch (error) {
        out.recover(error);
      }
      // Most programs lose a little that way, in code that they evaluate.
      if (bytes.lost > bytes.all / 20) {
        out.warn(
          "collected-scripts",
          `${formatValue(bytes.lost / bytes.all, "ratio")} ${COLLECTED}`,
        );
      }
      const recorded = recording && openRecording(recording, runtime, out);
      const value = recording?.sampleBytes ?? smallest;
      const period = value ? { value, unit: "bytes" } : undefined;
      // Every object is larger than a byte, so at that distance V8 samples each, and scales none.
      const estimated = recording?.sampleBytes !== 1 || undefined;
      const capture = out.begin({ metrics: [metrics.bytes], estimated, period, ...recorded });
      addMeasures(capture, recording);
      // Every frame exists before the first event, so that an operator can judge a script as a whole.
      const allocations: AllocationInit[] = [];
      for (const [head, who] of heads.flatMap((each) => byThread(each, recording, fail))) {
        const labels = out.labels(who);
        decodeHeapProfile({ head }, out, (each) =>
          allocations.push({
            ...each,
            labels: each.labels ? out.labels({ ...who, ...each.labels }) : labels,
          }),
        );
      }
      for (const allocation of allocations) capture.allocation(allocation);
    },
  };
}

/** V8 does not state its sampling interval, but scales the sample of a small object up to about that. */
async function smallestSample(json: JsonReader): Promise<number | undefined> {
  if ((await json.peek()) !== "array") return undefined;
  let smallest: number | undefined;
  await json.values((sample) => {
    if (isRecord(sample) && isCount(sample.size))
      smallest = Math.min(sample.size, smallest ?? Infinity);
  });
  return smallest;
}

/** In a recording, each thread has a run of the root's children. */
function byThread(
  head: GrowingNode,
  recording: Recording | undefined,
  fail: Fail,
): [GrowingNode, Labels][] {
  if (!recording) return [[head, {}]];
  checkLength(recording, head.children.length, "outermost functions", fail);
  let end = 0;
  return recording.threads.map(({ labels, length }, i) => {
    const children = head.children.slice(end, (end += length));
    return [{ ...head, selfSize: i === 0 ? head.selfSize : 0, children }, labels];
  });
}

// Each level waits for the reader before it goes deeper, so depth takes no room on the call stack.
async function readNode(
  json: JsonReader,
  siblings: GrowingNode[],
  bytes: Bytes,
  fail: Fail,
): Promise<void> {
  const node: GrowingNode = { callFrame: { functionName: "(unknown)" }, selfSize: 0, children: [] };
  siblings.push(node);
  const missing = new Set(["callFrame", "selfSize", "children"]);
  await json.members(async (key) => {
    missing.delete(key);
    if (key === "callFrame") node.callFrame = parseCallFrame(await json.value(), fail);
    if (key === "children") await json.items(() => readNode(json, node.children, bytes, fail));
    if (key === "selfSize") {
      const size = await json.value();
      node.selfSize = isCount(size) ? size : fail('"selfSize" is not a number of bytes');
    }
  });
  for (const key of missing) fail(`a node has no "${key}"`);
  bytes.all += node.selfSize;
  if (!node.callFrame.url && isCollected(node.callFrame)) bytes.lost += node.selfSize;
}
