// Turns stored rows into events.
import {
  type CaptureWriter,
  Column,
  type Frame,
  type Func,
  type Labels,
  type Output,
  PairIndex,
  type Stack,
  type Warning,
} from "@profpipe/core";
import { groupBy } from "@profpipe/core/internal";
import { halvesOf } from "./ids.js";
import {
  ALLOCATION_METRICS,
  type CaptureRow,
  type Contents,
  sectionsOf,
  type Series,
} from "./schema.js";
import { type CaptureLabels, sharedLabels } from "./selection.js";

/** Captures that the store sums. */
export interface Group {
  /** One for each section. */
  readonly writers: readonly CaptureWriter[];
  readonly labels: CaptureLabels;
}

/** One event. */
interface Entry extends Pick<Series, "section" | "kind"> {
  readonly fields: Fields;
  readonly stack: Stack;
  readonly values: number[];
  ordinal: number;
}

interface Fields {
  readonly labels: Labels;
  readonly type?: string;
  readonly bytesEach?: number;
}

export class Emitter {
  readonly #out: Output;
  readonly #doubts: readonly Warning[];
  readonly stacks: Map<bigint, Stack> = new Map();
  readonly #numbers = new PairIndex();
  readonly #numbered: Stack[] = [];
  /** By a stack's slot. An entry's index may be left from earlier series. */
  readonly #entryAt = new Column(Int32Array);
  readonly #frames = new Map<bigint, Frame>();
  readonly #libraries = new Set<Func>();
  readonly #isLibrary = (_: string, { func }: Frame): boolean => this.#libraries.has(func);

  /** @param doubt - Why captures may be missing. Those that are there then pass no check. */
  constructor(out: Output, doubt?: string) {
    this.#out = out;
    this.#doubts = doubt ? [{ code: "store", message: doubt, incomplete: true }] : [];
  }

  begin(captures: readonly CaptureRow[], source: string): CaptureWriter[] {
    const all = captures.map(sectionsOf);
    const time = captures.length === 1 ? captures[0].time : undefined;
    const labels = sharedLabels(captures);
    return all[0].map(({ format, warnings, knowsLibraries, ...origin }, i) => {
      const writer = this.#out.begin({
        ...origin,
        time,
        labels,
        runtime: { isLibrary: knowsLibraries ? this.#isLibrary : undefined },
        input: {
          format,
          source,
          warnings: [...warnings.map((warning) => ({ ...warning, source })), ...this.#doubts],
        },
      });
      const counters = all.flatMap((sections) => Object.entries(sections[i].counters));
      for (const [name, values] of groupBy(counters, ([name]) => name)) {
        writer.counter(
          name,
          values.reduce((sum, [, value]) => sum + value, 0),
        );
      }
      if (captures.length > 1) writer.counter("captures", captures.length);
      return writer;
    });
  }

  learn({ frames, stacks }: Contents): void {
    for (const [id, row] of frames) {
      const frame = this.#out.frame({
        func: { name: row.name, file: row.file, line: row.func_line, column: row.func_col },
        line: row.line,
        column: row.col,
        inlined: row.inlined,
        internal: row.internal,
        address: row.address ?? undefined,
        displayName: row.display_name ?? undefined,
        displayPath: row.display_path ?? undefined,
      });
      if (row.library) this.#libraries.add(frame.func);
      this.#frames.set(id, frame);
    }
    const frameOf = (id: bigint): Frame => this.#frames.get(id) as Frame;
    const halves = halvesOf([...stacks.keys()]);
    [...stacks].forEach(([id, ids], i) => {
      const stack = this.#out.stack(ids.map(frameOf));
      this.#numbered[this.#numbers.intern(halves[2 * i], halves[2 * i + 1])] = stack;
      this.#entryAt.extend(slotOf(stack) + 1);
      this.stacks.set(id, stack);
    });
  }

  emit({ writers, labels: ofCapture }: Group, samples: readonly Series[]): void {
    const entries: Entry[] = [];
    const entryAt = this.#entryAt.data;
    const alike = groupBy(samples, ({ section, kind, labels }) => `${section} ${kind} ${labels}`);
    for (const ofMetrics of alike.values()) {
      const [{ section, kind, labels }] = ofMetrics;
      const fields = this.#fieldsOf(kind, JSON.parse(labels) as Labels, ofCapture);
      const { metrics } = writers[section].origin;
      const names = kind === "sample" ? metrics.map(({ name }) => name) : ALLOCATION_METRICS;
      const unset = kind === "sample" ? names.map(() => 0) : [0, 0, NaN];
      for (const { metric, stacks, ordinals, values } of ofMetrics) {
        const column = names.indexOf(metric);
        const halves = halvesOf(stacks);
        for (let row = 0; row < stacks.length; row++) {
          const stack = this.#numbered[this.#numbers.find(halves[2 * row], halves[2 * row + 1])];
          const slot = slotOf(stack);
          let entry = entries[entryAt[slot]] as Entry | undefined;
          if (entry?.stack !== stack || entry.fields !== fields) {
            entry = { section, kind, fields, stack, values: unset.slice(), ordinal: ordinals[row] };
            entryAt[slot] = entries.push(entry) - 1;
          }
          entry.values[column] = (entry.values[column] || 0) + values[row];
          entry.ordinal = Math.min(entry.ordinal, ordinals[row]);
        }
      }
    }
    entries.sort((a, b) => a.ordinal - b.ordinal);
    for (const { section, kind, fields, stack, values } of entries) {
      if (kind === "sample") writers[section].sample({ stack, labels: fields.labels, values });
      else {
        const [bytes, count, known] = values;
        const calls = Number.isNaN(known) ? undefined : known;
        writers[section].allocation({ ...fields, action: kind, stack, bytes, count, calls });
      }
    }
  }

  #fieldsOf(kind: Series["kind"], own: Labels, ofCapture: CaptureLabels): Fields {
    if (kind === "sample") return { labels: this.#out.labels({ ...ofCapture, ...own }) };
    const { type, bytes_each: bytesEach, sampled_size, ...labels } = own;
    return { type, bytesEach, labels: this.#out.labels({ ...ofCapture, ...labels }) } as Fields;
  }
}

/** Two stored stacks have one slot if only their importers' idea of a library differs. */
const slotOf = (stack: Stack): number => (stack ? stack.ordinal + 1 : 0);
