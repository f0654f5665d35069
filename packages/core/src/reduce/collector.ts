import type { ProfileEvent } from "../events/event.js";
import type { Labels } from "../events/labels.js";
import { valueOf } from "../events/metrics.js";
import type { Metric, Origin } from "../events/origin.js";
import type { Stacks } from "../reports/report.js";
import { createStackImplier } from "../stacks/implied.js";
import type { Stack, StackTable } from "../stacks/stack.js";
import { adoptInto, createStackTable } from "../stacks/table.js";
import type { StacksOptions } from "./collect-stacks.js";
import { EntryIndex } from "./entry-index.js";
import { createLabelPicker } from "./label-picker.js";
import { OriginSet } from "./origin-set.js";
import type { Accumulator } from "./reducer.js";

interface Entry {
  stack: Stack;
  readonly labels: Labels;
  values: number[];
  last: number;
}

/** Adds events up by stack and labels. Its memory follows the distinct pairs, not the events. */
export class StackCollector implements Accumulator<Stacks> {
  readonly #options: StacksOptions;
  readonly #origins: OriginSet;
  readonly #pickLabels: (event: ProfileEvent) => Labels;
  readonly #implied: ((event: ProfileEvent) => Stack) | undefined;
  readonly #entries: Entry[] = [];
  /** The entries that are not part of a timeline. */
  #index = new EntryIndex<Entry>();
  #origin: Origin | undefined;
  #metrics: readonly Metric[] = [];
  /** Where each of the metrics is in the values of a sample of `#origin`. */
  #columns: readonly number[] = [];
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
  }

  add(event: ProfileEvent): void {
    if (event.origin !== this.#origin) this.#meet(event);
    let stack = this.#implied && !event.origin.hasStacks ? this.#implied(event) : event.stack;
    if (stack !== null && stack.frame.table !== this.#table) stack = this.#bringHome(stack);
    const labels = this.#pickLabels(event);
    const entry =
      this.#isTimeline && event.kind === "sample"
        ? this.#nextInTime(stack, labels)
        : this.#index.find(stack, labels, this.#append);

    const sums = entry.values;
    if (event.kind === "sample") {
      const columns = this.#columns;
      for (let i = 0; i < sums.length; i++) sums[i] += event.values[columns[i]];
    } else {
      for (let i = 0; i < sums.length; i++) sums[i] += valueOf(event, this.#metrics[i].name);
    }
    entry.last = this.#events++;
  }

  report(): Stacks {
    const captures = this.#options.from?.captures;
    const { origins } = this.#origins;
    const described = origins.length > 0 ? this.#origins : new OriginSet(this.#options.metric);
    if (origins.length === 0 && captures?.[0]) described.add(captures[0].origin);
    return {
      kind: "stacks",
      metrics: described.shared,
      metric: described.metric.name,
      entries: this.#entries,
      ordered: this.#entries.length > 0 && this.#index.isEmpty,
      ...(this.#isHeap && { heap: true }),
      origins,
      ...(captures && { captures }),
    };
  }

  #meet({ origin, kind }: ProfileEvent): void {
    this.#isHeap ||= kind === "heap-object";
    this.#origins.add(origin);
    this.#origin = origin;
    this.#isTimeline = origin.ordered && this.#options.keepOrder === true;
    const { shared } = this.#origins;
    if (shared.length < this.#metrics.length) {
      const kept = shared.map((metric) => this.#metrics.indexOf(metric));
      for (const entry of this.#entries) entry.values = kept.map((i) => entry.values[i]);
    }
    this.#metrics = shared;
    this.#columns = shared.map(({ name }) => origin.metrics.findIndex((own) => own.name === name));
  }

  #bringHome(stack: NonNullable<Stack>): Stack {
    if (this.#table === undefined) {
      this.#table = stack.frame.table;
      return stack;
    }
    if (this.#adopt === undefined) {
      this.#table = createStackTable();
      this.#adopt = adoptInto(this.#table);
      for (const entry of this.#entries) entry.stack = this.#adopt(entry.stack);
      const indexed = this.#index.entries();
      this.#index = new EntryIndex();
      for (const entry of indexed) this.#index.find(entry.stack, entry.labels, () => entry);
    }
    return this.#adopt(stack);
  }

  #nextInTime(stack: Stack, labels: Labels): Entry {
    const latest = this.#entries.at(-1);
    const continues = latest?.stack === stack && latest.labels === labels;
    return continues ? latest : this.#append(stack, labels);
  }

  readonly #append = (stack: Stack, labels: Labels): Entry => {
    const entry = { stack, labels, values: this.#metrics.map(() => 0), last: 0 };
    this.#entries.push(entry);
    return entry;
  };
}
