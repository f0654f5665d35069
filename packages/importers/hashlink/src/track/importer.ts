import {
  type Allocation,
  type CaptureWriter,
  type Frame,
  type Head,
  type Importer,
  type Input,
  type Metric,
  metrics,
  type Output,
  type Sample,
  type Stack,
} from "@profpipe/core";
import { WHERE_CLASS_IS } from "../class.js";
import { CUT_STACKS, parseFrame } from "../frames.js";
import { isFrame, parseHeader, parsePreamble, parseRow, type Row } from "./lines.js";
import { RowReader } from "./rows.js";
import { StackEnds } from "./stack-ends.js";
import { runtime } from "../runtime.js";

/**
 * Reads the `track.dump` of `Profpipe.hx` or `hl.Profile.dump()`, and the older `alloc.dump`. Rows
 * come in the file's order. An `alloc` row is an allocation; a `cast`, `dynfield` or `dyncall` row
 * is a sample in the metric of that name, with the labels `type` and, for the last two, `field`.
 */
export function hashlinkTrack(): Importer<Allocation | Sample> {
  return {
    apiVersion: 1,
    name: "hashlink-track",
    runtime,
    description: "HashLink allocations, casts and dynamic accesses (track.dump, alloc.dump)",
    howToCapture: [
      'Call Profpipe.track(), run the code to measure, then call Profpipe.dumpTracking("track.dump").',
      WHERE_CLASS_IS,
    ].join("\n"),
    whyEmpty:
      "Tracking probably was not switched on: call Profpipe.track() before the code runs. " +
      "`profpipe formats hashlink` says where that class is.",
    detect,
    read,
  };
}

const ALL_METRICS: readonly Metric[] = [
  { name: "bytes", unit: "bytes" },
  { name: "count", unit: "count" },
  { name: "cast", unit: "count" },
  { name: "dynfield", unit: "count" },
  { name: "dyncall", unit: "count" },
];

const WRAP = 2 ** 32;

async function read(input: Input, out: Output): Promise<void> {
  const frames = new Map<string, Frame>();
  const ends = new StackEnds();
  // Which stacks are cut shows only when all are known.
  const rows: [Row, Stack][] = [];

  function stackOf(texts: readonly string[]): Stack {
    let stack: Stack = null;
    for (let i = texts.length - 1; i >= 0; i--) {
      let frame = frames.get(texts[i]);
      if (!frame) frames.set(texts[i], (frame = out.frame(parseFrame(texts[i]))));
      stack = out.push(stack, frame);
    }
    return stack;
  }

  const reader = new RowReader(input, (row, texts) => {
    const stack = stackOf(texts);
    ends.add(stack);
    rows.push([row, stack]);
  });
  await reader.read(out).catch((error: unknown) => out.recover(error));

  const { preamble } = reader;
  const capture = begin(out, rows.at(0)?.[0], preamble !== undefined);
  const cut = ends.findCut(out, preamble?.depth);
  let [allocated, allocations, wrappedRows] = [0, 0, 0];
  for (const [row, stack] of rows) {
    const { kind, type, field } = row;
    const [count, bytes] = [row.count, row.bytes].map(unwrap);
    const unplaced = cut.has(stack) ? CUT_STACKS : undefined;
    if (row.count < 0 || row.bytes < 0) wrappedRows++;
    if (kind === "alloc") {
      const labels = out.labels({ unplaced });
      capture.allocation({ stack, labels, type, count, calls: count, bytes });
      allocated += bytes;
      allocations += count;
    } else {
      const values = ALL_METRICS.map(({ name }) => (name === kind ? count : 0));
      capture.sample({ stack, labels: out.labels({ type, field, unplaced }), values });
    }
  }
  // The collector's count is too high by its rounding, but it shows the rows that have wrapped.
  if (preamble) {
    const wraps = Math.max(0, Math.floor((preamble.collected - allocated) / WRAP));
    capture.totals({ allocated: allocated + wraps * WRAP, allocations });
  }
  if (wrappedRows > 0) {
    out.warn(
      "wrapped-bytes",
      `${wrappedRows} row(s) had a negative figure, because HashLink's 32-bit counter wrapped; added 2^32. ` +
        "A row that has passed 4 GiB cannot be recognised, so track for a shorter time.",
    );
  }
}

function unwrap(printed: number): number {
  return printed < 0 ? printed + WRAP : printed;
}

// Kinds come in a fixed order, so the first row is of the first kind that has any.
function begin(out: Output, first: Row | undefined, conclusive: boolean): CaptureWriter {
  if (!first) return out.begin({ metrics: ALL_METRICS, conclusive });
  return out.begin({
    metrics: first.hasKeyword ? ALL_METRICS : [metrics.bytes, metrics.count],
    defaultMetric: first.kind === "alloc" ? "bytes" : first.kind,
    breakdowns: ["type"],
    conclusive,
  });
}

function detect({ text, complete }: Head): boolean | "maybe" {
  const lines = text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line !== "");
  const isDump = (line: string, i: number): boolean =>
    parseHeader(line) !== undefined ||
    (parseRow(line) !== undefined && isFrame(lines[i + 1] ?? ""));
  if (lines.some(isDump) || parsePreamble(lines.at(0) ?? "")) return true;
  return complete && lines.includes("Nothing") && (lines.length === 1 || "maybe");
}
