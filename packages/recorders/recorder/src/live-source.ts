import {
  type CaptureWriter,
  createOutput,
  type OriginInit,
  type ProfileEvent,
} from "@profpipe/core";
import type { Interner } from "@profpipe/importer-v8";
import { Observable, share, type Subscriber } from "rxjs";
import { checkRange } from "./check.js";
import { recentStacks } from "./recent-stacks.js";

/**
 * A hot stream of what this thread is doing. The first subscriber starts the profiler, and the
 * last to leave stops it. It does not keep the process alive, and completes when that exits.
 */
export interface LiveSource<E extends ProfileEvent> extends Observable<E> {
  /** Goes on after `pause`. */
  start(): void;
  /** Delivers what was sampled so far, and rests the profiler. The stream stays open. */
  pause(): void;
  /** Delivers what was sampled so far, and completes. Unsubscribing would lose that last slice. */
  stop(): void;
}

/** What every sampler takes. */
export interface LiveOptions {
  /** Milliseconds between deliveries. They wait for the event loop, like any timer. */
  readonly sliceMs?: number;
  /** Waits for `start` rather than beginning with the first subscriber. */
  readonly paused?: boolean;
}

/** Writes out what a profiler gathered. */
export type Slice = (capture: CaptureWriter, interner: Interner) => void;

/** One of V8's profilers, running. */
export interface Profiler {
  /** Takes what it has gathered, and goes on. */
  cut(): Slice;
  /** Takes what it has gathered, and stops. */
  finish(): Slice;
  /** Stops without the cost of a result. It may follow `finish`. */
  dispose(): void;
}

export interface SourceKind {
  readonly format: string;
  readonly origin: OriginInit;
  readonly usualSliceMs: number;
  /** Called once per run. The result starts the profiler, again after each pause. */
  prepare(): () => Profiler;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function liveSource<E extends ProfileEvent>(
  kind: SourceKind,
  options: LiveOptions,
): LiveSource<E> {
  const sliceMs = checkRange("sliceMs", options.sliceMs ?? kind.usualSliceMs, 1, LONGEST_TIMER_MS);
  let isPaused = options.paused ?? false;
  let run: Run | undefined;

  const events = new Observable<ProfileEvent>((subscriber) => {
    const current = (run = new Run(kind, sliceMs, subscriber));
    if (!isPaused) current.start();
  }).pipe(share());

  return Object.assign(events as Observable<E>, {
    start() {
      isPaused = false;
      run?.start();
    },
    pause() {
      isPaused = true;
      run?.pause();
    },
    stop: () => run?.stop(),
  });
}

/** From the first subscription to the last one's end. */
class Run {
  readonly #sliceMs: number;
  readonly #subscriber: Subscriber<ProfileEvent>;
  readonly #startProfiler: () => Profiler;
  readonly #write: (slice: Slice) => void;
  /** A subscriber may call `pause` or `stop` while it is being given a slice. */
  readonly #queue: Slice[] = [];
  #active: { profiler: Profiler; timer: NodeJS.Timeout } | undefined;

  constructor(kind: SourceKind, sliceMs: number, subscriber: Subscriber<ProfileEvent>) {
    this.#sliceMs = sliceMs;
    this.#subscriber = subscriber;
    this.#startProfiler = kind.prepare();
    const out = createOutput({ format: kind.format, source: "this process", sink: subscriber });
    const capture = out.begin(kind.origin);
    const nextTable = recentStacks();
    this.#write = (slice) =>
      slice(capture, { ...nextTable(), labels: (labels) => out.labels(labels) });

    const onExit = (): void => this.stop();
    process.on("exit", onExit);
    subscriber.add(() => {
      process.off("exit", onExit);
      this.#rest();
    });
  }

  start(): void {
    if (this.#active || this.#subscriber.closed) return;
    this.#guard(() => {
      const profiler = this.#startProfiler();
      const deliver = (): void => this.#guard(() => this.#deliver(profiler.cut()));
      this.#active = { profiler, timer: setInterval(deliver, this.#sliceMs).unref() };
    });
  }

  pause(): void {
    this.#guard(() => {
      const last = this.#active?.profiler.finish();
      this.#rest();
      if (last) this.#deliver(last);
    });
  }

  stop(): void {
    this.pause();
    this.#deliver(() => this.#subscriber.complete());
  }

  #rest(): void {
    clearInterval(this.#active?.timer);
    this.#active?.profiler.dispose();
    this.#active = undefined;
  }

  #deliver(slice: Slice): void {
    if (this.#queue.push(slice) > 1) return;
    for (; this.#queue.length > 0; this.#queue.shift()) this.#write(this.#queue[0]);
  }

  /** A fault of the profiler ends the stream, not the program that is being watched. */
  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#subscriber.error(error);
    }
  }
}
