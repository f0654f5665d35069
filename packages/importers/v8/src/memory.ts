// Memory over time, as `profpipe record` notes it in profiles and in heap dumps.
import type { Gauge, Labels } from "@profpipe/core";
import { isCount, isListOf } from "./json-shapes.js";

/** Microseconds since the capture began, and the bytes that were resident, in the heap and external. */
export type MemoryReading = readonly [time: number, ...bytes: (number | null)[]];

export interface ThreadMemory {
  readonly labels: Labels;
  readonly readings: readonly MemoryReading[];
}

const NAMES = ["rss", "heap", "external"];

export function areReadings(value: unknown): value is MemoryReading[] {
  const isFigure = (each: unknown): each is number | null => each === null || isCount(each);
  return isListOf(
    value,
    (each): each is MemoryReading => isListOf(each, isFigure) && isCount(each[0]),
  );
}

export function gaugesOf(threads: readonly ThreadMemory[]): Gauge[] {
  return threads.flatMap(({ labels, readings }) =>
    NAMES.flatMap((name, i) => {
      const known = readings.filter((reading) => isCount(reading[i + 1]));
      const times = known.map(([time]) => time * 1000);
      const values = known.map((reading) => Number(reading[i + 1]));
      return known.length > 0 ? { name, labels, times, values } : [];
    }),
  );
}
