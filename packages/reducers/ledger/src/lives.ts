// Tells allocations that are freed at once from those that stay.
import {
  type Allocation,
  formatLocation,
  framesOf,
  type Labels,
  type Place,
  placeOf,
  type Stack,
  type Table,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** An object is short-lived if its thread makes no more allocations than this before it is freed. */
const SHORT_AGE = 8;

export interface ShortLives {
  readonly shortLived: { readonly count: number; readonly bytes: number };
  /** The most bytes that were alive at once, which is what a buffer that is used again would need. */
  readonly mostAlive: number;
}

export class Life {
  readonly shortLived = { count: 0, bytes: 0 };
  mostAlive: number = 0;
  #alive = 0;

  add({ action, count, bytes }: Allocation, isShort: boolean): void {
    this.#alive += action === "free" ? -bytes : bytes;
    this.mostAlive = Math.max(this.mostAlive, this.#alive);
    if (!isShort) return;
    this.shortLived.count += count;
    this.shortLived.bytes += bytes;
  }
}

interface StackLife {
  readonly life: Life;
  /** By labels: how many objects are alive, and the count of allocations when the oldest can have been made. */
  readonly runs: Map<Labels, { alive: number; since: number }>;
}

const FEWEST_LISTED = 10;
const [MOST_STACKS, CALLERS] = [10, 3];
const BOUND = "The log does not say how old a freed object is, so more may be short-lived.";

export class Lives {
  readonly #stacks = new Map<Stack, StackLife>();
  #made = 0;
  #isBound = false;

  /** True for the free of a short-lived object. */
  add(event: Allocation): boolean {
    const { life, runs } = cached(this.#stacks, event.stack, newStackLife);
    const run = cached(runs, event.labels, newRun);
    const isFree = event.action === "free";
    if (!isFree) this.#made += event.count;
    if (!isFree && run.alive <= 0) run.since = this.#made;
    run.alive += isFree ? -event.count : event.count;
    this.#isBound ||= isFree && event.age === undefined;
    const isShort = isFree && (event.age ?? this.#made - run.since) <= SHORT_AGE;
    life.add(event, isShort);
    return isShort;
  }

  /** The stacks on which an arena or a buffer would save most calls. */
  tables(): Table[] {
    const all = [...this.#stacks].filter(
      ([stack, { life }]) => stack && life.shortLived.count >= FEWEST_LISTED,
    );
    all.sort(([, a], [, b]) => b.life.shortLived.count - a.life.shortLived.count);
    const rows = all
      .slice(0, MOST_STACKS)
      .map(([stack, { life }]): Place & ShortLives & { callers: string } => {
        const [site, ...callers] = framesOf(stack).reverse();
        const calls = callers
          .slice(0, CALLERS)
          .map((frame) => frame.func.name || formatLocation(placeOf(frame, "line")));
        return {
          ...placeOf(site, "line"),
          shortLived: life.shortLived,
          mostAlive: life.mostAlive,
          callers: calls.join(" < "),
        };
      });
    const table: Table = {
      kind: "table",
      name: "Freed at once, by stack",
      origins: [],
      notes: [
        "An arena saves these calls, and a buffer as large as the most at once saves their bytes.",
        ...(this.#isBound ? [BOUND] : []),
      ],
      columns: [
        { key: "shortLived.count", title: "objects", unit: "count" },
        { key: "shortLived.bytes", title: "bytes", unit: "bytes" },
        { key: "mostAlive", title: "most at once", unit: "bytes" },
        { key: "callers", title: "called from" },
        { key: "name", title: "allocated in" },
      ],
      rows,
      ...(all.length > rows.length && { omitted: all.length - rows.length }),
    };
    return rows.length > 0 ? [table] : [];
  }
}

function newStackLife(): StackLife {
  return { life: new Life(), runs: new Map() };
}

function newRun(): { alive: number; since: number } {
  return { alive: 0, since: 0 };
}
