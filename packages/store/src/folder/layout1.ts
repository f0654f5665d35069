// Layout 1 has no checksums, but its ids are hashes of content, and are computed again here.
import { groupBy } from "../group-by.js";
import { contentId, frameId, stackId } from "../ids.js";
import {
  ALLOCATION_METRICS,
  type CaptureRow,
  dayOf,
  type FrameRow,
  type Section,
  sectionsOf,
  type Series,
  TABLES,
} from "../schema.js";
import { labelsOf } from "../selection.js";
import { DamagedFile, decoding } from "./damaged-file.js";
import type { Files } from "./files.js";
import { decodeRows } from "./parquet.js";
import type { Segment } from "./segment.js";

interface SampleRow extends Omit<Series, "stacks" | "ordinals" | "values"> {
  readonly load: bigint;
  readonly stack: bigint;
  readonly ordinal: number;
  readonly value: number;
}

/** A capture's id also covers the times of its samples, which are not kept. These have none. */
const UNTIMED_FORMATS = [
  ...["folded", "pprof", "luau-cpu", "roblox-cpu", "roblox-heap", "hashlink-track"],
  ...["julia-capture", "julia-json", "julia-mem", "zig-report", "v8-heapprofile"],
];
const KINDS = ["sample", "allocate", "free"];

/** Checks the rows of `captures`, which decide what a query selects, against their samples. */
export async function checkCaptures(
  files: Files,
  segment: Segment,
  captures: readonly CaptureRow[],
): Promise<void> {
  const path = files.path("captures", segment);
  await decoding(path, () => {
    for (const capture of captures) {
      labelsOf(capture);
      sectionsOf(capture);
      if (dayOf(capture.time) !== segment.day) throw new Error("a time is not of its day");
    }
    if (
      segment.only !== undefined &&
      String(captures.map((row) => row.capture)) !== `${segment.only}`
    ) {
      throw new Error("it has other captures than its name says");
    }
  });
  const rows = await files.read("samples", segment, decodeRows<SampleRow>);
  let end = 0;
  const areSound = captures.every((capture) => {
    const own = rows.slice(end, (end += capture.row_count));
    try {
      return own.every(({ load }) => load === capture.load) && fits(capture, own);
    } catch {
      return false;
    }
  });
  if (areSound && end === rows.length) return;
  const fault = `does not agree with ${path}, so one of the two is damaged`;
  throw new DamagedFile(files.path("samples", segment), fault);
}

function fits(capture: CaptureRow, rows: readonly SampleRow[]): boolean {
  const sections = sectionsOf(capture);
  const series = seriesOf(rows, sections);
  if (contentId(capture.labels, capture.sections, 0, series) === capture.capture) return true;
  const mayBeTimed = series.some(
    ({ kind, section }) => kind === "sample" && !UNTIMED_FORMATS.includes(sections[section].format),
  );
  return mayBeTimed && rows.every(({ value }) => Number.isFinite(value));
}

/** In the order in which they were hashed. A copy out of ClickHouse has them in another. */
function seriesOf(rows: readonly SampleRow[], sections: readonly Section[]): Series[] {
  const sorted = rows.toSorted((a, b) => a.ordinal - b.ordinal);
  const alike = groupBy(sorted, ({ section, kind, labels }) => `${section} ${kind} ${labels}`);
  return [...alike.values()].flatMap((ofMetrics) => {
    const [{ section, kind, labels }] = ofMetrics;
    const { metrics } = sections[section];
    const names = kind === "sample" ? metrics.map(({ name }) => name) : ALLOCATION_METRICS;
    const byMetric = groupBy(ofMetrics, ({ metric }) => metric);
    labelsOf({ labels });
    if (!KINDS.includes(kind) || [...byMetric.keys()].some((name) => !names.includes(name))) {
      throw new Error("a row has an unknown kind or metric");
    }
    return names.flatMap((metric) => {
      const own = byMetric.get(metric);
      if (!own) return [];
      const [stacks, values] = [own.map(({ stack }) => stack), own.map(({ value }) => value)];
      return { section, kind, labels, metric, stacks, values, ordinals: [] };
    });
  });
}

export function checkStack(id: bigint, frames: readonly bigint[]): void {
  if (stackId(frames) !== id) throw new Error("a stack does not match its id");
}

export function checkFrame(row: FrameRow): void {
  const [id, ...values] = Object.keys(TABLES.frames).map((name) => row[name as keyof FrameRow]);
  const text = JSON.stringify(values);
  // Half of a surrogate pair was hashed as it was, but written as this character.
  if (frameId(text) !== id && !text.includes("\uFFFD")) {
    throw new Error("a frame does not match its id");
  }
}

/** For each load in a segment's samples, a text that is equal for equal figures. */
export async function figuresOf(files: Files, segment: Segment): Promise<Map<bigint, string>> {
  const rows = await files.read("samples", segment, decodeRows<SampleRow>);
  const textOf = ({ section, kind, labels, metric, stack, value }: SampleRow): string =>
    `${section} ${kind} ${labels} ${metric} ${stack} ${value}`;
  const loads = [...groupBy(rows, ({ load }) => load)];
  return new Map(loads.map(([load, own]) => [load, own.map(textOf).sort().join("\n")]));
}
