// Adds events up by point, and within a point by capture and by function.
import {
  type Capture,
  type Func,
  labelOf,
  type Metric,
  NONE,
  type Origin,
  perFrame,
  perPrefixId,
  perStack,
  type ProfileEvent,
  ProfpipeError,
  valueOf,
  type Wording,
} from "@profpipe/core";
import { Accountant, cached } from "@profpipe/core/internal";
import { FuncWeights } from "./func-weights.js";

export interface Point {
  readonly name: string;
  /** That of its first capture. */
  time: number | undefined;
  /** By the capture's source. */
  readonly parts: Map<string, Part>;
}

/** What one capture adds to one point. */
export interface Part {
  readonly id: number;
  total: number;
}

interface SeenFunc extends Pick<Func, "name" | "file" | "line" | "column"> {
  /** The id of the first part that had it, on any line. */
  readonly since: number;
}

export interface Slicing {
  /** A label. By default, time where the captures have one, and otherwise `source`. */
  readonly by?: string;
  /** The length of a point in milliseconds; a day unless given. */
  readonly every?: number;
}

const DAY_MS = 86_400_000;
/** Points of whole weeks begin on Mondays, and this was one. */
const MONDAY = Date.UTC(1970, 0, 5);

export class Points {
  readonly all: Map<string, Point> = new Map();
  readonly origins: Set<Origin> = new Set();
  /** The sources that are cut short or empty. Their totals would look like a change. */
  readonly leftOut: Set<string> = new Set();
  readonly funcs: SeenFunc[] = [{ name: NONE, file: "", line: 0, column: 0, since: -1 }];
  readonly selves: FuncWeights = new FuncWeights();
  /** Has each stack under its function that was seen last of all, or the outermost of such. */
  readonly newest: FuncWeights = new FuncWeights();
  /** True when the totals are the samples', since not every capture has the runtime's own. */
  lacksRests: boolean = false;
  metric: Metric | undefined;
  readonly #options: Slicing & { readonly metric?: string };
  readonly #funcIds = new Map<string, number>();
  readonly #firstParts = new Map<string, number>();
  readonly #funcOf = perFrame(({ func }) => this.#idOf(func));
  /** The results by stack lie closer together than those by prefix, and are asked for again in each capture. */
  readonly #newestOf = perStack(
    perPrefixId(0, (newest, frame) => {
      const func = this.#funcOf(frame);
      return this.funcs[func].since > this.funcs[newest].since ? func : newest;
    }),
  );
  readonly #accountant = new Accountant();
  #parts = 0;
  #last: { origin: Origin; name: unknown; part: Part } | undefined;

  constructor(options: Slicing & { readonly metric?: string }) {
    this.#options = options;
  }

  add(event: ProfileEvent): void {
    const { origin, stack } = event;
    const { by } = this.#options;
    const name = by === undefined ? by : labelOf(event, by);
    if (this.#last?.origin !== origin || this.#last.name !== name) {
      this.#check(origin);
      this.#last = { origin, name, part: this.#partOf(origin, name ?? this.#nameOf(origin)) };
      this.#accountant.switchOrigin(origin, this.metric as Metric);
    }
    const value = valueOf(event, (this.metric as Metric).name);
    const { part } = this.#last;
    part.total += value;
    this.newest.add(part.id, this.#newestOf(stack), value);
    this.selves.add(part.id, stack ? this.#funcOf(stack.frame) : 0, value);
    this.#accountant.add(event);
  }

  /** Counts a capture of which no event is left as 0, and leaves out those that are not whole. */
  finish(captures: readonly Capture[]): void {
    const filled = captures.filter(({ events, origin }) => events > 0 || origin.conclusive);
    const sources = new Set(filled.map(({ origin }) => origin.source));
    const met = new Set([...this.origins].map(({ source }) => source));
    for (const { origin, partial } of captures) {
      const name = this.#nameOf(origin);
      if (partial || !sources.has(origin.source)) this.leftOut.add(origin.source);
      else if (name !== undefined && !met.has(origin.source)) this.#partOf(origin, name);
    }
    for (const { name, parts } of this.all.values()) {
      for (const source of this.leftOut) parts.delete(source);
      if (parts.size === 0) this.all.delete(name);
    }
    if (!this.metric && filled.length > 0) this.#check(filled[0].origin);
    if (this.metric) this.#addRests(this.metric, captures);
  }

  /** Makes each total the program's. If only some could be, the first of them would look like a step. */
  #addRests(metric: Metric, captures: readonly Capture[]): void {
    const partsOf = new Map<string, Part[]>();
    for (const { parts } of this.all.values()) {
      for (const [source, part] of parts) cached(partsOf, source, () => []).push(part);
    }
    const accounts = this.#accountant
      .accounts(metric, captures)
      .filter(({ source }) => partsOf.has(source));
    if (
      !accounts.every(
        ({ isWhole, isCounted, source }) =>
          isWhole && isCounted && partsOf.get(source)?.length === 1,
      )
    ) {
      this.lacksRests = accounts.some(({ rests, sampled }) =>
        rests.some(({ weight }) => weight > sampled / 10),
      );
      return;
    }
    for (const { source, rests } of accounts) {
      const [part] = partsOf.get(source) as Part[];
      for (const { name, weight } of rests) {
        part.total += weight;
        this.selves.add(part.id, this.#idOf({ name, file: "", line: 0, column: 0 }), weight);
      }
    }
  }

  #idOf({ name, file, line, column }: Omit<SeenFunc, "since">): number {
    const key = JSON.stringify([name, file]);
    const since = cached(this.#firstParts, key, () => this.#last?.part.id ?? -1);
    return cached(
      this.#funcIds,
      `${key}${line}:${column}`,
      () => this.funcs.push({ name, file, line, column, since }) - 1,
    );
  }

  /** The point of a whole capture, unless that depends on its events. */
  #nameOf({ labels = {}, source, time }: Origin): string | undefined {
    const { by, every } = this.#options;
    if (by !== undefined && Object.hasOwn(labels, by)) return labels[by];
    if (by !== undefined) return by === "source" ? source : undefined;
    if (time === undefined) {
      if (every === undefined) return source;
      const hint: Wording = (spell) =>
        `Add it to a store with its time, or leave ${spell("every")} out for a point a file.`;
      throw new ProfpipeError("usage", "this capture has no time", { source, hint });
    }
    const length = every ?? DAY_MS;
    const start = new Date(Math.floor((time - MONDAY) / length) * length + MONDAY).toISOString();
    return length % DAY_MS === 0 ? start.slice(0, 10) : start.replace(/(:00)?\.000Z$/, "Z");
  }

  #partOf({ source, time }: Origin, given: string | number = NONE): Part {
    const point = cached(this.all, String(given), (name) => ({
      name,
      time,
      parts: new Map<string, Part>(),
    }));
    if (time !== undefined) point.time = Math.min(point.time ?? time, time);
    return cached(point.parts, source, () => ({ id: this.#parts++, total: 0 }));
  }

  #check(origin: Origin): void {
    const { source, metrics, sampleRate = 1 } = origin;
    const [first = origin] = this.origins;
    const wanted = this.#options.metric ?? first.defaultMetric;
    const metric = metrics.find(({ name }) => name === wanted);
    if (!metric || metric.unit !== (this.metric ??= metric).unit) {
      const hint = `It has ${metrics.map(({ name }) => name).join(", ")}. Select captures of one kind, or a metric that all have.`;
      throw new ProfpipeError("incompatible", `there is no metric "${wanted}"`, { source, hint });
    }
    if (sampleRate !== (first.sampleRate ?? 1)) {
      const reason = `it was sampled at another rate than ${first.source}`;
      throw new ProfpipeError("incompatible", reason, {
        source,
        hint: (spell) => `Scale them up, by leaving out ${spell("estimate", false)}.`,
      });
    }
    this.origins.add(origin);
  }
}
