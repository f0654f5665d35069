import { isProfpipeError, ProfpipeError } from "../errors.js";
import { type CaptureEntry, CaptureLog } from "../events/capture-log.js";
import type { ProfileEvent } from "../events/event.js";
import { createLabelTable, type Labels } from "../events/labels.js";
import {
  type Capture,
  type CaptureSource,
  type Origin,
  type OriginInit,
  READ_WITH,
  type Warning,
} from "../events/origin.js";
import { Tally, TALLY } from "../events/tally.js";
import { countersFor, type Totals } from "../events/totals.js";
import { defaultLimits, limitError, type Limits } from "../limits.js";
import { HIDDEN_KEY, isFieldName } from "../privacy/field-name.js";
import { redactHeap } from "../privacy/redact-heap.js";
import { redactFrame, redactLabels } from "../privacy/redact.js";
import { redactSource, redactUrls } from "../privacy/urls.js";
import { framesOf, type Stack, type StackTable } from "../stacks/stack.js";
import { createStackTable } from "../stacks/table.js";
import { type Spell, spelled, type Wording } from "../wording.js";
import { type CaptureWriter, Writer } from "./capture-writer.js";
import { RUNTIME, type Runtime } from "./runtime.js";
import type { SourceNeeds } from "./needs.js";

/**
 * Where an importer puts what it finds. It interns frames, stacks and labels. Unless the user asks
 * for them, it leaves out what is private in URLs, and a heap's keys that may be data.
 */
export interface Output extends StackTable {
  /**
   * Starts a capture, or a further section of the input. Several may be open at once. A `runtime`
   * replaces the importer's. `partial` is for a whole file that was made from one that was cut short.
   * `totals` is for those that are known beforehand. `input` is for a source that gives many inputs, each of which was once read by an importer.
   */
  begin(
    init: OriginInit & {
      readonly runtime?: Runtime;
      readonly partial?: boolean;
      readonly totals?: Totals;
      readonly input?: Pick<Origin, "format" | "source"> & Pick<Capture, "warnings">;
    },
  ): CaptureWriter;
  /** Interns labels. Keep the result where many events share it. */
  labels(labels: Labels): Labels;
  /** For a frame that is named after the key of a map: that key, or `[*]` if it may be data. */
  key(name: string): string;
  /** Set `incomplete` if weight may have been lost, as with a line that could not be read. */
  warn(code: string, message: Wording, details?: Pick<Warning, "incomplete">): void;
  /**
   * For importers that emit only at the end. Rethrows `error`, unless it says that the input is
   * truncated and the user has asked for partial results: then carry on and emit what there is.
   */
  recover(error: unknown): void;
}

export interface OutputOptions {
  readonly format: string;
  readonly source: string;
  /** Takes the events. An RxJS subscriber is one. */
  readonly sink: { readonly closed?: boolean; next(event: ProfileEvent): void };
  readonly onWarning?: (warning: Warning) => void;
  readonly spell?: Spell;
  readonly partial?: boolean;
  /** Keeps the credentials, queries and bodies of URLs, and all of a heap's keys. */
  readonly showStrings?: boolean;
  readonly limits?: Limits;
  readonly runtime?: Runtime;
  readonly needs?: Pick<SourceNeeds, "shapes">;
  /** A capture that names one of these as its input's format gets that one's runtime. */
  readonly importers?: readonly { readonly name: string; readonly runtime?: Runtime }[];
}

const AS_GIVEN = <T>(value: T): T => value;
const REDACTING = {
  frame: redactFrame,
  labels: redactLabels,
  heap: redactHeap,
  text: redactUrls,
  source: redactSource,
};
const SHOWING: typeof REDACTING = {
  frame: AS_GIVEN,
  labels: AS_GIVEN,
  heap: AS_GIVEN,
  text: AS_GIVEN,
  source: AS_GIVEN,
};

/** An {@link Output} outside `read`: for live sources and tests, which have no file. */
export function createOutput(options: OutputOptions): Output & CaptureSource {
  return createLoggedOutput(options, new CaptureLog());
}

/** @param log - Shared by the inputs of one read. */
export function createLoggedOutput(
  options: OutputOptions,
  log: CaptureLog,
): Output & CaptureSource {
  const { showStrings, limits = defaultLimits } = options;
  const shown = showStrings ? SHOWING : REDACTING;
  const source = shown.source(options.source);
  const table = createStackTable();
  const internLabels = createLabelTable();
  const entries: CaptureEntry[] = [];
  const sectionCounts = new Map<string, number>();
  const warnings: Warning[] = [];
  let partial = false;

  function warn(code: string, text: Wording, details?: Pick<Warning, "incomplete">): void {
    const message = shown.text(spelled(text, options.spell));
    const warning = { code, message, source, ...(details?.incomplete && { incomplete: true }) };
    warnings.push(warning);
    options.onWarning?.(warning);
  }

  function checkDepth<S extends Stack>(stack: S): S {
    if (stack === null || stack.depth <= limits.stackDepth) return stack;
    throw limitError("stackDepth", limits, { source });
  }

  const out: Output & CaptureSource = {
    frame: (init) => table.frame(shown.frame(init)),
    push: (parent, frame) => checkDepth(table.push(parent, frame)),
    stack: (frames) => checkDepth(table.stack(frames)),
    framesOf,
    labels: (labels) => internLabels(shown.labels(labels)),
    key: (name) => (showStrings || isFieldName(name) ? name : HIDDEN_KEY),
    warn,
    begin(init) {
      const { input } = init;
      const { format } = input ?? options;
      const source = shown.source((input ?? options).source);
      const name = init.name === undefined ? source : shown.text(init.name);
      const key = JSON.stringify([source, name]);
      const ordinal = sectionCounts.get(key) ?? 0;
      sectionCounts.set(key, ordinal + 1);
      const known = options.importers?.find((importer) => importer.name === format)?.runtime;
      const runtime = known ? { ...known, ...init.runtime } : (init.runtime ?? options.runtime);
      const earlier = input?.warnings.map((each) => ({
        ...each,
        message: shown.text(each.message),
      }));
      const tally = new Tally(init.metrics);
      const entry: CaptureEntry = {
        origin: createOrigin(init, { format, source, name, ordinal }, log, tally, runtime),
        events: 0,
        counters: Object.assign(
          Object.create(null) as Record<string, number>,
          countersFor(init.totals ?? {}),
        ),
        warnings: earlier ?? warnings,
        partial: init.partial || partial,
      };
      for (const warning of earlier ?? []) options.onWarning?.(warning);
      entries.push(entry);
      log.add(entry);
      return new Writer(entry, tally, options, shown.heap, out);
    },
    recover(error) {
      if (!options.partial || !isProfpipeError(error, "truncated")) throw error;
      if (!partial) warn("partial", `partial result: ${error.reason}`);
      partial = true;
      for (const entry of entries) entry.partial = true;
    },
    get captures(): Capture[] {
      return entries.map((entry) => ({ ...entry }));
    },
  };
  return out;
}

function createOrigin(
  init: OriginInit,
  identity: Pick<Origin, "format" | "source" | "name" | "ordinal">,
  log: CaptureLog,
  tally: Tally,
  runtime: Runtime | undefined,
): Origin {
  const defaultMetric = init.defaultMetric ?? init.metrics.at(0)?.name;
  if (defaultMetric === undefined || !init.metrics.some(({ name }) => name === defaultMetric)) {
    const reason = `the importer "${identity.format}" began a capture without its default metric`;
    throw new ProfpipeError("plugin", reason, { source: identity.source });
  }
  return Object.freeze({
    ...identity,
    detail: init.detail,
    separate: init.separate ?? false,
    metrics: init.metrics,
    defaultMetric,
    hasStacks: init.hasStacks ?? true,
    ordered: init.ordered ?? false,
    stableIds: init.stableIds ?? false,
    foldByAddress: init.foldByAddress ?? false,
    breakdowns: init.breakdowns ?? [],
    sampleRate: init.sampleRate,
    period: init.period,
    estimated: init.estimated,
    ...(init.conclusive && { conclusive: true }),
    ...(init.pairedFrees && { pairedFrees: true }),
    per: init.per,
    ...(init.heapSums && { heapSums: true }),
    ...(init.environment && { environment: init.environment }),
    ...(init.notes && { notes: init.notes }),
    ...(init.time !== undefined && { time: init.time }),
    ...(init.labels && { labels: init.labels }),
    [READ_WITH]: log,
    [TALLY]: tally,
    ...(runtime && { [RUNTIME]: runtime }),
  });
}
