import { Observable, type Subscriber } from "rxjs";
import { blamed, isProfpipeError, ProfpipeError } from "../errors.js";
import { CaptureLog } from "../events/capture-log.js";
import type { ProfileEvent } from "../events/event.js";
import { metrics } from "../events/metrics.js";
import type { CaptureSource, Warning } from "../events/origin.js";
import { type Reading, withCaptures } from "../events/reading.js";
import { createInput, type TrackedInput } from "../input/create-input.js";
import { detect, type Identify, selectFormat } from "../input/detect.js";
import type { Input } from "../input/input.js";
import { defaultLimits, type Limits } from "../limits.js";
import { assertImporter } from "../plugins/check.js";
import type { Importer } from "../plugins/importer.js";
import { type OptionValues, resolveOptions } from "../plugins/options.js";
import { createLoggedOutput, type Output } from "../plugins/output.js";
import type { Query } from "../plugins/query.js";
import type { SourceNeeds } from "../plugins/needs.js";
import type { SourcePlugin } from "../plugins/source.js";
import type { Spell } from "../wording.js";
import { decodeSource, guardedReader, type Progress } from "./open-input.js";
import type { OpenSource } from "./open-source.js";
import { alreadyRead, openSource, type InputSource } from "./source.js";

export interface ReadOptions {
  /** Picks a plugin by name, or importers by family: `luau` for `luau-heap` and `luau-cpu`. */
  readonly format?: string;
  /** Reports on what a truncated input holds, marked as partial, instead of failing. */
  readonly partial?: boolean;
  /** Keeps the credentials, queries and bodies of URLs, and a heap's keys that may be data. */
  readonly showStrings?: boolean;
  /** Values for the options that the importers and sources declare. */
  readonly options?: Query;
  /** What the reducer needs of a source plugin or an importer. By default, everything. */
  readonly needs?: SourceNeeds;
  /** How warnings name options. By default, as code does. */
  readonly spell?: Spell;
  readonly limits?: Partial<Limits>;
  readonly onWarning?: (warning: Warning) => void;
  readonly onProgress?: (progress: Progress) => void;
  /** Names a format that no importer reads, for a better message than "unknown". */
  readonly identify?: Identify;
  /** Gives the data for a path, be it an input's or an option's. It is for hosts that have no files. */
  readonly resolve?: (path: string) => InputSource;
}

/**
 * Reads inputs, one after the other, into one stream. Given a list of importers, it picks one for
 * each input by content, and an address goes to the source plugin that it names. Nothing is opened
 * before a subscription, and unsubscribing closes it. A stream or a pipe serves one subscription; a
 * second is an error.
 *
 * @example
 * ```ts
 * const samples = read("profile.out", luauCpu());
 * const events = read(["a.dump", "store:builds?last=1"], [hashlinkTrack(), folderSource()]);
 * ```
 */
export function read<P extends Importer | SourcePlugin<never>>(
  inputs: InputSource | readonly InputSource[],
  plugins: P | readonly P[],
  options?: ReadOptions,
): Reading<P extends Importer<infer E> ? E : ProfileEvent>;
export function read(
  inputs: InputSource | readonly InputSource[],
  plugins: Importer | SourcePlugin | readonly (Importer | SourcePlugin)[],
  options: ReadOptions = {},
): Reading {
  let latest = new CaptureLog();
  const pipes = new Set<InputSource>();
  const events = new Observable<ProfileEvent>((sink) => {
    const sources = [plugins].flat().filter(isSource);
    const importers = [plugins].flat().filter((plugin): plugin is Importer => !isSource(plugin));
    importers.forEach(assertImporter);
    const { format } = options;
    const isOfImporters = format !== undefined && !sources.some(({ name }) => name === format);
    const candidates = isOfImporters ? selectFormat(importers, format) : importers;
    const abort = new AbortController();
    const log = (latest = new CaptureLog());
    const run: Run = {
      options,
      limits: { ...defaultLimits, ...options.limits },
      sources,
      importers,
      candidates,
      isNamed: candidates.length === 1 && (isOfImporters || !Array.isArray(plugins)),
      sink,
      signal: abort.signal,
      log,
      pipes,
      seen: new Set(),
    };
    readAll([inputs].flat(), run).then(
      () => {
        // Reducers look at the captures now, and another subscription may have begun meanwhile.
        latest = log;
        sink.complete();
      },
      (error: unknown) => sink.error(error),
    );
    return () => abort.abort();
  });
  return withCaptures(events, {
    get captures() {
      return latest.captures;
    },
  });
}

function isSource(plugin: Importer | SourcePlugin): plugin is SourcePlugin {
  return (
    typeof (plugin as Partial<SourcePlugin> | undefined)?.open === "function" && !("read" in plugin)
  );
}

/** The source plugin whose address an input is, if it is one. */
export function sourceFor<S extends { readonly name: string }>(
  input: InputSource,
  sources: readonly S[],
): S | undefined {
  return sources.find(({ name }) => typeof input === "string" && input.startsWith(`${name}:`));
}

/** One subscription. */
interface Run {
  readonly options: ReadOptions;
  readonly limits: Limits;
  readonly sources: readonly SourcePlugin[];
  readonly importers: readonly Importer[];
  /** The importers that `format` leaves. */
  readonly candidates: readonly Importer[];
  /** True when the caller chose the one importer, so that there is nothing to detect. */
  readonly isNamed: boolean;
  readonly sink: Subscriber<ProfileEvent>;
  readonly signal: AbortSignal;
  readonly log: CaptureLog;
  /** The inputs that are no regular files and gave bytes before, in any subscription. */
  readonly pipes: Set<InputSource>;
  /** The ids that source plugins have asked about. */
  readonly seen: Set<string>;
}

async function readAll(inputs: readonly InputSource[], run: Run): Promise<void> {
  const named = run.sources.find(({ name }) => name === run.options.format);
  for (const input of inputs) {
    run.signal.throwIfAborted();
    const plugin = named ?? sourceFor(input, run.sources);
    if (plugin) {
      await readAddress(plugin, input as string, run);
      continue;
    }
    const opened: OpenSource[] = [];
    const closeAll = async (): Promise<unknown> =>
      Promise.allSettled(opened.splice(0).map((each) => each.close()));
    // Closing is also what ends a wait for a stream that has gone quiet.
    const onAbort = (): void => void closeAll();
    run.signal.addEventListener("abort", onAbort);
    try {
      await importOne(input, run, async (each) => {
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
  run: Run,
  open: (source: InputSource) => Promise<OpenSource>,
): Promise<void> {
  const { options, limits, candidates, isNamed, signal, pipes } = run;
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

  const out = outputFor(importer, source, run);
  let hasWarned = false;
  const warn: Output["warn"] = (...warning) => {
    hasWarned = true;
    out.warn(...warning);
  };
  const next = guardedReader(queue, signal);
  /** A gzip file's checksum is at its end, which the importer may not have needed. */
  async function readRest(): Promise<void> {
    // What a cache or a worker gave has been checked.
    if (importer.cacheable && !input.wasRead()) return;
    while (await next());
  }
  const regular = opened.file && {
    ...opened.file,
    async endsCleanly(): Promise<boolean> {
      await readRest();
      return !hasWarned && !hasTrailingData && (await opened.file?.endsCleanly()) === true;
    },
  };
  const input = createInput({ name: source, file: regular }, next, limits, warn);
  const values = resolveOptions(importer, options.options as OptionValues);
  const needs = { ...options.needs, ...(options.showStrings && { strings: true }) };

  async function file(option: string): Promise<Input | undefined> {
    const path = values.string(option);
    if (path === undefined) return undefined;
    const other = await open(path);
    const chunks = await decodeSource(other, limits);
    return createInput({ ...other, name: path }, guardedReader(chunks, signal), limits, warn);
  }

  try {
    await importer.read(input, out, { ...values, file, needs });
    await readRest();
  } catch (error) {
    out.recover(typedError(error, importer, input));
  }

  if (hasTrailingData) {
    warn("trailing-data", "skipped what follows the end of the gzip data", { incomplete: true });
  }
  finish(out, `the capture is empty. ${importer.whyEmpty ?? ""}`.trim());
}

async function readAddress(plugin: SourcePlugin, address: string, run: Run): Promise<void> {
  const { options, seen, signal } = run;
  const out = outputFor(plugin, address, run);
  let hasRepeats = false;
  function isFirst(id: string): boolean {
    const isNew = seen.size < seen.add(id).size;
    hasRepeats ||= !isNew;
    return isNew;
  }
  try {
    await plugin.open(address, out, options.options ?? {}, signal, isFirst, options.needs ?? {});
  } catch (error) {
    out.recover(blamed(error, "source", plugin));
  }
  if (!hasRepeats || out.captures.length > 0) finish(out, "there are no events at this address.");
}

function outputFor(
  { name: format, runtime }: Pick<Importer, "name" | "runtime">,
  source: string,
  { options, limits, importers, sink, log }: Run,
): Output & CaptureSource {
  return createLoggedOutput({ ...options, format, runtime, source, sink, limits, importers }, log);
}

/** Every input has a capture, and one without events has a warning. */
function finish(out: Output & CaptureSource, ifEmpty: string): void {
  if (out.captures.length === 0) out.begin({ metrics: [metrics.count] });
  if (out.captures.every((each) => each.events === 0 && !each.partial && !each.origin.conclusive)) {
    out.warn("empty", ifEmpty);
  }
}

function typedError(error: unknown, importer: Importer, input: TrackedInput): unknown {
  const place = { source: input.name, position: input.position() };
  if (!isProfpipeError(error)) return blamed(error, "importer", importer, place);
  if (error.code !== "limit" || error.position) return error;
  return new ProfpipeError("limit", error.reason, { ...place, hint: error.wording.hint });
}
