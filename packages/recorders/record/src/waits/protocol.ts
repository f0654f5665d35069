// What a thread that follows its waits hands to profpipe.

/** The values of the label `waits_for`. */
export const KINDS = [
  "timer",
  "file",
  "socket",
  "thread pool",
  "child process",
  "worker",
  "event loop",
  "another task",
  "other",
] as const;
export type Kind = (typeof KINDS)[number];

export const Flag = {
  /** Its task serves a client. For a block: the thread was listening for clients. */
  inRequest: 1,
  /** Nothing waits for it: an interval, a timeout that lost its race, a server's listening. */
  isBackground: 2,
  /** A callback's, and not a promise's. */
  isCallback: 4,
  isUnfinished: 8,
  /** No wait, but a callback that kept the event loop from turning. */
  isBlock: 16,
  /** Its queue is that for a connection, and not the thread pool's. */
  lacksConnection: 32,
} as const;

/** Times are milliseconds of the thread's `performance.now()`. */
export interface Row {
  readonly flags: number;
  /** An index into {@link KINDS}. */
  readonly kind: number;
  /** An index into the batch's stacks, or -1 if none was taken. */
  readonly stack: number;
  /** How many waits were passed over for each such one that has a stack, itself included. */
  readonly weight: number;
  readonly start: number;
  readonly end: number;
  /** The parts of it in a queue, and behind a blocked event loop. */
  readonly queued: number;
  readonly held: number;
  /** Its call's place, from 1, among like calls that follow each other; or one of {@link Order}. */
  readonly order: number;
}

export const Order = { sameCall: 0, sideBySide: -1 } as const;

/** Rows travel as doubles, since JSON would cost more than following them. */
export function encodeRow(row: Row, into: number[]): void {
  const { flags, kind, stack, weight, start, end, queued, held, order } = row;
  into.push(flags, kind, stack, weight, start, end, queued, held, order);
}

export function* decodeRows(base64: string): Iterable<Row> {
  const numbers = new Float64Array(new Uint8Array(Buffer.from(base64, "base64")).buffer);
  for (let at = 0; at < numbers.length;) {
    const next = (): number => numbers[at++];
    yield {
      flags: next(),
      kind: next(),
      stack: next(),
      weight: next(),
      start: next(),
      end: next(),
      queued: next(),
      held: next(),
      order: next(),
    };
  }
}

/** A call in a stack. V8 places its function at the keyword or name, and not at the parameters. */
export interface Site {
  readonly name: string;
  readonly url: string;
  readonly start: readonly [line: number, column: number];
  readonly line: number;
  readonly column: number;
  /** False in Node.js and in packages. */
  readonly isOwn: boolean;
}

export interface Batch {
  readonly sites: readonly Site[];
  /** Indexes into `sites`, innermost first. */
  readonly stacks: readonly (readonly number[])[];
  /** In base64: the waits that have ended since the last batch, and all that are under way. */
  readonly rows: string;
  /** What to add to its times, for the machine's monotonic clock. */
  readonly originMs: number;
  /** True once the thread has listened for clients. */
  readonly isServing: boolean;
  /** Why it gave up, if it did. */
  readonly failure: string | undefined;
}

/** A worker that has ended can run no code, so it gives its last batch to this binding as it exits. */
export const LAST_BATCH = "profpipeLastWaits";

/** What profpipe calls in the thread. */
export interface Follower {
  /** The thread's time is ours from `read` to `resume`. This and `stop` give nothing at a bad moment. */
  read(): Batch | undefined;
  resume(): void;
  /** Notes the stack, if the thread is in a long callback. */
  look(): void;
  stop(): Batch | undefined;
}
