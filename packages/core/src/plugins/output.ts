import { CALL_TOTALS, CallTotals } from "../call-graph/call-totals.js";
import { type CallCost, graphOf, isAmbiguous } from "../call-graph/graph.js";
import { inferStacks } from "../call-graph/infer-stacks.js";
import { isProfpipeError, ProfpipeError } from "../errors.js";
import { type CaptureEntry, CaptureLog } from "../events/capture-log.js";
import type { Allocation, ProfileEvent, Sample } from "../events/event.js";
import { createLabelTable, type Labels, noLabels } from "../events/labels.js";
import {
  type Capture,
  type CaptureSource,
  type Gauge,
  type Origin,
  type OriginInit,
  READ_WITH,
  type Warning,
} from "../events/origin.js";
import { Tally, TALLY } from "../events/tally.js";
import { countersFor, type Totals } from "../events/totals.js";
import type { Heap } from "../heap/heap.js";
import { emitObjects, shapeEvents } from "../heap/objects.js";
import { defaultLimits, limitError, type Limits } from "../limits.js";
import { HIDDEN_KEY, isFieldName } from "../privacy/field-name.js";
import { redactHeap } from "../privacy/redact-heap.js";
import { redactFrame, redactLabels } from "../privacy/redact.js";
import { redactSource, redactUrls } from "../privacy/urls.js";
import { INFERRED_STACKS } from "../reports/capture-notes.js";
import { framesOf, type Stack, type StackNode, type StackTable } from "../stacks/stack.js";
import { createStackTable } from "../stacks/table.js";
import { checkMemory } from "../util/check-memory.js";
import { type Spell, spelled, type Wording } from "../wording.js";
import { RUNTIME, type Runtime } from "./runtime.js";
import type { SourceNeeds } from "./needs.js";

/** `stack` and `labels` come from the same {@link Output}. */
export type SampleInit = Pick<Sample, "values"> &
  Partial<Pick<Sample, "stack" | "labels" | "timestamp">> & {
    /** How many of the capture's samples it stands for, if `needs.sums` let them be added up. */
    readonly sumOf?: number;
  };

/** `count` is 1 and `action` is `allocate` unless given. */
export type AllocationInit = Pick<Allocation, "bytes"> &
  Partial<Omit<Allocation, "kind" | "origin">>;

/** Takes the events of one capture. */
export interface CaptureWriter {
  readonly origin: Origin;
  sample(init: SampleInit): void;
  allocation(init: AllocationInit): void;
  /**
   * For a format that has callers and callees, but no stacks. Emits samples whose stacks are inferred
   * from one whole graph, such as a thread's.
   */
  calls(costs: Iterable<CallCost>, labels?: Labels): void;
  /** Emits every object of a finished heap. */
  heap(heap: Heap): Promise<void>;
  /** Records a figure that belongs to no event. */
  counter(name: string, value: number): void;
  /** Adds memory over time. Its lists may grow until the capture ends. */
  gauge(gauge: Gauge): void;
  /** States what the runtime itself counted, so that reports can say what the samples miss. */
  totals(totals: Totals): void;
}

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

// The fields of each event are in the order of `withFields`, so that copies share their class.
class Writer implements CaptureWriter {
  readonly origin: Origin;
  readonly #entry: CaptureEntry;
  readonly #tally: Tally;
  readonly #sink: OutputOptions["sink"];
  readonly #isByShape: boolean;
  readonly #shown: (heap: Heap) => Heap;
  readonly #table: StackTable;

  constructor(
    entry: CaptureEntry,
    tally: Tally,
    { sink, needs }: OutputOptions,
    shown: (heap: Heap) => Heap,
    table: StackTable,
  ) {
    this.#table = table;
    this.#shown = shown;
    this.origin = entry.origin;
    this.#entry = entry;
    this.#tally = tally;
    this.#sink = sink;
    this.#isByShape = needs?.shapes === true;
  }

  sample({ stack = null, labels = noLabels, values, timestamp, sumOf = 1 }: SampleInit): void {
    this.#entry.events += sumOf - 1;
    this.#emit({ kind: "sample", origin: this.origin, stack, labels, values, timestamp });
  }

  allocation(init: AllocationInit): void {
    this.#emit({
      kind: "allocation",
      origin: this.origin,
      stack: init.stack ?? null,
      labels: init.labels ?? noLabels,
      action: init.action ?? "allocate",
      type: init.type,
      count: init.count ?? 1,
      bytes: init.bytes,
      bytesEach: init.bytesEach,
      calls: init.calls,
      timestamp: init.timestamp,
      age: init.age,
    });
  }

  calls(costs: Iterable<CallCost>, labels?: Labels): void {
    const graph = graphOf(costs);
    if (isAmbiguous(graph)) this.counter(INFERRED_STACKS, 1);
    (this.#entry[CALL_TOTALS] ??= new CallTotals()).add(graph);
    const { metrics } = this.origin;
    const zeros = metrics.map(() => 0);
    for (const metric of metrics.keys()) {
      inferStacks(graph, metric, this.#table, (stack, weight) =>
        this.sample({ stack, labels, values: zeros.with(metric, weight) }),
      );
    }
  }

  async heap(heap: Heap): Promise<void> {
    if (this.#isByShape) {
      const events = shapeEvents(this.#shown(heap), this.origin);
      this.#entry.events += heap.count - events.length;
      return events.forEach((event) => this.#emit(event));
    }
    const sink = this.#sink;
    return emitObjects(this.#shown(heap), this.origin, {
      get closed() {
        return sink.closed;
      },
      next: (event) => this.#emit(event),
    });
  }

  counter(name: string, value: number): void {
    this.#entry.counters[name] = value;
  }

  gauge(gauge: Gauge): void {
    this.#entry.gauges = [...(this.#entry.gauges ?? []), gauge];
  }

  totals(totals: Totals): void {
    Object.assign(this.#entry.counters, countersFor(totals));
  }

  #emit(event: ProfileEvent): void {
    // This guards what any operator or reducer keeps of an event.
    checkMemory();
    if (event.stack !== null && (event.stack as Partial<StackNode>).frame === undefined) {
      const reason = `the importer "${this.origin.format}" gave a stack that out.stack() did not make`;
      throw new ProfpipeError("plugin", reason, { source: this.origin.source });
    }
    this.#entry.events++;
    if (event.kind !== "heap-object") this.#tally.add(event);
    this.#sink.next(event);
  }
}
