// The member `profpipe`, which `profpipe record` adds to V8's profiles. docs/reference/record.md has its layout.
import type {
  CaptureWriter,
  Labels,
  OriginInit,
  Output,
  Runtime,
  Totals,
  Warning,
} from "@profpipe/core";
import { type Fail, isCount, isListOf, isRecord } from "../json-shapes.js";
import { areReadings, gaugesOf, type ThreadMemory } from "../memory.js";

/** Raise it with any change that an older reader would get wrong. */
const VERSION = 1;

export interface RecordedThread {
  readonly labels: Labels;
  /** How many of the samples, or of the root's children, are its own. */
  readonly length: number;
  /** Microseconds from the start of the capture to its first sample. */
  readonly start?: number;
}

export interface Recording {
  readonly threads: readonly RecordedThread[];
  readonly warnings: readonly Warning[];
  readonly mapped: readonly string[];
  readonly libraries: readonly string[];
  /** The mean distance between sampled allocations. */
  readonly sampleBytes?: number;
  readonly totals: Totals;
  /** The nanoseconds of waits that were placed by a sample of their stacks. */
  readonly estimatedWait?: number;
  readonly memory: readonly ThreadMemory[];
}

export function parseRecording(value: unknown, fail: Fail): Recording {
  const {
    version,
    threads,
    warnings = [],
    mapped = [],
    libraries = [],
    sampleBytes,
    totals = {},
    estimatedWait,
    memory = [],
  } = isRecord(value) ? value : {};
  if (isCount(version) && version > VERSION) {
    return fail(`this recording has version ${version}, and needs a newer profpipe`);
  }
  const isSound =
    version === VERSION &&
    isListOf(threads, isThread) &&
    isListOf(warnings, isWarning) &&
    isListOf(mapped, isString) &&
    isListOf(libraries, isString) &&
    isRecord(totals) &&
    isListOf(memory, isMemory) &&
    (estimatedWait === undefined || isCount(estimatedWait)) &&
    (sampleBytes === undefined || typeof sampleBytes === "number");
  return isSound
    ? { threads, warnings, mapped, libraries, sampleBytes, totals, estimatedWait, memory }
    : fail('the member "profpipe" is damaged');
}

function isString(value: unknown): value is string {
  return typeof value === "string";
}

function isThread(value: unknown): value is RecordedThread {
  return (
    isRecord(value) && areLabels(value.labels) && isCount(value.length) && isCount(value.start ?? 0)
  );
}

function isMemory(value: unknown): value is ThreadMemory {
  return isRecord(value) && areLabels(value.labels) && areReadings(value.readings);
}

export function areLabels(value: unknown): value is Labels {
  return isRecord(value) && Object.values(value).every((each) => isString(each) || isCount(each));
}

function isWarning(value: unknown): value is Warning {
  return isRecord(value) && isString(value.code) && isString(value.message);
}

export function checkLength(
  { threads }: Recording,
  length: number,
  what: string,
  fail: Fail,
): void {
  const stated = threads.reduce((sum, thread) => sum + thread.length, 0);
  if (stated !== length) fail(`the threads should have ${stated} ${what}, but have ${length}`);
}

/** Passes on the recording's warnings, and gives what its origin needs. */
export function openRecording(
  { threads, warnings, mapped, libraries }: Recording,
  runtime: Runtime,
  out: Output,
): Pick<OriginInit, "breakdowns"> & { runtime: Runtime } {
  for (const { code, message, incomplete } of warnings) out.warn(code, message, { incomplete });
  const [files, functions] = [new Set(mapped), new Set(libraries)];
  return {
    breakdowns: threads.length > 1 ? ["process"] : [],
    runtime: {
      ...runtime,
      isMapped: (file) => files.has(file),
      isLibrary(path, frame) {
        const { file, line, column } = frame.func;
        return (
          functions.has(`${file}:${line}:${column}`) || runtime.isLibrary?.(path, frame) === true
        );
      },
    },
  };
}

/** States what the recorder has measured beside the samples. */
export function addMeasures(capture: CaptureWriter, recording: Recording | undefined): void {
  capture.totals(recording?.totals ?? {});
  for (const gauge of gaugesOf(recording?.memory ?? [])) capture.gauge(gauge);
}
