import { CALL_TOTALS, CallTotals } from "../call-graph/call-totals.js";
import { type CallCost, graphOf, isAmbiguous } from "../call-graph/graph.js";
import { inferStacks } from "../call-graph/infer-stacks.js";
import { ProfpipeError } from "../errors.js";
import type { CaptureEntry } from "../events/capture-log.js";
import type { Allocation, ProfileEvent, Sample } from "../events/event.js";
import { type Labels, noLabels } from "../events/labels.js";
import type { Gauge, Origin } from "../events/origin.js";
import { Tally } from "../events/tally.js";
import { countersFor, type Totals } from "../events/totals.js";
import type { Heap } from "../heap/heap.js";
import { emitObjects, shapeEvents } from "../heap/objects.js";
import { INFERRED_STACKS } from "../reports/capture-notes.js";
import type { StackNode, StackTable } from "../stacks/stack.js";
import { checkMemory } from "../util/check-memory.js";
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

/** Takes the events. An RxJS subscriber is one. */
type Sink = { readonly closed?: boolean; next(event: ProfileEvent): void };

// The fields of each event are in the order of `withFields`, so that copies share their class.
export class Writer implements CaptureWriter {
  readonly origin: Origin;
  readonly #entry: CaptureEntry;
  readonly #tally: Tally;
  readonly #sink: Sink;
  readonly #isByShape: boolean;
  readonly #shown: (heap: Heap) => Heap;
  readonly #table: StackTable;

  constructor(
    entry: CaptureEntry,
    tally: Tally,
    { sink, needs }: { readonly sink: Sink; readonly needs?: Pick<SourceNeeds, "shapes"> },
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
