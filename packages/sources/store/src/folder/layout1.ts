// Layout 1 has no checksums, but its ids are hashes of content, and are computed again here.
import { groupBy } from "@profpipe/core/internal";
import { contentId, frameId, stackId } from "../ids.js";
import {
  ALLOCATION_METRICS,
  type CaptureRow,
  dayOf,
  type FrameRow,
  type Section,
  sectionsOf,
  type Series,
  type TableName,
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
  throw disagreement(files, segment, "captures");
}

/** Without checksums, nothing says whether the samples or the other file changed. */
export function disagreement(files: Files, segment: Segment, other: TableName): DamagedFile {
  const fault = `does not agree with ${files.path(other, segment)}, so one of the two is damaged`;
  return new DamagedFile(files.path("samples", segment), fault);
}

function fits(capture: CaptureRow, rows: readonly SampleRow[]): boolean {
  const sections = sectionsOf(capture);
  const series = seriesOf(rows, sections);
  const hasId = (text: string): boolean =>
    contentId(capture.labels, text, 0, series) === capture.capture;
  if (hasId(capture.sections)) return true;
  // A damaged name would pass for that of a plugin's format.
  const { format } = sections[0];
  const alike = UNTIMED_FORMATS.filter(({ length }) => length === format.length);
  if (alike.some((name) => hasId(capture.sections.replaceAll(JSON.stringify(format), `"${name}"`))))
    return false;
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
  const isMatch = frameId(text) === id || text.includes("\uFFFD");
  // JSON has null for a value that the decoder lost.
  if (!isMatch || (values as unknown[]).includes(undefined)) {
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
