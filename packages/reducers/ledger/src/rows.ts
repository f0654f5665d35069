import {
  type Allocation,
  createRowIndex,
  type Frame,
  type Grouping,
  labelOf,
  NONE,
  type Place,
  placeOf,
  placeOfLabels,
} from "@profpipe/core";
import { Life } from "./lives.js";
import { type LedgerFigures, hasMetric, type LedgerRow } from "./table.js";

type Sums = { -readonly [Key in keyof LedgerFigures]: LedgerFigures[Key] };

class Tally {
  readonly place: Place;
  readonly allocated: Sums = { calls: 0, count: 0, bytes: 0 };
  readonly freed: Sums = { calls: 0, count: 0, bytes: 0 };
  life: Life | undefined;
  /** `undefined` before the first allocation. */
  #bytesEach: number | null | undefined;

  constructor(place: Place) {
    this.place = place;
  }

  add(event: Allocation, isShort: boolean | undefined): void {
    const { action, calls, count, bytes, bytesEach } = event;
    if (isShort !== undefined) (this.life ??= new Life()).add(event, isShort);
    const sums = action === "free" ? this.freed : this.allocated;
    sums.calls = sums.calls === null || calls === undefined ? null : sums.calls + calls;
    sums.count += count;
    sums.bytes += bytes;
    if (action === "free") return;
    const isSame = this.#bytesEach === undefined || this.#bytesEach === bytesEach;
    this.#bytesEach = isSame ? (bytesEach ?? null) : null;
  }

  toRow(): LedgerRow {
    const { allocated } = this;
    const freed = allocated.calls === null ? { ...this.freed, calls: null } : this.freed;
    const remaining = {
      calls:
        allocated.calls === null || freed.calls === null ? null : allocated.calls - freed.calls,
      count: allocated.count - freed.count,
      bytes: allocated.bytes - freed.bytes,
    };
    const lives = this.life && { shortLived: this.life.shortLived, mostAlive: this.life.mostAlive };
    return {
      ...this.place,
      bytesEach: this.#bytesEach ?? null,
      allocated,
      freed,
      remaining,
      ...lives,
    };
  }
}

/** Adds events up into the rows of a ledger. */
export class Rows {
  /** True once a row stands for a place in the code. */
  hasSites = false;
  readonly #grouping: Grouping | undefined;
  readonly #rowOfFrame: (frame: Frame) => number;
  /** A type's name, a frame's row number or, with a grouping, all of its keys as JSON. */
  readonly #tallies = new Map<string | number | undefined, Tally>();
  readonly #total = new Tally({ name: "(all)" });

  /** Without a grouping, rows are types. */
  constructor(grouping: Grouping | undefined) {
    this.#grouping = grouping;
    this.#rowOfFrame = createRowIndex(grouping?.frames ?? "line");
  }

  /** @param isShort - For a free of a short-lived object. Undefined where lives are not known. */
  add(event: Allocation, isShort?: boolean): void {
    const key = this.#keyOf(event);
    let tally = this.#tallies.get(key);
    if (!tally) this.#tallies.set(key, (tally = new Tally(this.#placeOf(event))));
    tally.add(event, isShort);
    this.#total.add(event, isShort);
  }

  rows(): LedgerRow[] {
    return Array.from(this.#tallies.values(), (tally) => tally.toRow());
  }

  totals(): LedgerRow {
    return { ...this.#total.toRow(), bytesEach: null };
  }

  #keyOf(event: Allocation): string | number | undefined {
    const site = this.#siteOf(event);
    const row = site && this.#rowOfFrame(site);
    if (!this.#grouping) return event.type ?? row;
    return JSON.stringify([row, this.#grouping.labels.map((name) => labelOf(event, name))]);
  }

  #placeOf(event: Allocation): Place {
    const site = this.#siteOf(event);
    const place = site && placeOf(site, this.#grouping?.frames ?? "line");
    this.hasSites ||= site !== undefined;
    const names = this.#grouping?.labels ?? [];
    if (names.length === 0) return place ?? { name: (!this.#grouping && event.type) || NONE };
    const labels = Object.fromEntries(names.map((name) => [name, labelOf(event, name)]));
    const labelled = placeOfLabels(labels, names);
    return place ? { ...place, labels: labelled.labels } : labelled;
  }

  /**
   * The frame that the event is listed under, if any. Objects without a type go by the line that
   * made them, unless there are frees that are logged on other lines.
   */
  #siteOf({ type, stack, origin }: Allocation): Frame | undefined {
    if (this.#grouping) return this.#grouping.frames && stack?.frame;
    if (type !== undefined) return undefined;
    return hasMetric([origin], "live_bytes") && !origin.pairedFrees ? undefined : stack?.frame;
  }
}
