// Follows promises, and counts each moment of an await once: at the innermost promise, which no
// further await stands behind.
import { promiseHooks } from "node:v8";
import { now } from "./clock.js";
import { type Log, NO_REPEATS, placeOf } from "./log.js";
import type { Loop } from "./loop.js";
import { createSlot, type Guard, pendingOf, PromiseNode } from "./model.js";
import { Flag, type Kind } from "./protocol.js";
import { hasOwnSite, type Trace } from "./traces.js";

const nodes = createSlot<PromiseNode>();
const MOST_SCOPES = 1000;
/** Some promises are never settled, so only the newest waiters are kept. */
const MOST_WATCHED = 10_000;
/** A wait that is under way is worth telling from this age on. */
const LEAST_UNFINISHED_MS = 100;
/** A library needs fewer continuations to pass an event on. */
const MOST_RELAYS = 32;

export class Promises {
  readonly #loop: Loop;
  readonly #log: Log;
  /** The waiters that have a stack and have not resumed. */
  readonly #watched = new Set<PromiseNode>();
  #serial = 0;
  /** The last promise before the running continuation or callback. */
  #firstSerial = 0;
  /** The waiter whose continuation is running. */
  #resumed: PromiseNode | undefined;
  #resumedAt = 0;
  /** The stacks of the waiters that have resumed in this turn. */
  #relays: (Trace | undefined)[] = [];
  readonly stop: () => void;

  constructor(loop: Loop, log: Log, guard: Guard) {
    this.#loop = loop;
    this.#log = log;
    this.stop = promiseHooks.createHook({
      init: guard((promise: object, parent?: object) => this.#init(promise, parent)),
      before: guard((promise: object) => this.#before(promise)),
      after: () => {
        this.#resumed = undefined;
        loop.leave();
      },
      settled: guard((promise: object) => this.#settled(nodes.get(promise))),
    }) as () => void;
  }

  /** For the start of a callback. */
  enter(): void {
    this.#firstSerial = this.#serial;
  }

  beginTurn(): void {
    if (this.#relays.length > 0) this.#relays = [];
  }

  get isInContinuation(): boolean {
    return this.#resumed !== undefined;
  }

  /** The promise whose executor is probably running. */
  get fresh(): PromiseNode | undefined {
    const { scope } = this.#loop.running;
    return scope && scope.serial > this.#firstSerial && !scope.hasSuspended ? scope : undefined;
  }

  /** Logs the waits that are under way. Only a request's, or a script's that hangs, is in the way of anything. */
  logUnfinished(isExiting: boolean): void {
    const end = now();
    for (const waiter of this.#watched) {
      const { parent, task } = waiter;
      if (!parent || hasLostRace(waiter)) this.#watched.delete(waiter);
      else if (parent.parentSerial < 0 && !parent.hasSuspended) {
        const start = Math.max(waiter.start, parent.countedUntil);
        const { kind = "other" } = parent;
        const mayBeLoop = kind === "timer" && !task.servesClient;
        if (end - start < LEAST_UNFINISHED_MS && !mayBeLoop) continue;
        const place = placeOf(waiter.trace, waiter, waiter.home, parent.ioTrace);
        const hangs = !this.#loop.isServing && !isExiting && hasOwnSite(place?.sites ?? []);
        const matters = kind !== "timer" && (task.isAnswering || hangs);
        const flags = Flag.isUnfinished | (matters ? 0 : Flag.isBackground);
        if (place) this.#log.add({ flags, kind, task, place, start, end, queued: 0, held: 0 });
      }
    }
  }

  #nodeOf(promise: object): PromiseNode {
    const { task } = this.#loop.running;
    return nodes.get(promise) ?? nodes.set(promise, new PromiseNode(0, { task, scope: undefined }));
  }

  #init(promise: object, awaited: object | undefined): void {
    const { running } = this.#loop;
    running.scope = pendingOf(running.scope);
    const node = nodes.set(promise, new PromiseNode(++this.#serial, running));
    if (!awaited) return void (running.scope = node);

    const parent = (node.parent = this.#nodeOf(awaited));
    node.parentSerial = parent.serial;
    const isChained =
      parent.parentSerial >= 0 && parent.serial > Math.max(this.#firstSerial, node.serial - 2);
    if (isChained) node.scope = parent.scope;
    parent.isAwaited = true;
    // A function has returned by the time that its promise is awaited.
    let home = running.scope;
    while (home?.isAwaited && home.serial > this.#firstSerial) home = pendingOf(home.scope);
    running.scope = node.home = home;
    if (home) home.hasSuspended = true;
    if (parent.isSettled) return;

    (parent.waiters ??= []).push(node);
    node.start = now();
    node.trace = running.task.trace(parent.kind !== undefined);
    if (!node.trace) return;
    node.repeats = running.task.last?.repeats ?? NO_REPEATS;
    if (this.#watched.add(node).size > MOST_WATCHED)
      this.#watched.delete(this.#watched.values().next().value as PromiseNode);
  }

  /** A waiter resumes, or a promise that was resolved with another begins to follow that. */
  #before(promise: object): void {
    const [node, loop] = [this.#nodeOf(promise), this.#loop];
    const { running } = loop;
    loop.noticeTurn();
    loop.enter();
    const isResumed =
      node.parent !== undefined && (node.parent.isSettled || node.parentSerial === 0);
    if (node.parentSerial < 0 && node.serial > 0 && !node.hasSuspended)
      this.#count(node, 0, "another task", loop.turnStart);
    const hasWaited = node.start > 0 && node.start < loop.turnStart;
    if (hasWaited && this.#relays.length <= MOST_RELAYS) this.#relays.push(node.trace);
    this.#leaveParent(node);
    this.enter();
    // `then` on a subclass names no parent. If the turn has led straight here, nothing has counted the wait.
    const isUncounted = this.#resumedAt < loop.turnStart && isSubclassed(promise);
    this.#resumed = isUncounted ? undefined : node;
    running.task = node.task;
    running.scope = isResumed ? node.scope : node;
    node.countedUntil = loop.lastSeen = now();
    running.resumedAt = isUncounted ? 0 : (this.#resumedAt = loop.lastSeen);
  }

  /** V8 wraps what is awaited and is no promise, and names the function's own promise as the parent. */
  #leaveParent(node: PromiseNode): void {
    const { parent } = node;
    if (!parent) return;
    if (!parent.isSettled) {
      parent.waiters = parent.waiters?.filter((each) => each !== node);
      parent.hasSuspended = true;
    }
    if (node.trace) this.#watched.delete(node);
    node.parent = undefined;
  }

  #settled(node: PromiseNode | undefined): void {
    if (!node) return;
    if (node.waiters) this.#loop.noticeTurn();
    const { running, cause, turnStart } = this.#loop;
    const resumed = this.#resumed;
    this.#leaveParent(node);
    node.isDecided = resumed?.home === node && resumed.parentSerial < node.serial;
    if (node.waiters && (node.serial > 0 || !resumed)) {
      const since = isWithin(running.scope, node) ? running.resumedAt : 0;
      const kind = (this.#loop.isInCallback && cause?.kind) || "other";
      if (resumed) this.#count(node, since, node.kind, turnStart);
      else this.#count(node, since, kind, now());
    } else if (cause && !resumed && node === running.scope && node.kind) cause.isPromised = true;
    node.isSettled = true;
    node.settledAt = turnStart;
    node.scope = pendingOf(node.scope);
    node.lastWaiter = node.waiters?.at(-1);
    node.waiters = node.ioTrace = undefined;
  }

  /**
   * Logs the time of a promise's waiters, if they began before this turn.
   *
   * @param given - Undefined if a continuation has settled it.
   */
  #count(node: PromiseNode, since: number, given: Kind | undefined, end: number): void {
    const { cause, turnStart } = this.#loop;
    const { waiters = [] } = node;
    waiters.forEach((waiter, i) => {
      const { task, home } = waiter;
      const start = Math.max(waiter.start, node.countedUntil, since);
      // `p.then(a); await p` is one wait.
      const isRepeated = waiters[i + 1]?.task === task && waiters[i + 1].home === home;
      if (start >= turnStart || isRepeated) return;
      // A library may pass an event on through continuations of its own.
      const isRelayed = !given && task === this.#resumed?.task && !this.#hasOwnCodeResumed();
      const kind = given ?? ((isRelayed && cause?.kind) || "another task");
      const byCause = kind === cause?.kind ? cause : undefined;
      if (byCause) byCause.isPromised = true;
      const place = placeOf(waiter.trace, waiter, home, node.ioTrace);
      const isBackground =
        place?.isOutlived ||
        isAbandoned(waiter, place?.within) ||
        (kind === "timer"
          ? (byCause?.isUnreferenced && node.kind === kind) || task.response?.writableEnded
          : byCause?.isListener && !task.isAnswering);
      const unserved = node.kind === "socket" ? 0 : (byCause?.handedOverAt ?? 0) - start;
      this.#log.add({
        flags: (isBackground ? Flag.isBackground : 0) | (unserved > 0 ? Flag.lacksConnection : 0),
        ...{ kind, task, place, start, end },
        queued: unserved > 0 ? unserved : node.queued || (byCause?.queued ?? 0),
        held: isBackground ? 0 : this.#loop.heldSince(start),
      });
    });
  }

  #hasOwnCodeResumed(): boolean {
    const relays = this.#relays;
    return relays.length > MOST_RELAYS || relays.some((trace) => !trace || trace.sites[0]?.isOwn);
  }
}

function isSubclassed(promise: object): boolean {
  const parentOf = (each: object | null): object | null =>
    each && (Object.getPrototypeOf(each) as object | null);
  return parentOf(parentOf(parentOf(promise))) !== null;
}

/** Scopes lead to ever older promises. */
function isWithin(scope: PromiseNode | undefined, node: PromiseNode): boolean {
  for (let i = 0; scope && scope.serial > node.serial && i < MOST_SCOPES; i++) scope = scope.scope;
  return scope === node;
}

function hasLostRace({ home, parentSerial }: PromiseNode): boolean {
  return home !== undefined && home.isDecided && parentSerial < home.serial;
}

/** True for what has lost its race, or is awaited by a function that has. */
function isAbandoned(waiter: PromiseNode, within: PromiseNode | undefined): boolean {
  return [waiter, within, waiter.home?.waiters?.at(-1)].some((each) => each && hasLostRace(each));
}
