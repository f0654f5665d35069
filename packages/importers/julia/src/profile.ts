import {
  type Allocation,
  type CaptureWriter,
  type Labels,
  metrics,
  type Output,
  type Sample,
  type Stack,
} from "@profpipe/core";
import { createCostLabeller } from "./costs.js";

/** What Julia's two profilers record. */
export type JuliaEvent = Allocation | Sample;

/** One allocation or one CPU sample. Only allocations have a type and bytes. */
export interface ProfileRecord {
  readonly stack: Stack;
  readonly labels: Labels;
  readonly type?: string | undefined;
  readonly bytes: number;
  /** In a wall-time profile: the processor's cycles since the first sample. */
  readonly clock?: number;
}

/** Emits `count` like records as one event. `record.bytes` is their sum. */
export type EmitRecord = (record: ProfileRecord, count: number) => void;

export interface Profile {
  readonly capture: CaptureWriter;
  readonly emit: EmitRecord;
  /** Emits what was held back. `isWhole` is false if samples are missing. */
  readonly flush?: (isWhole: boolean) => void;
}

export const WHY_EMPTY: string =
  "For allocations, raise sample_rate (1 records all); for CPU, run for longer or lower the delay.";

/**
 * Begins an allocation profile. Julia takes a rate above 1 to mean everything. If Julia counted the
 * allocations too, the profile has a result even without any record.
 */
export function beginAllocations(
  out: Output,
  sampleRate: number | undefined,
  isCounted = false,
): Profile {
  const capture = out.begin({
    metrics: [metrics.bytes, metrics.count],
    breakdowns: ["type"],
    sampleRate: sampleRate === undefined ? undefined : Math.min(sampleRate, 1),
    conclusive: isCounted && sampleRate !== 0,
  });
  const emit: EmitRecord = ({ stack, labels, type, bytes }, count) =>
    capture.allocation({ stack, labels, type, bytes, count });
  return { capture, emit };
}

export type CpuSample = Pick<Sample, "stack" | "labels" | "values">;

/**
 * Begins a CPU profile.
 *
 * @param delay - The seconds between samples. Without it there is no time.
 * @param hold - Takes each sample in place of the capture.
 */
export function beginCpu(
  out: Output,
  delay: number | undefined,
  ordered: boolean,
  hold?: (sample: CpuSample) => void,
): Profile {
  const period = delay === undefined ? 0 : Math.round(delay * 1e9);
  const capture = out.begin({
    metrics: period > 0 ? [metrics.samples, metrics.time] : [metrics.samples],
    period: period > 0 ? { value: period, unit: "nanoseconds" } : undefined,
    breakdowns: ["thread", "state"],
    foldByAddress: true,
    ordered,
  });
  const valuesOf = (count: number): number[] => (period > 0 ? [count, count * period] : [count]);
  const one = valuesOf(1);
  const withCost = createCostLabeller(out);
  const take = hold ?? ((sample: CpuSample): void => capture.sample(sample));
  const emit: EmitRecord = ({ stack, labels }, count) =>
    take({
      stack,
      labels: withCost(stack, labels),
      values: count === 1 ? one : valuesOf(count),
    });
  return { capture, emit };
}

type Id = string | number | undefined;

/** Gives the labels of a record. */
export type Labeller = (task: Id, thread?: Id, sleeping?: boolean) => Labels;

/** Interning costs more than reading a record, and records come in long runs of one task. */
export function createLabeller(out: Output): Labeller {
  let latest: { task: Id; thread: Id; sleeping: boolean | undefined; labels: Labels } | undefined;
  return (task, thread, sleeping) => {
    if (
      !latest ||
      task !== latest.task ||
      thread !== latest.thread ||
      sleeping !== latest.sleeping
    ) {
      const state = sleeping === undefined ? undefined : sleeping ? "sleeping" : "running";
      latest = { task, thread, sleeping, labels: out.labels({ task, thread, state }) };
    }
    return latest.labels;
  };
}

/** The path that Julia prints: `@Base` and `array.jl` give `@Base/array.jl`. */
export function printedPath(packageName: string, shortFile: string): string {
  const separator = packageName === "" || shortFile.startsWith("/") ? "" : "/";
  return packageName + separator + shortFile;
}
