// What is known of each promise and each resource. Both pass on to their continuations where they came from.
import { now } from "./clock.js";
import type { Kind, Site } from "./protocol.js";
import { type Draw, drawIo, drawStretch, Trace } from "./traces.js";

export type Hook<Args extends unknown[]> = (...args: Args) => void;
/** Node.js ends a program whose hook throws, so a fault of ours only ends the following. */
export type Guard = <Args extends unknown[]>(hook: Hook<Args>) => Hook<Args>;

/** How many waits there have been at each of the user's lines, one after the other. */
export type Repeats = ReadonlyMap<Site, number>;

/** A task keeps its draw for so many stacks, so that nested awaits have theirs together. */
const STACKS_PER_DRAW = 64;
/** What was drawn in a burst of promises must not hold for the quiet time after it. */
const LONGEST_DRAW_MS = 1000;

/** All that follows from one event from outside, such as a request, or from the program's start. */
export class Task {
  servesClient: boolean = false;
  response: { readonly writableEnded: boolean } | undefined;
  /** Its latest wait that has ended. */
  last: { kind: Kind; end: number; order: number; repeats: Repeats } | undefined;
  #stretch: Draw = { chance: 0, isDrawn: false };
  #stacksLeft = 0;
  #drawnAt = 0;

  get isAnswering(): boolean {
    return this.response?.writableEnded === false;
  }

  /** The current stack, if it is among those sampled. */
  trace(isForIo: boolean): Trace | undefined {
    const isStale = this.#stretch.chance !== 1 && now() - this.#drawnAt > LONGEST_DRAW_MS;
    if (this.#stacksLeft-- === 0 || isStale)
      [this.#stretch, this.#stacksLeft, this.#drawnAt] = [drawStretch(), STACKS_PER_DRAW, now()];
    const { chance, isDrawn } = this.#stretch;
    if (!isForIo || chance === 1) return isDrawn ? new Trace(1 / chance) : undefined;
    // The stacks of a stretch are often all alike, so those drawn one by one stand for the missing.
    const io = drawIo();
    if (io.isDrawn) return new Trace(1 + (1 - chance) * (1 / io.chance - 1));
    return isDrawn ? new Trace(1) : undefined;
  }
}

/** Where the running code came from. */
export interface Lineage {
  task: Task;
  /** The innermost pending promise whose async function or executor it may be part of. */
  scope: PromiseNode | undefined;
  /** When it last came back from an `await`. The time before that is counted already. */
  resumedAt: number;
  /** The stacks that scheduled the ticks which led here, latest first. */
  scheduledAt: readonly Trace[];
}

/** A promise. One that `await` or `then` made is a waiter for its parent. */
export class PromiseNode {
  /** Rises with each promise, and is 0 for one that is older than the recording. */
  readonly serial: number;
  readonly task: Task;
  scope: PromiseNode | undefined;
  isSettled: boolean = false;
  settledAt: number = Infinity;
  isAwaited: boolean = false;
  /** True once its own function has awaited. */
  hasSuspended: boolean = false;
  /** True for the result of `Promise.race` or the like, which has stopped waiting for the others. */
  isDecided: boolean = false;
  waiters: PromiseNode[] | undefined;
  /** Once it is settled. */
  lastWaiter: PromiseNode | undefined;
  /** Its waiters' time before this has been counted, by them or by others. */
  countedUntil: number = 0;
  /** Of the I/O that its executor began: the kind, the stack, and the time in the thread pool's queue. */
  kind: Kind | undefined;
  ioTrace: Trace | undefined;
  queued: number = 0;

  /** As a waiter. Undefined once it has resumed. */
  parent: PromiseNode | undefined;
  /** -1 if it is no waiter. */
  parentSerial: number = -1;
  /** The promise of the function that waits. */
  home: PromiseNode | undefined;
  start: number = 0;
  /** The end of the latest wait within what it waits for. */
  coveredUntil: number = 0;
  /** The same, of those that a library has had in its place. */
  stepsUntil: number = 0;
  trace: Trace | undefined;
  /** Those of its task when it began. Undefined once its first step has been logged. */
  repeats: Repeats | undefined;

  constructor(serial: number, { task, scope }: Pick<Lineage, "task" | "scope">) {
    this.serial = serial;
    this.task = task;
    this.scope = scope;
  }
}

/** The first of a chain of scopes that is still pending. */
export function pendingOf(scope: PromiseNode | undefined): PromiseNode | undefined {
  while (scope?.isSettled) scope = scope.scope;
  return scope;
}

/** What one callback is run for: a timer, a request to the system, a socket's event. */
export interface Cause {
  readonly kind: Kind;
  /** True for a server, a client's connection to it, and a signal. */
  isListener: boolean;
  /** True for a timer that does not keep the program running. */
  isUnreferenced: boolean;
  /** True once the callback has ended the wait of a promise, which then counts in its place. */
  isPromised: boolean;
  queued: number;
  /** Of a connection that a pool has handed on: when. Until then it served others. */
  handedOverAt: number;
}

class Returning {
  constructor(target: object) {
    return target;
  }
}

/** Keeps a value on foreign objects. A private field is invisible, and many times as quick as a WeakMap. */
export function createSlot<T>(): {
  get(target: object): T | undefined;
  set(target: object, value: T): T;
} {
  return class Slot extends Returning {
    #value: T | undefined;

    static get(target: object): T | undefined {
      return #value in target ? target.#value : undefined;
    }

    static set(target: object, value: T): T {
      return ((#value in target ? target : new Slot(target)).#value = value);
    }
  };
}
