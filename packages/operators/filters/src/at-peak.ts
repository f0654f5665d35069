import {
  type Allocation,
  type Labels,
  metrics,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Stack,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { concatWith, defer, ignoreElements, type MonoTypeOperatorFunction, tap } from "rxjs";

/**
 * Gives what was alive when most bytes were, as an allocation for each stack, labels and type. Each
 * capture has its own peak: the first moment with its most. Put it before any filter, or it finds the
 * peak of what is left. A capture without frees in order is an error.
 *
 * @example
 * ```ts
 * read("app.proflog", profpipeLog()).pipe(atPeak(), own(), flat());
 * ```
 */
export function atPeak<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const replays = new Map<Origin, Replay>();
      let latest: Replay | undefined;
      function add(event: ProfileEvent): void {
        if (event.origin !== latest?.origin)
          latest = cached(replays, event.origin, () => new Replay(event));
        latest.add(event as Allocation);
      }
      const results = defer(
        () => [...replays.values()].flatMap((replay) => replay.result()) as E[],
      );
      return source.pipe(tap(add), ignoreElements(), concatWith(results));
    });
}

/** What is alive of one stack, labels and type. */
interface Balance {
  readonly first: Allocation;
  /** Another on the same stack. */
  readonly next: Balance | undefined;
  count: number;
  bytes: number;
  /** The same at a peak, noted only when they first change after it. */
  peak: number;
  peakCount: number;
  peakBytes: number;
}

class Replay {
  readonly origin: Origin;
  readonly #thread: Labels[string];
  readonly #byLabels = new Map<Labels, Map<Stack | string | undefined, Balance>>();
  readonly #all: Balance[] = [];
  #live = 0;
  #most = 0;
  /** Counts the new highs. */
  #peak = 0;

  constructor({ origin, kind, labels }: ProfileEvent) {
    const hasFrees = origin.metrics.some(({ name }) => name === metrics.liveBytes.name);
    if (kind !== "allocation" || !hasFrees || !origin.ordered) throw noPeak(origin, hasFrees);
    this.origin = origin;
    this.#thread = labels.thread;
  }

  add(event: Allocation): void {
    const { pairedFrees } = this.origin;
    if (!pairedFrees && event.labels.thread !== this.#thread) throw noPeak(this.origin, true);
    const balance = this.#balanceOf(event);
    if (balance.peak !== this.#peak) {
      balance.peak = this.#peak;
      balance.peakCount = balance.count;
      balance.peakBytes = balance.bytes;
    }
    const sign = event.action === "free" ? -1 : 1;
    balance.count += sign * event.count;
    balance.bytes += sign * event.bytes;
    this.#live += sign * event.bytes;
    if (this.#live <= this.#most) return;
    this.#most = this.#live;
    this.#peak++;
  }

  result(): Allocation[] {
    const { pairedFrees, hasStacks } = this.origin;
    // A free with a stack of its own does not tell whose object it was.
    const origin: Origin = {
      ...this.origin,
      at: "peak",
      ordered: false,
      hasStacks: hasStacks && pairedFrees === true,
    };
    return this.#all.flatMap(({ first, peak, ...sums }): Allocation | [] => {
      const [count, bytes] =
        peak === this.#peak ? [sums.peakCount, sums.peakBytes] : [sums.count, sums.bytes];
      if (count === 0 && bytes === 0) return [];
      const stack = pairedFrees ? first.stack : null;
      const unknown = { calls: undefined, timestamp: undefined, age: undefined };
      return { ...first, origin, stack, action: "allocate", count, bytes, ...unknown };
    });
  }

  #balanceOf(event: Allocation): Balance {
    let balances = this.#byLabels.get(event.labels);
    if (!balances) this.#byLabels.set(event.labels, (balances = new Map<Stack, Balance>()));
    const key = this.origin.pairedFrees ? event.stack : event.type;
    const next = balances.get(key);
    for (let each = next; each; each = each.next) if (each.first.type === event.type) return each;
    const balance = { first: event, next, count: 0, bytes: 0, peak: 0, peakCount: 0, peakBytes: 0 };
    balances.set(key, balance);
    this.#all.push(balance);
    return balance;
  }
}

function noPeak({ format, source }: Origin, hasFrees: boolean): ProfpipeError {
  const lack = hasFrees
    ? "does not give its allocations and frees in one order"
    : "records no frees";
  return new ProfpipeError("usage", `this ${format} capture ${lack}, so its peak is not known`, {
    source,
    hint: "Zig's allocator log and the tracker have both. For Node.js and Julia, `profpipe record --heap` dumps the heap at its peak.",
  });
}
