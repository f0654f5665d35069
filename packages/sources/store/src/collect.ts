// Sums the events of one capture into the rows that are stored.
import {
  type Capture,
  capturesOf,
  type CaptureSource,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  runtimeOf,
  type Stack,
} from "@profpipe/core";
import { cached, countersFor, totalsWithSpan } from "@profpipe/core/internal";
import type { Dictionary } from "./dictionary.js";
import { contentId } from "./ids.js";
import { ALLOCATION_METRICS, type Section, type Series } from "./schema.js";

/** The events that differ only in their stack. */
interface Sums extends Pick<Series, "section" | "kind" | "labels"> {
  readonly metrics: readonly string[];
  readonly stacks: bigint[];
  readonly ordinals: number[];
  /** For each stack, a sum for each metric. */
  readonly values: number[];
  readonly idOf: (stack: Stack) => bigint;
  /** Where the values of each stack begin. */
  readonly offsets: Map<Stack, number>;
}

/** A step on the way from an event's fields to its sums. */
interface Branch {
  readonly next: Map<unknown, Branch>;
  sums?: Sums;
}

const newBranch = (): Branch => ({ next: new Map() });

export class Collector {
  readonly #dictionary: Dictionary;
  readonly #sections = new Map<string, { index: number; origin: Origin; isHeap: boolean }>();
  readonly #interners = new Map<Origin, Sums["idOf"]>();
  readonly #branches = newBranch();
  readonly #sums = new Map<string, Sums>();
  #ordinal = 0;
  /** Two runs may have equal sums by chance, but hardly equal times as well. */
  #timestamps = 0;

  constructor(dictionary: Dictionary) {
    this.#dictionary = dictionary;
  }

  add(event: ProfileEvent): void {
    const sums = this.#sumsOf(event);
    const { values } = sums;
    const at = cached(sums.offsets, event.stack, (stack) => {
      sums.stacks.push(sums.idOf(stack));
      sums.ordinals.push(this.#ordinal++);
      return values.push(...sums.metrics.map(() => 0)) - sums.metrics.length;
    });
    if (event.kind === "sample") {
      for (let i = 0; i < sums.metrics.length; i++) values[at + i] += event.values[i];
      this.#timestamps += event.timestamp ?? 0;
    } else {
      values[at] += event.bytes;
      values[at + 1] += event.count;
      values[at + 2] += (event.kind === "allocation" ? event.calls : undefined) ?? NaN;
    }
  }

  /** @param labels - The capture's, as they are stored. */
  finish(
    labels: string,
    from: Partial<CaptureSource>,
  ): { content: bigint; sources: string[]; sections: string; samples: Series[] } {
    const met = [...this.#sections.values()];
    const captures = from.captures ?? capturesOf(met.map(({ origin }) => origin));
    // The order of the file decides a section's number, and a section may have no events.
    const facts = new Map(captures.map((capture) => [keyOf(capture.origin), capture]));
    const keys = [...new Set([...facts.keys(), ...this.#sections.keys()])];
    const origins = keys.map(
      (key) => (this.#sections.get(key) ?? facts.get(key))?.origin as Origin,
    );
    if (origins.length === 0) throw new ProfpipeError("usage", "there is no capture to store");
    const sources = [...new Set(origins.map(({ source }) => source))];
    const stated = keys.map((key, i) =>
      sectionOf(origins[i], facts.get(key), this.#sections.get(key)?.isHeap),
    );
    const places = [...this.#sections.keys()].map((key) => keys.indexOf(key));
    const samples = [...this.#sums.values()].flatMap((sums) =>
      seriesOf(sums, places[sums.section]),
    );
    if (!samples.every(({ values }) => values.every(Number.isFinite))) {
      throw new ProfpipeError("malformed", "a value is not a finite number", {
        source: sources[0],
      });
    }
    // Without the span, so that a capture which was stored without one is known again.
    const content = contentId(labels, JSON.stringify(stated), this.#timestamps, samples);
    const sections = stated.map((section, i) => {
      const capture = facts.get(keys[i]);
      const totals = capture ? totalsWithSpan(capture) : {};
      return { ...section, counters: { ...section.counters, ...countersFor(totals) } };
    });
    return { content, sources, sections: JSON.stringify(sections), samples };
  }

  #sumsOf(event: ProfileEvent): Sums {
    const fields = fieldsOf(event);
    const kind = event.kind === "allocation" ? event.action : KINDS[event.kind];
    let branch = this.#branches;
    for (const part of [event.origin, event.labels, kind, ...fields]) {
      branch = cached(branch.next, part, newBranch);
    }
    return (branch.sums ??= this.#begin(event, kind, fields));
  }

  #begin(event: ProfileEvent, kind: Series["kind"], fields: unknown[]): Sums {
    const { origin, labels: own } = event;
    const { index: section } = cached(this.#sections, keyOf(origin), () => ({
      index: this.#sections.size,
      origin,
      isHeap: origin.heapSums ?? (event.kind === "heap-object" && origin.hasStacks),
    }));
    const named = fields.map((value, i) => [FIELDS[i], value] as const);
    const labels = JSON.stringify({ ...own, ...Object.fromEntries(named) });
    return cached(this.#sums, `${section} ${kind} ${labels}`, () => ({
      section,
      kind,
      labels,
      metrics: kind === "sample" ? origin.metrics.map(({ name }) => name) : ALLOCATION_METRICS,
      stacks: [],
      ordinals: [],
      values: [],
      offsets: new Map(),
      idOf: cached(this.#interners, origin, () =>
        this.#dictionary.interner(runtimeOf(origin).isLibrary),
      ),
    }));
  }
}

const KINDS = { sample: "sample", "heap-object": "allocate" } as const;
/** The labels that the fields of an allocation are stored under. */
const FIELDS = ["type", "class", "bytes_each", "sampled_size"];

function fieldsOf(event: ProfileEvent): unknown[] {
  if (event.kind === "sample") return [];
  if (event.kind === "heap-object") return [event.type, event.class];
  // The sampling error of a sum depends on the sizes in it, so those are kept apart.
  const size = (event.origin.sampleRate ?? 1) < 1 ? event.bytes / event.count : undefined;
  return [event.type, event.labels.class, event.bytesEach, size];
}

/** Operators copy origins, and this stays the same. */
function keyOf({ source, name, ordinal }: Origin): string {
  return JSON.stringify([source, name, ordinal]);
}

/** A 0 gets no row, unless the stack would have none, or it is a known number of calls. */
function seriesOf({ kind, labels, metrics, ...sums }: Sums, section: number): Series[] {
  return metrics.flatMap((metric, i) => {
    const valueAt = (entry: number, of = i): number => sums.values[entry * metrics.length + of];
    const entries = [...sums.stacks.keys()].filter((entry) =>
      kind !== "sample" && metric === "calls"
        ? !Number.isNaN(valueAt(entry))
        : valueAt(entry) !== 0 || (i === 0 && !metrics.some((_, of) => valueAt(entry, of))),
    );
    const stacks = entries.map((entry) => sums.stacks[entry]);
    const ordinals = entries.map((entry) => sums.ordinals[entry]);
    const values = entries.map((entry) => valueAt(entry));
    return entries.length > 0 ? { section, kind, labels, metric, stacks, ordinals, values } : [];
  });
}

function sectionOf(origin: Origin, capture: Capture | undefined, heapSums?: boolean): Section {
  // Sums have no order and no ids, and the rest is the store's to say.
  const { source, ordinal, ordered, stableIds, time, labels, name, ...kept } = origin;
  const warnings = capture?.warnings.filter(
    ({ code, incomplete }) => incomplete || code === "partial" || code === "empty",
  );
  return {
    ...kept,
    name: name === source ? undefined : name,
    ...(heapSums && { heapSums, hasStacks: false }),
    knowsLibraries: runtimeOf(origin).isLibrary !== undefined,
    counters: capture?.counters ?? {},
    partial: capture?.partial ?? false,
    warnings:
      warnings?.map(({ code, message, incomplete }) => ({ code, message, incomplete })) ?? [],
  };
}
