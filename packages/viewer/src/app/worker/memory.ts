import { GAUGE_METRICS } from "@profpipe/core/internal";
import type { MemorySlice, MemoryTimeline } from "@profpipe/reducer-timeline";
import type { Memory } from "../protocol.js";

export function memoryOf(timeline: MemoryTimeline | undefined): Memory | undefined {
  const { rows = [], every } = timeline ?? {};
  const courses = GAUGE_METRICS.map(({ name }) => ({
    name,
    bytes: rows.map((row) => Number(row[name as keyof MemorySlice] ?? 0)),
  })).filter(({ bytes }) => bytes.some((each) => each > 0));
  return rows.length > 1 && courses.length > 0 ? { every, courses } : undefined;
}
