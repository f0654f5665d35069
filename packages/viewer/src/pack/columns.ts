import {
  type CallTree,
  type Frame,
  isIdle,
  type Labels,
  type Origin,
  runtimeOf,
  type Stacks,
} from "@profpipe/core";
import { addNode, cached, type StackColumns } from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";
import { type Columns, encodeColumns, MERGED, type PackedFrame } from "./format.js";
import type { Measure, PartWeights } from "./weights.js";

export interface Detail {
  readonly tree: CallTree;
  /** By node: 1 to keep it. The others are merged. Lines go too, and all labels but that of idle time. */
  readonly kept?: Uint8Array;
  readonly hasTimes?: boolean;
}

export const BUSY: Labels = { state: "running" };
export const IDLE: Labels = { state: "idle" };

/** Far more than the page can show of a name. */
const LONGEST_TEXT = 2000;

function clip(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

/** A frame is the user's unless the runtime of some capture says otherwise. */
export function createOwnTest(origins: readonly Origin[]): (frame: Frame) => boolean {
  const byRule = new Map(origins.map((origin) => [runtimeOf(origin).isLibrary, origin]));
  if (byRule.size > 1) byRule.delete(undefined);
  const judges = [...byRule.values()];
  return (frame) => judges.every((origin) => isOwnCode(frame, origin));
}

/** The numbers of the texts and labels, which all columns of a pack share. */
export interface Numbers {
  readonly texts: Map<string, number>;
  readonly labels: Map<Labels, number>;
}

export function packColumns(
  stacks: Pick<Stacks, "entries" | "origins" | "times">,
  parts: readonly PartWeights[],
  { tree, kept, hasTimes }: Detail,
  { texts, labels: labelIds }: Numbers,
): Promise<string> {
  const textId = (text: string): number =>
    cached(texts, kept ? clip(text) : text, () => texts.size);
  // The page cannot judge by paths, which may have lost their folders there.
  const isOwn = createOwnTest(stacks.origins);
  function packFrame(frame: Frame | undefined): PackedFrame {
    if (!frame) return [textId(MERGED), textId(""), -1, 0, 0, 0, 0];
    const { func, displayPath } = frame;
    const shortPath = displayPath === undefined ? -1 : textId(displayPath);
    const executingLine = kept ? 0 : frame.line;
    return [
      textId(func.name),
      textId(func.file),
      shortPath,
      func.line,
      func.column,
      executingLine,
      +!isOwn(frame),
    ];
  }

  const calls: StackColumns<PackedFrame> = { frames: [], parents: [], frameOfNode: [] };
  const frameIds = new Map<number, number>();
  const newFrame = (row: number): number => calls.frames.push(packFrame(tree.frameOfRow(row))) - 1;
  /** @param row - -1 for merged calls. */
  const addCall = (parent: number, row: number): number =>
    addNode(calls, parent, cached(frameIds, row, newFrame));
  const { parents: above, rows, ends } = tree;
  const packed = new Int32Array(above.length);
  const mergedUnder = new Map<number, number>();
  for (let node = 1; node < above.length; node++) {
    const parent = packed[above[node]];
    if (!kept || kept[node]) packed[node] = addCall(parent, rows[node]);
    else
      packed[node] = kept[above[node]]
        ? cached(mergedUnder, parent, () => addCall(parent, -1))
        : parent;
  }

  const [nodes, labels]: number[][] = [[], []];
  const entryOfNode = [BUSY, IDLE].map(() => new Map<number, number>());
  const addEntry = (node: number, given: Labels): number => {
    labels.push(cached(labelIds, given, () => labelIds.size));
    return nodes.push(node) - 1;
  };
  const entryOf = stacks.entries.map((entry, i) => {
    if (!kept) return addEntry(packed[ends[i]], entry.labels);
    const idles = isIdle(entry);
    return cached(entryOfNode[+idles], packed[ends[i]], (node) =>
      addEntry(node, idles ? IDLE : BUSY),
    );
  });
  function sums(measure: Measure): number[] {
    const column = nodes.map(() => 0);
    entryOf.forEach((entry, i) => (column[entry] += measure(i)));
    return column;
  }

  const times = hasTimes ? stacks.times : undefined;
  const columns: Columns = {
    ...calls,
    ...{ nodes, labels },
    parts: times
      ? [{ values: times.values.map((column) => [...column]) }]
      : parts.map(({ values, variances }) => ({
          values: values.map(sums),
          variances: variances && sums(variances),
        })),
    samples: times && { entries: [...times.entries], timeSteps: stepsOf(times.timestamps) },
  };
  return encodeColumns(columns);
}

/** Each is taken from the sum so far, as the reader has it, so that no rounding error adds up. */
function stepsOf(timestamps: Float64Array): number[] {
  let sum = 0;
  return Array.from(timestamps, (time) => {
    const step = time - sum;
    sum += step;
    return step;
  });
}
