// Follows timers and I/O. They say what a promise waited for, and are the waits of code that uses callbacks.
import { AsyncResource, createHook, executionAsyncResource } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { Socket } from "node:net";
import { isPromise } from "node:util/types";
import { now } from "./clock.js";
import { type Log, placeOf } from "./log.js";
import type { Loop } from "./loop.js";
import { type Cause, createSlot, type Guard, type Lineage, pendingOf, Task } from "./model.js";
import type { Promises } from "./promises.js";
import { Flag, type Kind } from "./protocol.js";
import { type Job, ThreadPool } from "./thread-pool.js";
import { hasOwnSite, spareTrace, type Trace } from "./traces.js";

/**
 * A `tick` goes on with the turn. A `request` is answered once, and a `handle` gets events for as long
 * as it is open. A `step` is like a request, but is no wait of its own. A `nested` one runs within another's turn.
 */
type Role = "tick" | "request" | "step" | "handle" | "listener" | "nested";

/** By the type of a resource or, for one that is older than the recording, by its class. */
const TYPES: readonly (readonly [RegExp, Role, Kind])[] = [
  [/^(TickObject|Microtask|Object)$/, "tick", "other"],
  [/^HTTPCLIENT/i, "nested", "socket"],
  [/SERVERWRAP$|^HTTP(INCOMING|Server)/, "listener", "socket"],
  [/^Signal/i, "listener", "other"],
  [/^Timeout$/, "request", "timer"],
  [/^Immediate$/, "step", "event loop"],
  [/^FSReqCallback$/i, "request", "file"],
  [/^FSReqPromise$|^FileHandleCloseReq$/i, "step", "file"],
  [/^Process/i, "request", "child process"],
  [/ConnectWrap$|^Query/i, "request", "socket"],
  [/^(Write|Shutdown|UDPSend)Wrap$/i, "step", "socket"],
  [/^(TCP|TLS|Pipe|UDP|HTTP2|ReusedHandle)/i, "handle", "socket"],
  [/^(Worker|MessagePort)$/i, "handle", "worker"],
  [/^(ZLIB|Get(Addr|Name)Info)|REQUEST$|Job$/i, "request", "thread pool"],
];

/** The members of Node.js's resources that tell more of them. */
interface Native {
  readonly handle?: object;
  readonly onconnection?: unknown;
  readonly ondone?: unknown;
  readonly buffer?: unknown;
  readonly _repeat?: number | null;
  hasRef?(): boolean;
}

/** Something that was asked for, until its callback. */
interface Request extends Lineage, Job {
  readonly trace: Trace | undefined;
  /** Where the work began of which this is a further step. */
  readonly earlier: Trace | undefined;
  isOpen: boolean;
}

interface Resource {
  readonly role: Role;
  /** Of its latest callback. A child shares it with its pipes. */
  cause: Cause;
  request?: Request;
  lineage?: Lineage;
  /** Of a handle that has not been written to: where it was opened. */
  trace?: Trace;
  /** Of a connection: a write that the callback for an answer has made itself, as a pool does. */
  handOver?: { readonly by: Cause; readonly at: number };
}

const resources = createSlot<Resource>();
const NO_TRACES: readonly Trace[] = [];
const HTTP_REQUESTS = "http.server.request.start";
/** A child's promise is settled a moment after its callback, and an aborted request's a moment before. */
const PROMISE_PATIENCE_MS = 20;
const MOST_TICK_TRACES = 3;

export class Resources {
  readonly #loop: Loop;
  readonly #log: Log;
  readonly #promises: Promises;
  readonly #pool = new ThreadPool();
  readonly #roles = new Map<string, readonly [RegExp, Role, Kind] | undefined>();
  /** The jobs of this turn. Only later does it show which of them ran at once instead. */
  #jobs: [Native, Request][] = [];
  /** The waits of callbacks, until it is clear that no promise has counted them. */
  #ended: { cause: Cause; end: number; log: () => void }[] = [];
  /** The newest resource, and the latest stack that has the user's code or may have. */
  #newest: Resource | undefined;
  #latestTrace: Trace | undefined;
  readonly stop: () => void;

  constructor(loop: Loop, log: Log, promises: Promises, guard: Guard) {
    this.#loop = loop;
    this.#log = log;
    this.#promises = promises;
    const options = {
      init: guard(
        (_: number, type: string, __: number, target: object) =>
          void (type === "PROMISE" || this.#init(type, target)),
      ),
      before: guard(() => this.#before(executionAsyncResource())),
      after: () => void (isPromise(executionAsyncResource()) || loop.leave()),
      trackPromises: false,
    };
    const hook = createHook(options).enable();
    const onRequest = (message: unknown): void => {
      const { response } = message as Pick<Task, "response">;
      loop.running.task = Object.assign(new Task(), { servesClient: true, response });
      loop.isServing = true;
    };
    subscribe(HTTP_REQUESTS, onRequest);
    const unwatch = watchWrites(guard((handle: object) => this.#onWrite(handle)));
    this.stop = () => (hook.disable(), unsubscribe(HTTP_REQUESTS, onRequest), unwatch());
  }

  /** Logs the waits of callbacks that no promise has counted. */
  flush(isLast: boolean): void {
    const until = isLast ? Infinity : now() - PROMISE_PATIENCE_MS;
    for (const { cause, end, log } of this.#ended) if (end < until && !cause.isPromised) log();
    this.#ended = this.#ended.filter(({ end }) => end >= until);
  }

  #describe(type: string, target: object): Resource {
    if (!this.#roles.has(type))
      this.#roles.set(
        type,
        TYPES.find(([pattern]) => pattern.test(type)),
      );
    const [, usual = "handle", kind = "other"] = this.#roles.get(type) ?? [];
    const role = target instanceof AsyncResource && usual !== "tick" ? "nested" : usual;
    const isListener = role === "listener";
    return { role, cause: causeOf(kind, isListener) };
  }

  #init(type: string, target: Native): void {
    const { running } = this.#loop;
    let resource = this.#describe(type, target);
    const { role, cause } = resource;
    // An agent gives a socket that it uses again a new resource.
    if (role === "handle" && target.handle) resources.set(target.handle, resource);
    if (type === "PIPEWRAP" && this.#newest?.cause.kind === "child process")
      resource = { role, cause: this.#newest.cause };
    resources.set(target, resource);
    this.#loop.isServing ||= type.endsWith("SERVERWRAP");

    if (role === "tick" || role === "step") resource.lineage = { ...running };
    if (type === "TickObject") this.#noteTick(resource.lineage as Lineage);
    if (role === "tick" || role === "nested" || role === "listener") return;
    this.#newest = resource;
    if (role === "handle") {
      if (resource.cause.kind === "socket") resource.trace = this.#latestTrace = this.#trace();
      return;
    }
    const request = (resource.request = this.#request(cause.kind, role === "request"));
    if (cause.kind === "file" || cause.kind === "thread pool") this.#jobs.push([target, request]);
  }

  /** A library may put its write off to a tick, whose stack then lacks the user's line. */
  #noteTick(lineage: Lineage): void {
    const trace = spareTrace();
    if (trace) lineage.scheduledAt = [trace, ...lineage.scheduledAt].slice(0, MOST_TICK_TRACES);
  }

  /** A write to a server asks for an answer, which is the socket's next event. */
  #onWrite(handle: object): void {
    const resource = this.#resourceOf(handle);
    const { cause, request, trace } = resource;
    if (cause.kind !== "socket") return;
    this.#latestTrace ??= trace;
    resource.trace = undefined;
    if (cause === this.#loop.cause && !this.#promises.isInContinuation)
      resource.handOver = { by: cause, at: now() };
    const next = this.#request("socket", !request?.isOpen, !cause.isPromised);
    if (!request?.isOpen) resource.request = next;
  }

  #trace(): Trace | undefined {
    return this.#loop.running.task.trace(true);
  }

  #request(kind: Kind, isWait: boolean, isLikely: boolean = true): Request {
    const { task, scope, resumedAt, scheduledAt } = this.#loop.running;
    const promise = this.#promises.fresh;
    const trace = isWait || promise ? task.trace(isLikely || promise !== undefined) : undefined;
    // A timer beside other I/O is its time limit.
    if (promise && (promise.kind ?? "timer") === "timer")
      [promise.kind, promise.ioTrace] = [kind, trace];
    const earlier = this.#latestTrace;
    return {
      task,
      scope,
      resumedAt,
      start: now(),
      queued: 0,
      scheduledAt,
      trace,
      earlier,
      isOpen: isWait,
    };
  }

  #resourceOf(target: object): Resource {
    const type = target.constructor?.name ?? "";
    return resources.get(target) ?? resources.set(target, this.#describe(type, target));
  }

  #before(target: Native): void {
    if (isPromise(target)) return;
    this.#loop.enter();
    const resource = this.#resourceOf(target);
    const { role, request, lineage = request } = resource;
    if (role === "nested") return;
    const { running } = this.#loop;
    this.#promises.enter();
    running.task = lineage?.task ?? new Task();
    running.scope = pendingOf(lineage?.scope);
    running.resumedAt = lineage?.resumedAt ?? 0;
    running.scheduledAt = (role === "tick" && lineage?.scheduledAt) || NO_TRACES;
    if (role === "tick") return;

    this.#submitJobs();
    if (target.onconnection && this.#newest?.role === "handle") {
      // The connection that the server is about to accept.
      this.#newest.cause = causeOf("socket", true);
      resource.cause.isListener = this.#loop.isServing = true;
    }
    const cause = nextCause(resource);
    running.task.servesClient ||= cause.isListener;
    cause.isUnreferenced = cause.kind === "timer" && !target.hasRef?.();
    this.#newest = this.#latestTrace = undefined;
    this.#loop.beginTurn(cause);
    this.#promises.beginTurn();
    if (request) this.#answer(resource, request, target);
  }

  #submitJobs(): void {
    if (this.#jobs.length === 0) return;
    for (const [target, job] of this.#jobs.splice(0)) {
      const isJob = /Job$/.test(target.constructor.name);
      const ranAtOnce = isJob ? !target.ondone : "writeSync" in target && !target.buffer;
      if (ranAtOnce) job.isOpen = false;
      else this.#pool.submit(job);
    }
  }

  #answer(resource: Resource, request: Request, target: Native): void {
    const { cause } = resource;
    const { kind } = cause;
    const { task, scope, start, trace, earlier } = request;
    const end = this.#loop.turnStart;
    if (kind === "file" || kind === "thread pool") this.#pool.finish(request, end);
    const queued = (cause.queued = request.queued);
    // The steps of a promise's executor are within the wait for that promise.
    const isCovered =
      scope?.isAwaited && !scope.hasSuspended && end < scope.settledAt + PROMISE_PATIENCE_MS;
    if (isCovered) scope.queued += queued;
    if (target._repeat || "writeSync" in target) this.#repeat(resource, request, target);
    if (!request.isOpen) return;
    request.isOpen = false;
    if (isCovered) return;

    const begun = [trace, ...request.scheduledAt, earlier];
    this.#latestTrace = begun.find((each) => each && hasOwnSite(each.sites));
    const place = placeOf(trace, undefined, scope, this.#latestTrace);
    const isIdleTimer =
      kind === "timer" && (cause.isUnreferenced || target._repeat || task.response?.writableEnded);
    const isBackground = isIdleTimer || place?.isOutlived;
    const flags = Flag.isCallback | (isBackground ? Flag.isBackground : 0);
    const held = isBackground ? 0 : this.#loop.heldSince(start);
    const log = (): void => this.#log.add({ flags, kind, task, place, start, end, queued, held });
    this.#ended.push({ cause, end, log });
  }

  /** An interval waits again, and so does zlib for each further chunk. */
  #repeat(resource: Resource, request: Request, target: Native): void {
    resource.request = { ...request, start: now(), queued: 0 };
    if (!target._repeat) this.#jobs.push([target, resource.request]);
  }
}

function causeOf(kind: Kind, isListener: boolean): Cause {
  return { kind, isListener, isUnreferenced: false, isPromised: false, queued: 0, handedOverAt: 0 };
}

/** Promises and callbacks may share a connection, so each of its events is a cause of its own. */
function nextCause(resource: Resource): Cause {
  const { cause: last, handOver } = resource;
  if (last.kind !== "socket") return last;
  if (last.isPromised && handOver?.by !== last) resource.handOver = undefined;
  const handedOverAt = resource.handOver?.by.isPromised ? resource.handOver.at : 0;
  return (resource.cause = { ...causeOf(last.kind, last.isListener), handedOverAt });
}

/** A write that succeeds at once makes no resource. Gives what undoes the watch. */
function watchWrites(onWrite: (handle: object) => void): () => void {
  type Writer = Socket & { _handle?: object; _isStdio?: boolean; server?: object };
  const prototype = Socket.prototype as unknown as {
    _writeGeneric: (this: Writer, ...args: unknown[]) => unknown;
  };
  const write = prototype._writeGeneric;
  prototype._writeGeneric = function profpipeWrite(...args) {
    if (this._handle && !this.server && !this._isStdio && !this.connecting) onWrite(this._handle);
    return write.apply(this, args);
  };
  return () => void (prototype._writeGeneric = write);
}
