import {
  createReducer,
  type Frame,
  isIdle,
  labelOf,
  type Labels,
  NONE,
  type Origin,
  prefixesOf,
  type ProfileEvent,
  type ReducerPlugin,
  sectionName,
  type StackTable,
  type Table,
  valueOf,
} from "@profpipe/core";
import { cached, durationOf, fanOut } from "@profpipe/core/internal";
import { memoryTimeline } from "@profpipe/reducer-timeline";
import { forkJoin, map, takeWhile } from "rxjs";
import type { Survey, Thread } from "../protocol.js";
import { memoryOf } from "./memory.js";
import { VARIANCE } from "./replay.js";

export interface Surveyed extends Table {
  readonly survey: Survey;
  /** The first section that has an event. */
  readonly firstFilled: string | undefined;
  /** Those of each stack table. They grow as queries add to the tables. */
  readonly frames: readonly (readonly Frame[])[];
}

const MEMORY_SLICES = 400;

export const survey: ReducerPlugin = {
  apiVersion: 1,
  name: "survey",
  report(_, { events }) {
    // The first object of a heap leads to all there is to know of it.
    const untilHeap = takeWhile((event: ProfileEvent) => event.kind !== "heap-object", true);
    const surveyed = createReducer((from) => {
      const surveyor = new Surveyor();
      return {
        add: (event) => surveyor.add(event),
        report: () => surveyor.report(from?.captures.map(({ origin }) => origin) ?? []),
      };
    });
    const memory = memoryTimeline({ optional: true, slices: MEMORY_SLICES });
    return events({ stacks: false }).pipe(
      untilHeap,
      fanOut((shared) => forkJoin([shared.pipe(surveyed), shared.pipe(memory)])),
      map(([report, timeline]) => ({
        ...report,
        survey: { ...report.survey, memory: memoryOf(timeline) },
      })),
    );
  },
};

/** Threads of different processes may have one name. */
export function threadOf({ process, thread }: Labels): Thread {
  const where = Object.entries({ process, thread }).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${value}`,
  );
  return {
    name: [process, thread].filter((part) => part !== undefined).join(" · ") || "Busy",
    where,
  };
}

const MANY_CALLS = 300_000;

class Surveyor {
  readonly #filled = new Set<string>();
  readonly #busyByLabels = new Map<Labels, number>();
  readonly #tables = new Set<StackTable>();
  #firstFilled: string | undefined;
  #hasTypes = false;
  #hasIdle = false;
  #hasNegatives = false;
  #isHeap = false;
  #isTimed = true;
  #end = 0;
  #samples = 0;
  #calls = 0;

  add(event: ProfileEvent): void {
    const { origin, labels, stack } = event;
    this.#firstFilled ??= sectionName(origin);
    for (const { name } of origin.metrics) {
      const value = valueOf(event, name);
      if (value !== 0 || event.kind === "heap-object") this.#filled.add(name);
      this.#hasNegatives ||= value < 0;
    }
    if (stack) this.#tables.add(stack.frame.table);
    this.#calls = Math.max(this.#calls, stack?.id ?? 0);
    const idles = event.kind === "sample" && isIdle(event);
    this.#hasIdle ||= idles;
    this.#hasTypes ||= labelOf(event, "type") !== undefined;
    this.#busyByLabels.set(
      labels,
      (this.#busyByLabels.get(labels) ?? 0) + (idles ? 0 : valueOf(event, origin.defaultMetric)),
    );
    if (event.kind === "heap-object") {
      this.#isHeap = true;
      for (const shape of event.heap.shapes) this.#busyByLabels.set(shape.labels, 0);
    }
    if (event.kind !== "sample" || event.timestamp === undefined) this.#isTimed = false;
    else this.#end = Math.max(this.#end, event.timestamp + durationOf(event));
    this.#samples++;
  }

  report(origins: readonly Origin[]): Surveyed {
    const [first] = origins;
    const shared = first.metrics.filter(({ name, unit }) =>
      origins.every(({ metrics }) =>
        metrics.some((each) => each.name === name && each.unit === unit),
      ),
    );
    const metrics = shared.filter(({ name }) => name !== VARIANCE && this.#filled.has(name));
    // As `diff` chooses it.
    const usual = origins.find((origin) =>
      shared.some(({ name }) => name === origin.defaultMetric),
    );
    const frames = [...this.#tables].map((table) => prefixesOf(table).frames);
    const sections = [...new Set(origins.filter(({ separate }) => separate).map(sectionName))];
    const survey: Survey = {
      formats: [...new Set(origins.map(({ format }) => format))],
      isHeap: this.#isHeap,
      hasObjects: this.#isHeap,
      metrics,
      defaultMetric: usual?.defaultMetric ?? "",
      keys: this.#keys(first, frames.flat()),
      sections: sections.length > 1 ? sections : [],
      hasIdle: this.#hasIdle,
      hasNegatives: this.#hasNegatives,
      isMapped: false,
      isLarge: this.#calls > MANY_CALLS,
      times:
        this.#isTimed && this.#end > 0
          ? { end: this.#end, samples: this.#samples, threads: this.#threads() }
          : undefined,
    };
    return {
      kind: "table",
      origins: [],
      columns: [],
      rows: [],
      survey,
      frames,
      firstFilled: this.#firstFilled,
    };
  }

  #keys({ hasStacks }: Origin, frames: readonly Frame[]): string[] {
    const values = new Map<string, Set<unknown>>();
    for (const labels of this.#busyByLabels.keys()) {
      for (const [key, value] of Object.entries(labels))
        cached(values, key, () => new Set()).add(value);
    }
    const keys = {
      function: hasStacks || this.#isHeap || !this.#hasTypes,
      line: frames.some(({ line }) => line > 0),
      file: frames.some(({ func }) => func.file !== ""),
      package: frames.some(({ func }) => func.file !== "") && !this.#isHeap,
      type: this.#hasTypes,
      class: this.#isHeap,
    };
    const labels = [...values.keys()].filter((key) => !Object.hasOwn(keys, key));
    return [...Object.entries(keys).flatMap(([key, has]) => (has ? key : [])), ...labels.sort()];
  }

  /** The busiest first. */
  #threads(): Thread[] {
    const threads = new Map<string, Thread & { busy: number }>();
    for (const [labels, busy] of this.#busyByLabels) {
      const thread = threadOf(labels);
      cached(threads, String(thread.where), () => ({ ...thread, busy: 0 })).busy += busy;
    }
    const nameless = threads.size > 1 && threads.get("");
    if (nameless) Object.assign(nameless, { name: NONE, where: [`thread=${NONE}`] });
    return [...threads.values()].sort((a, b) => b.busy - a.busy);
  }
}
