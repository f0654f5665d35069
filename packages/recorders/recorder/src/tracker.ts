import {
  type Allocation,
  createOutput,
  createStackTable,
  type FrameInit,
  metrics,
  type ProfileEvent,
  ProfpipeError,
} from "@profpipe/core";
import { defer, type Observable, Subject } from "rxjs";
import { callersOf } from "./call-stack.js";
import { checkRange } from "./check.js";
import { Totals } from "./totals.js";

export interface TrackerOptions {
  /** What reports and errors call it. */
  readonly name?: string;
  /** How many callers to note at each call. It is 0 unless given, since noting them is slow. */
  readonly stackDepth?: number;
}

/** More about an allocation or a free. Without a size, the type has the one first given for it. */
export interface TrackedDetails {
  /** The size of one object, for a type whose objects all have that size. */
  readonly bytesEach?: number;
  /** The size of them all, for a type whose size varies. */
  readonly bytes?: number;
  /** A stack of your own, outermost first, such as an interpreter's. A string is a function's name. */
  readonly stack?: readonly (string | FrameInit)[];
}

/** A hot stream of the allocations and frees that a program reports, which also keeps their sums. */
export interface Tracker extends Observable<Allocation> {
  allocate(type: string, count?: number, details?: TrackedDetails): void;
  free(type: string, count?: number, details?: TrackedDetails): void;
  /** Ignores calls until `start`. The stream stays open. */
  pause(): void;
  /** Ignores calls until `start`, and completes the stream. The results stay. */
  stop(): void;
  /** Goes on after `pause` or `stop`. A new tracker has started already. */
  start(): void;
  /** Forgets the results so far. */
  reset(): void;
  /** The sums by type and stack: allocations and then frees, each with the largest first. */
  results(options?: { readonly sort?: "count" | "bytes" }): Allocation[];
}

const METRICS = [metrics.liveBytes, metrics.liveCount, metrics.bytes, metrics.count];

/**
 * A tracker for memory that a program manages itself: a pool, an arena, a WebAssembly heap.
 *
 * @example
 * ```ts
 * const tracker = createTracker();
 * tracker.pipe(ledger()).subscribe(show);
 * tracker.allocate("Particle", 10, { bytesEach: 48 });
 * tracker.free("Particle", 9);
 * tracker.stop();
 * ```
 */
export function createTracker(options: TrackerOptions = {}): Tracker {
  const stackDepth = checkRange("stackDepth", options.stackDepth ?? 0, 0, Infinity);
  const sizes = new Map<string, number>();
  const startMs = performance.now();
  let subject = new Subject<Allocation>();
  let state: "running" | "paused" | "stopped" = "running";
  let table = createStackTable();
  let totals = new Totals();

  function next(event: ProfileEvent): void {
    totals.add(event as Allocation);
    subject.next(event as Allocation);
  }
  const out = createOutput({
    format: "tracker",
    source: options.name ?? "tracker",
    sink: { next },
  });
  const capture = out.begin({ metrics: METRICS, ordered: true });
  const summedOrigin = Object.freeze({ ...capture.origin, ordered: false });

  function sizeOf(
    type: string,
    count: number,
    details: TrackedDetails,
  ): Pick<Allocation, "bytes" | "bytesEach"> {
    if (details.bytes !== undefined)
      return { bytes: checkAmount("bytes", details.bytes), bytesEach: undefined };
    const bytesEach = details.bytesEach ?? sizes.get(type);
    if (bytesEach === undefined) return { bytes: 0, bytesEach };
    checkAmount("bytesEach", bytesEach);
    if (!sizes.has(type)) sizes.set(type, bytesEach);
    return { bytes: count * bytesEach, bytesEach };
  }

  const recorderOf = (action: Allocation["action"]): Tracker["allocate"] =>
    function record(type, count = 1, details = {}) {
      // A size is worth knowing even from a call that does not count.
      const { bytes, bytesEach } = sizeOf(type, checkAmount("count", count), details);
      if (state !== "running") return;
      const frames = details.stack ?? (stackDepth > 0 ? callersOf(record, stackDepth) : []);
      const stack = table.stack(
        frames.map((frame) =>
          table.frame(typeof frame === "string" ? { func: { name: frame } } : frame),
        ),
      );
      const timestamp = Math.round((performance.now() - startMs) * 1e6);
      capture.allocation({ action, type, count, bytes, bytesEach, calls: 1, stack, timestamp });
    };

  return Object.assign(
    defer(() => subject),
    {
      allocate: recorderOf("allocate"),
      free: recorderOf("free"),
      pause() {
        if (state === "running") state = "paused";
      },
      stop() {
        state = "stopped";
        subject.complete();
      },
      start() {
        if (state === "stopped") subject = new Subject();
        state = "running";
      },
      reset() {
        table = createStackTable();
        totals = new Totals();
      },
      results({ sort = "bytes" } = {}) {
        if (sort === "bytes" || sort === "count") return totals.sorted(sort, summedOrigin);
        throw new ProfpipeError("usage", `sort must be "count" or "bytes", not "${sort}"`);
      },
    },
  );
}

function checkAmount(name: string, value: number): number {
  return checkRange(name, value, 0, Number.MAX_SAFE_INTEGER);
}
