// Ties a stream to the captures that were read, so that a reducer knows them even if no event reaches it.
import {
  connect,
  Observable,
  type Operator,
  type OperatorFunction,
  type Subscriber,
  type TeardownLogic,
} from "rxjs";
import type { ProfileEvent } from "./event.js";
import { type Capture, type CaptureSource, capturesOf, type Origin, readOf } from "./origin.js";

/** A cold stream of events. `captures` describes its latest subscription. */
export type Reading<E extends ProfileEvent = ProfileEvent> = Observable<E> & CaptureSource;

/** `events` with `captures`, which every stream that is piped from it has too. */
export function withCaptures<T>(
  events: Observable<T>,
  source: CaptureSource,
): Observable<T> & CaptureSource {
  return new TiedStream((subscriber) => events.subscribe(subscriber), source);
}

/** The captures that a stream is tied to, if it was piped from a `read`. */
export function captureSourceOf(events: Observable<unknown>): CaptureSource | undefined {
  return "captures" in events ? (events as CaptureSource) : undefined;
}

/** RxJS's `connect`, which feeds several reducers from one pass, with the captures kept. */
export function fanOut<T, R>(
  selector: (shared: Observable<T>) => Observable<R>,
): OperatorFunction<T, R> {
  return (source) => {
    const from = captureSourceOf(source);
    return source.pipe(connect((shared) => selector(from ? withCaptures(shared, from) : shared)));
  };
}

/** The captures of `source`, and those of any other read whose events were merged in. */
export function capturesWith(source: CaptureSource, origins: readonly Origin[]): Capture[] {
  const { captures } = source;
  const known = new Set(captures.map(({ origin }) => readOf(origin)));
  return [...captures, ...capturesOf(origins.filter((origin) => !known.has(readOf(origin))))];
}

class TiedStream<T> extends Observable<T> implements CaptureSource {
  readonly #tie: CaptureSource;

  constructor(
    subscribe: (subscriber: Subscriber<T>) => TeardownLogic,
    source: CaptureSource = { captures: [] },
  ) {
    super(subscribe);
    this.#tie = source;
  }

  get captures(): readonly Capture[] {
    return this.#tie.captures;
  }

  get keepsSections(): boolean | undefined {
    return this.#tie.keepsSections;
  }

  /** RxJS's own operators make their result with this, also inside its function `pipe`. */
  override lift<R>(operator?: Operator<T, R>): Observable<R> {
    return withCaptures(super.lift(operator), this);
  }

  override pipe(...operators: OperatorFunction<never, unknown>[]): never {
    let stream = this as Observable<unknown>;
    for (const operator of operators) {
      const next = operator(stream as Observable<never>);
      stream = captureSourceOf(next) ? next : withCaptures(next, stream as TiedStream<unknown>);
    }
    return stream as never;
  }
}
