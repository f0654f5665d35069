import { Accountant } from "../account/accountant.js";
import type { HeapObject, ProfileEvent } from "../events/event.js";
import type { Labels } from "../events/labels.js";
import { valueOf } from "../events/metrics.js";
import type { Metric, Origin } from "../events/origin.js";
import { capturesWith } from "../events/reading.js";
import { NoiseCollector } from "../noise/noise-collector.js";
import { notesOn } from "../reports/capture-notes.js";
import type { Stacks, WeightedStack } from "../reports/report.js";
import { createStackImplier } from "../stacks/implied.js";
import type { Stack, StackTable } from "../stacks/stack.js";
import { adoptInto, createStackTable } from "../stacks/table.js";
import { checkMemory } from "../util/check-memory.js";
import { Column } from "../util/column.js";
import { EntryIndex } from "./entry-index.js";
import { createLabelPicker } from "./label-picker.js";
import { OriginSet } from "./origin-set.js";
import type { Accumulator } from "./reducer.js";
import type { StacksOptions } from "./stacks-options.js";
import { TimeLog } from "./time-log.js";

/** Adds events up by stack and labels. Its memory follows the distinct pairs, not the events. */
export class StackCollector implements Accumulator<Stacks> {
  readonly #options: StacksOptions;
  readonly #origins: OriginSet;
  readonly #pickLabels: (event: ProfileEvent) => Labels;
  readonly #implied: ((event: ProfileEvent) => Stack) | undefined;
  readonly #noise: NoiseCollector | undefined;
  readonly #accountant: Accountant | undefined;
  #timeLog: TimeLog | undefined;

  // The entries, in columns: adding to an object for each would miss the cache three times.
  #stacks: Stack[] = [];
  readonly #labels: Labels[] = [];
  /** For each entry, its latest event's number and then a sum for each of `#metrics`. */
  readonly #figures = new Column(Float64Array);
  /** The entries that are not part of a timeline. */
  readonly #indexed = new Column(Int32Array);
  #index = new EntryIndex();
  /** By shape: the latest heap object of `#origin`, as far as it decides the entry. */
  #byShape: (Pick<HeapObject, "stack" | "labels" | "type" | "class"> & { entry: number })[] = [];

  /** Those of the first origin. */
  #metrics: readonly Metric[] = [];
  /** Where each of them is in the values of a sample of `#origin`, or -1. */
  #places: readonly number[] = [];
  #origin: Origin | undefined;
  #isTimeline = false;
  #isHeap = false;
  #events = 0;
  /** The table of the entries' stacks. It is borrowed from the events until a second one comes. */
  #table: StackTable | undefined;
  #adopt: ((stack: Stack) => Stack) | undefined;

  constructor(options: StacksOptions) {
    this.#options = options;
    this.#origins = new OriginSet(options.metric);
    this.#pickLabels = createLabelPicker(options.labels);
    this.#implied = options.implyStacks === false ? undefined : createStackImplier();
    const { runs = false, variance } = options;
    this.#noise = runs || variance ? new NoiseCollector(runs) : undefined;
    this.#accountant = options.accounts ? new Accountant() : undefined;
    this.#timeLog = options.keepTimes ? new TimeLog(options.keepTimes) : undefined;
  }

  add(event: ProfileEvent): void {
    if (event.origin !== this.#origin) this.#switchOrigin(event);
    const entry = event.kind === "heap-object" ? this.#entryOfObject(event) : this.#entryOf(event);

    const metrics = this.#metrics;
    const places = this.#places;
    const figures = this.#figures.data;
    const at = entry * (1 + metrics.length);
    figures[at] = this.#events++;
    for (let i = 0; i < metrics.length; i++) {
      if (event.kind !== "sample") figures[at + 1 + i] += valueOf(event, metrics[i].name);
      else if (places[i] >= 0) figures[at + 1 + i] += event.values[places[i]];
    }
    this.#noise?.add(entry, event);
    this.#accountant?.add(event);
    if (this.#timeLog?.add(entry, event, metrics) === false) this.#timeLog = undefined;
  }

  report(): Stacks {
    const { origins } = this.#origins;
    const captures = this.#options.from && capturesWith(this.#options.from, origins);
    const described = origins.length > 0 ? this.#origins : new OriginSet(this.#options.metric);
    if (origins.length === 0 && captures?.[0]) described.add(captures[0].origin);
    const kept = this.#origins.shared.map((metric) => this.#metrics.indexOf(metric));
    const entries = this.#entries(kept);
    const times = this.#timeLog?.times(kept);
    const notes = [...aboutUnusedMetric(described, entries), ...notesOn(origins)];
    const accounts = this.#accountant?.accounts(described.metric, captures);
    const stacks: Stacks = {
      kind: "stacks",
      metrics: described.shared,
      metric: described.metric.name,
      entries,
      ordered: this.#stacks.length > 0 && this.#indexed.length === 0,
      ...(times && { times }),
      ...(accounts && { accounts }),
      ...(this.#isHeap && { heap: true }),
      origins,
      ...(captures && { captures }),
      ...(notes.length > 0 && { notes }),
    };
    return this.#noise?.complete(stacks) ?? stacks;
  }

  /** @param kept - The places of the metrics that every origin has. */
  #entries(kept: readonly number[]): WeightedStack[] {
    const figures = this.#figures.data;
    const valuesAt = createSharer(
      figures,
      kept.map((place) => 1 + place),
    );
    return this.#stacks.map((stack, entry) => {
      const at = entry * (1 + this.#metrics.length);
      checkMemory();
      return { stack, labels: this.#labels[entry], values: valuesAt(at), last: figures[at] };
    });
  }

  #switchOrigin({ origin, kind }: ProfileEvent): void {
    this.#isHeap ||= kind === "heap-object" || origin.heapSums === true;
    this.#origins.add(origin);
    this.#origin = origin;
    this.#noise?.switchOrigin(origin, this.#origins.metric);
    this.#accountant?.switchOrigin(origin, this.#origins.metric);
    this.#byShape = [];
    this.#isTimeline = origin.ordered && this.#options.keepOrder === true;
    this.#metrics = this.#origins.origins[0].metrics;
    this.#places = this.#metrics.map(({ name }) =>
      origin.metrics.findIndex((own) => own.name === name),
    );
  }

  #internStack(stack: NonNullable<Stack>): Stack {
    if (this.#table === undefined) {
      this.#table = stack.frame.table;
      return stack;
    }
    if (this.#adopt === undefined) {
      this.#table = createStackTable();
      this.#adopt = adoptInto(this.#table);
      this.#stacks = this.#stacks.map(this.#adopt);
      this.#index = new EntryIndex();
      for (const entry of this.#indexed.view()) {
        this.#index.intern(this.#stacks[entry], this.#labels[entry], entry);
      }
    }
    return this.#adopt(stack);
  }

  #entryOf(event: ProfileEvent): number {
    let stack = this.#implied && !event.origin.hasStacks ? this.#implied(event) : event.stack;
    if (stack !== null && stack.frame.table !== this.#table) stack = this.#internStack(stack);
    const labels = this.#pickLabels(event);
    return this.#isTimeline && event.kind === "sample"
      ? this.#nextInTime(stack, labels)
      : this.#entryFor(stack, labels);
  }

  /** Objects of one shape share an entry, unless an operator has told them apart. */
  #entryOfObject(event: HeapObject): number {
    const { stack, labels, type, class: finer } = event;
    const shape = event.heap.shapeOf[event.index];
    const last = this.#byShape[shape];
    if (last?.labels === labels && last.stack === stack) {
      if (last.type === type && last.class === finer) return last.entry;
    }
    const entry = this.#entryOf(event);
    this.#byShape[shape] = { stack, labels, type, class: finer, entry };
    return entry;
  }

  #entryFor(stack: Stack, labels: Labels): number {
    const entry = this.#index.intern(stack, labels, this.#stacks.length);
    if (entry === this.#stacks.length) this.#indexed.push(this.#append(stack, labels));
    return entry;
  }

  #nextInTime(stack: Stack, labels: Labels): number {
    const continues = this.#stacks.at(-1) === stack && this.#labels.at(-1) === labels;
    return continues ? this.#stacks.length - 1 : this.#append(stack, labels);
  }

  #append(stack: Stack, labels: Labels): number {
    this.#figures.extend(this.#figures.length + 1 + this.#metrics.length);
    this.#labels.push(labels);
    return this.#stacks.push(stack) - 1;
  }
}

/** A file may declare a metric that it never fills, and even make that its default. */
function aboutUnusedMetric(
  { metric, shared }: OriginSet,
  entries: readonly WeightedStack[],
): string[] {
  const hasData = (column: number): boolean => entries.some(({ values }) => values[column] !== 0);
  if (hasData(shared.indexOf(metric))) return [];
  const others = shared.filter((_, column) => hasData(column)).map(({ name }) => name);
  if (others.length === 0) return [];
  return [`The metric ${metric.name} is 0 throughout. These have data: ${others.join(", ")}.`];
}

const MOST_SHARED = 4096;

/**
 * Reads these columns from a place in `figures`, and gives one array for equal values. Most stacks
 * of a large profile have one sample, or two.
 */
function createSharer(
  figures: Float64Array,
  columns: readonly number[],
): (at: number) => readonly number[] {
  const byLast = new Map<number, readonly number[]>();
  return (at) => {
    const key = figures[at + columns[columns.length - 1]];
    const known = byLast.get(key);
    let equal = 0;
    while (known && equal < columns.length && known[equal] === figures[at + columns[equal]])
      equal++;
    if (known && equal === columns.length) return known;
    const values = columns.map((column) => figures[at + column]);
    if (byLast.size < MOST_SHARED) byLast.set(key, values);
    return values;
  };
}
