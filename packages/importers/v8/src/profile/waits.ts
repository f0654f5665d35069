// The member `waits` of a recording. docs/reference/waits.md has its layout.
import {
  type Labels,
  type Metric,
  type Output,
  type SampleInit,
  scriptPath,
  type Stack,
} from "@profpipe/core";
import { waitMetrics } from "@profpipe/core/internal";
import { type Fail, isCount, isListOf, isRecord } from "../json-shapes.js";
import { areLabels } from "./recording.js";

/** A function's name, URL, line and column, and the line that it is at. */
export type WaitFrame = readonly [string, string, number, number, number];

/** The time on one stack under one set of labels, in slices of the capture. */
export interface WaitSeries {
  readonly metric: string;
  readonly labels: Labels;
  /** Outermost first. */
  readonly frames: readonly WaitFrame[];
  /** Each has its start in microseconds, its nanoseconds, and the number of waits that began in it. */
  readonly slices: readonly (readonly [number, number, number])[];
}

const { wait, count, background, blocked } = waitMetrics;
export const WAIT_METRICS: readonly Metric[] = [wait, count, background, blocked];

export function parseWaitSeries(value: unknown, fail: Fail): WaitSeries {
  const { metric, labels, frames, slices } = isRecord(value) ? value : {};
  const isFrame = (each: unknown): each is WaitFrame =>
    Array.isArray(each) &&
    each.length === 5 &&
    each.every((part, i) => (i < 2 ? typeof part === "string" : isCount(part)));
  const isSlice = (each: unknown): each is [number, number, number] =>
    isListOf(each, isCount) && each.length === 3;
  const name = [wait, background, blocked].find((each) => each.name === metric)?.name;
  return name && areLabels(labels) && isListOf(frames, isFrame) && isListOf(slices, isSlice)
    ? { metric: name, labels, frames, slices }
    : fail('the member "waits" is damaged');
}

/** Passes ticks on with the waits among them, in order of time. Call the result with none at the end. */
export function amongWaits(
  all: readonly WaitSeries[],
  out: Output,
  emit: (sample: SampleInit) => void,
): (tick?: SampleInit) => void {
  const latestFirst = all
    .flatMap(({ metric, labels: given, frames, slices }) => {
      const [stack, labels] = [stackOf(frames, out), out.labels(given)];
      return slices.map(([start, time, begun]) => {
        const valueOf = ({ name }: Metric): number =>
          name === metric ? time : name === count.name && metric === wait.name ? begun : 0;
        return {
          stack,
          labels,
          timestamp: start * 1000,
          values: [0, 0, ...WAIT_METRICS.map(valueOf)],
        };
      });
    })
    .sort((a, b) => b.timestamp - a.timestamp);
  const none = WAIT_METRICS.map(() => 0);
  return (tick) => {
    const until = tick ? (tick.timestamp ?? 0) : Infinity;
    while ((latestFirst.at(-1)?.timestamp ?? Infinity) < until)
      emit(latestFirst.pop() as SampleInit);
    if (tick) emit({ ...tick, values: [...tick.values, ...none] });
  };
}

function stackOf(frames: readonly WaitFrame[], out: Output): Stack {
  return out.stack(
    frames.map(([name, url, start, column, line]) =>
      out.frame({ func: { name, file: scriptPath(url), line: start, column }, line }),
    ),
  );
}
