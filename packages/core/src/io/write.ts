import {
  concatMap,
  connectable,
  fromEvent,
  lastValueFrom,
  map,
  merge,
  NEVER,
  type Observable,
  of,
  type OperatorFunction,
  Subject,
  takeUntil,
} from "rxjs";
import * as platform from "#platform";
import { blamed } from "../errors.js";
import type { ProfileEvent } from "../events/event.js";
import { captureSourceOf, withCaptures } from "../events/reading.js";
import { concat } from "../input/chunk-queue.js";
import { assertExporter } from "../plugins/check.js";
import type { Exporter } from "../plugins/exporter.js";
import { type OptionValues, resolveOptions } from "../plugins/options.js";
import { reportsFor } from "../reduce/reports-for.js";
import type { Report } from "../reports/report.js";
import {
  type Destination,
  type Draft,
  openStream,
  type PendingOutput,
  withClearErrors,
} from "./output.js";

export interface WriteOptions {
  /** Values for the options that the exporters declare. */
  readonly options?: OptionValues;
  /** Paths that must not be overwritten, besides those that the events came from. */
  readonly inputs?: readonly string[];
  /** Stops the work. A file that was there stays as it was. */
  readonly signal?: AbortSignal;
}

/** One of the outputs of {@link writeAll}. */
export interface Target<T> {
  /** Makes this output's report. Without it, the exporter gets the source as it is. */
  readonly through?: OperatorFunction<T, ProfileEvent | Report>;
  readonly exporter: Exporter;
  readonly to: Destination;
}

/** A report, a stream of reports, or a stream of events for an exporter that takes stacks. */
export type Exportable = Report | Observable<ProfileEvent | Report>;

/**
 * Exports to a stream, at the pace of its reader, or to a file. The file is replaced in one step,
 * and only if everything succeeds.
 *
 * @example
 * ```ts
 * await write(events.pipe(flat()), text(), process.stdout);
 * await write(events, pprof(), "cpu.pb.gz");
 * ```
 */
export function write(
  source: Exportable,
  exporter: Exporter,
  to: Destination,
  options?: WriteOptions,
): Promise<void> {
  return writeAll("subscribe" in source ? source : of(source), [{ exporter, to }], options);
}

/** Feeds several outputs from one pass over the source. No file is replaced unless all succeed. */
export async function writeAll<T extends ProfileEvent | Report>(
  source: Observable<T>,
  targets: readonly Target<T>[],
  { options, signal, inputs = [] }: WriteOptions = {},
): Promise<void> {
  targets.forEach(({ exporter }) => assertExporter(exporter));
  signal?.throwIfAborted();
  const reading = captureSourceOf(source);
  const shared = connectable(source, { connector: () => new Subject<T>() });
  const outputs = new Map<Destination, PendingOutput>();
  let stopped = false;
  let busy: Promise<unknown> = Promise.resolve();

  async function writeReport({ exporter, to }: Target<T>, report: Report): Promise<void> {
    const open = async (): Promise<PendingOutput> => {
      const output =
        outputs.get(to) ?? (await openDestination(to, [...inputs, ...inputsOf(report)]));
      outputs.set(to, output);
      return output;
    };
    // Opened late, so that a process that is ended while the exporter computes leaves no draft.
    for await (const chunk of exportChunks(exporter, report, options)) {
      if (stopped) return;
      await (await open()).write(chunk);
    }
    await open();
  }

  const tied = reading ? withCaptures(shared, reading) : shared;
  const reports = targets.map((target) =>
    (target.through ? tied.pipe(target.through) : tied).pipe(
      reportsFor(target.exporter, reading),
      map((report) => ({ target, report })),
    ),
  );
  // One report at a time, so that two outputs to one stream do not interleave.
  const written = merge(...reports).pipe(
    concatMap(({ target, report }) => (busy = writeReport(target, report))),
    takeUntil(signal ? fromEvent(signal, "abort") : NEVER),
  );
  const finished = lastValueFrom(written, { defaultValue: undefined });
  const connection = shared.connect();
  try {
    await finished;
    signal?.throwIfAborted();
    for (const output of outputs.values()) await output.flush();
    signal?.throwIfAborted();
    for (const output of outputs.values()) await output.commit();
  } catch (error) {
    stopped = true;
    connection.unsubscribe();
    await busy.catch(() => undefined);
    for (const output of outputs.values()) await output.discard();
    throw error;
  } finally {
    connection.unsubscribe();
  }
}

/** Exports into memory. For tests and small reports; {@link write} does not hold its output. */
export async function toBytes(
  source: Exportable,
  exporter: Exporter,
  options?: WriteOptions,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const sink = {
    write(chunk: Uint8Array, done: () => void): void {
      chunks.push(chunk);
      done();
    },
  };
  await write(source, exporter, sink, options);
  return concat(chunks);
}

/**
 * Starts to replace a file as {@link write} does, for when another program is to write it. Gives
 * `undefined` for what cannot be replaced: a device, a pipe or an open descriptor.
 */
export function draftFile(path: string): Promise<Draft | undefined> {
  return platform.draftFile(path);
}

async function* exportChunks(
  exporter: Exporter,
  report: Report,
  options: OptionValues | undefined,
): AsyncIterable<Uint8Array> {
  try {
    yield* exporter.export(report, resolveOptions(exporter, options));
  } catch (cause) {
    throw blamed(cause, "exporter", exporter);
  }
}

function inputsOf({ origins, captures = [] }: Report): string[] {
  return [...origins, ...captures.map(({ origin }) => origin)].map(({ source }) => source);
}

async function openDestination(to: Destination, inputs: readonly string[]): Promise<PendingOutput> {
  const isStream = typeof to !== "string" && "write" in to;
  return isStream
    ? withClearErrors("(output stream)", openStream(to))
    : platform.openFileOutput(to, inputs);
}
