import { Observable, type Subscriber } from "rxjs";
import { isProfpipeError, messageOf, ProfpipeError } from "../errors.js";
import { CaptureLog } from "../events/capture-log.js";
import type { ProfileEvent } from "../events/event.js";
import { metrics } from "../events/metrics.js";
import type { Capture, CaptureSource, Warning } from "../events/origin.js";
import { createInput, type TrackedInput } from "../input/create-input.js";
import { detect, type Identify, selectFormat } from "../input/detect.js";
import type { Input } from "../input/input.js";
import { defaultLimits, type Limits } from "../limits.js";
import { assertImporter } from "../plugins/check.js";
import type { Importer } from "../plugins/importer.js";
import { type OptionValues, resolveOptions } from "../plugins/options.js";
import { createLoggedOutput, type Output } from "../plugins/output.js";
import { decodeSource, guardedReader, type Progress } from "./open-input.js";
import type { OpenSource } from "./open-source.js";
import { alreadyRead, openSource, type InputSource } from "./source.js";

export interface ReadOptions {
  /** Picks among the importers by name, or by family: `luau` for `luau-heap` and `luau-cpu`. */
  readonly format?: string;
  /** Reports on what a truncated input holds, marked as partial, instead of failing. */
  readonly partial?: boolean;
  /** Keeps the credentials, queries and bodies of URLs, and a heap's keys that may be data. */
  readonly showStrings?: boolean;
  /** Values for the options that the importers declare. */
  readonly options?: OptionValues;
  readonly limits?: Partial<Limits>;
  readonly onWarning?: (warning: Warning) => void;
  readonly onProgress?: (progress: Progress) => void;
  /** Names a format that no importer reads, for a better message than "unknown". */
  readonly identify?: Identify;
  /** Gives the data for a path, be it an input's or an option's. It is for hosts that have no files. */
  readonly resolve?: (path: string) => InputSource;
}

/** A cold stream of events. `captures` describes its latest subscription. */
export type Reading<E extends ProfileEvent = ProfileEvent> = Observable<E> & CaptureSource;

/**
 * Reads inputs, one after the other, into one stream. Given a list of importers, it picks one for
 * each input by content. Nothing is opened before a subscription, and unsubscribing closes it.
 * A stream or a pipe serves one subscription; a second is an error.
 *
 * @example
 * ```ts
 * const samples = read("profile.out", luauCpu());
 * const events = read(["a.dump", "b.json.gz"], [hashlinkTrack(), juliaJson()]);
 * ```
 */
export function read<I extends Importer>(
  sources: InputSource | readonly InputSource[],
  importers: I | readonly I[],
  options?: ReadOptions,
): Reading<I extends Importer<infer E> ? E : never>;
export function read(
  sources: InputSource | readonly InputSource[],
  importers: Importer | readonly Importer[],
  options: ReadOptions = {},
): Reading {
  let latest = new CaptureLog();
  const pipes = new Set<InputSource>();
  const events = new Observable<ProfileEvent>((sink) => {
    const given = [importers].flat();
    given.forEach(assertImporter);
    const { format } = options;
    const candidates = format === undefined ? given : selectFormat(given, format);
    const isNamed = candidates.length === 1 && (format !== undefined || !Array.isArray(importers));
    const abort = new AbortController();
    const limits = { ...defaultLimits, ...options.limits };
    const log = (latest = new CaptureLog());
    const run: Run = {
      options,
      limits,
      candidates,
      isNamed,
      sink,
      signal: abort.signal,
      log,
      pipes,
    };
    importAll([sources].flat(), run).then(
      () => sink.complete(),
      (error: unknown) => sink.error(error),
    );
    return () => abort.abort();
  });
  return Object.defineProperty(events, "captures", {
    get: (): Capture[] => latest.captures,
  }) as Reading;
}

/** One subscription. */
interface Run {
  readonly options: ReadOptions;
  readonly limits: Limits;
  readonly candidates: readonly Importer[];
  /** True when the caller chose the one importer, so that there is nothing to detect. */
  readonly isNamed: boolean;
  readonly sink: Subscriber<ProfileEvent>;
  readonly signal: AbortSignal;
  readonly log: CaptureLog;
  /** The sources that are no regular files and gave bytes before, in any subscription. */
  readonly pipes: Set<InputSource>;
}

async function importAll(sources: readonly InputSource[], run: Run): Promise<void> {
  for (const source of sources) {
    run.signal.throwIfAborted();
    const opened: OpenSource[] = [];
    const closeAll = async (): Promise<unknown> =>
      Promise.allSettled(opened.splice(0).map((each) => each.close()));
    // Closing is also what ends a wait for a stream that has gone quiet.
    const onAbort = (): void => void closeAll();
    run.signal.addEventListener("abort", onAbort);
    try {
      await importOne(source, run, async (each) => {
        const { resolve } = run.options;
        const open = await openSource(resolve && typeof each === "string" ? resolve(each) : each);
        opened.push(open);
        run.signal.throwIfAborted();
        return open;
      });
    } finally {
      run.signal.removeEventListener("abort", onAbort);
      await closeAll();
    }
  }
}

async function importOne(
  from: InputSource,
  { options, limits, candidates, isNamed, sink, signal, log, pipes }: Run,
  open: (source: InputSource) => Promise<OpenSource>,
): Promise<void> {
  const opened = await open(from);
  const source = opened.name;
  let hasTrailingData = false;
  const onTrailingData = (): void => void (hasTrailingData = true);
  const queue = await decodeSource(opened, limits, { ...options, onTrailingData });
  if (opened.size === undefined) {
    if ((await queue.peek(1)).length > 0) pipes.add(from);
    else if (pipes.has(from)) throw alreadyRead(source);
  }
  const importer = isNamed
    ? candidates[0]
    : await detect(source, queue, candidates, options.identify);

  const { onWarning, partial, showStrings } = options;
  const out = createLoggedOutput(
    {
      format: importer.name,
      runtime: importer.runtime,
      source,
      sink,
      onWarning,
      partial,
      showStrings,
      limits,
    },
    log,
  );
  const warn: Output["warn"] = (...warning) => out.warn(...warning);
  const next = guardedReader(queue, signal);
  const input = createInput(source, next, limits, warn);
  const values = resolveOptions(importer, options.options);

  async function file(option: string): Promise<Input | undefined> {
    const path = values.string(option);
    if (path === undefined) return undefined;
    const chunks = await decodeSource(await open(path), limits);
    return createInput(path, guardedReader(chunks, signal), limits, warn);
  }

  try {
    await importer.read(input, out, { ...values, file });
    // A gzip file's checksum is at its end, which the importer may not have needed.
    while (await next());
  } catch (error) {
    out.recover(typedError(error, importer, input));
  }

  if (hasTrailingData) {
    warn("trailing-data", "skipped what follows the end of the gzip data", { incomplete: true });
  }
  if (out.captures.length === 0) out.begin({ metrics: [metrics.count] });
  if (out.captures.every((each) => each.events === 0 && !each.partial && !each.origin.conclusive)) {
    out.warn("empty", `the capture is empty. ${importer.whyEmpty ?? ""}`.trim());
  }
}

function typedError(error: unknown, importer: Importer, input: TrackedInput): unknown {
  const place = { source: input.name, position: input.position() };
  if (!isProfpipeError(error)) {
    const reason = `the importer "${importer.name}" failed: ${messageOf(error)}`;
    return new ProfpipeError("plugin", reason, { ...place, cause: error });
  }
  if (error.code !== "limit" || error.position) return error;
  return new ProfpipeError("limit", error.reason, { ...place, hint: error.hint });
}
