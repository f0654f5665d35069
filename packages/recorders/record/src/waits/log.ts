// The waits that have ended, until profpipe fetches them.
import type { Block } from "./loop.js";
import type { PromiseNode, Repeats, Task } from "./model.js";
import {
  type Batch,
  encodeRow,
  Flag,
  type Kind,
  KINDS,
  Order,
  type Row,
  type Site,
} from "./protocol.js";
import { hasOwnSite, type Trace } from "./traces.js";

/** How far out to look for the user's `await`. */
const MOST_SCOPES = 48;
const MOST_REPEATED_LINES = 16;
export const NO_REPEATS: Repeats = new Map();

export interface Wait extends Pick<Row, "flags" | "start" | "end" | "queued" | "held"> {
  readonly kind: Kind;
  readonly task: Task;
  /** Undefined where no stack was sampled. */
  readonly place: Place | undefined;
}

export interface Place {
  readonly sites: readonly Site[];
  readonly weight: number;
  /** The innermost `await`. A callback has none. */
  readonly waiter: PromiseNode | undefined;
  readonly callers: readonly PromiseNode[];
  /** The user's `await` on the library's call that it is a step of. */
  readonly within?: PromiseNode;
  /** True if that `await` is over, as after an abort. */
  readonly isOutlived?: boolean;
}

/**
 * Where a wait is. V8's async stack ends at a promise that is resolved by hand, as `fetch`'s is, so the
 * stack of the user's `await` on such a promise is added.
 *
 * @param fallback - Where its I/O began, for a promise that is returned and not awaited.
 */
export function placeOf(
  trace: Trace | undefined,
  waiter: PromiseNode | undefined,
  innermost: PromiseNode | undefined,
  fallback?: Trace,
): Place | undefined {
  if (!trace) return undefined;
  const { sites, weight } = trace;
  const callers = callersOf(innermost);
  const own = sites.find(({ isOwn }) => isOwn);
  if (own && own === sites[0]) return { sites, weight, waiter, callers };
  const at = callers.findIndex((waiter) => !waiter.trace || waiter.trace.sites.at(0)?.isOwn);
  const outer = callers[at]?.trace?.sites;
  if (own) {
    const isItsCall = outer?.[0].url === own.url && outer[0].line === own.line;
    if (!isItsCall) return { sites, weight, waiter, callers };
  }
  const within = callers[at];
  const isOver = outer !== undefined && within.parent?.isSettled !== false;
  if (outer && (own || !isOver)) {
    const place = { sites, weight, waiter, callers, within, isOutlived: isOver };
    if (own) return place;
    // It takes both stacks, so it is as rare as the rarer.
    const rarer = Math.max(weight, within.trace?.weight ?? 1);
    return { ...place, sites: [...sites, ...outer], weight: rarer };
  }
  if (fallback && hasOwnSite(fallback.sites))
    return { sites: fallback.sites, weight, waiter, callers };
  return at < 0 || isOver
    ? { sites, weight, waiter, callers, isOutlived: isOver && waiter !== undefined }
    : undefined;
}

/** The awaits on a function's promise, innermost first. */
function callersOf(innermost: PromiseNode | undefined): PromiseNode[] {
  const callers: PromiseNode[] = [];
  const seen = new Set<PromiseNode>();
  for (let scope = innermost; scope && seen.size < MOST_SCOPES;) {
    seen.add(scope);
    const waiter: PromiseNode | undefined = waiterOf(scope);
    if (waiter) callers.push(waiter);
    // What `then` gives may be awaited in its turn.
    scope = waiter && waiterOf(waiter) ? waiter : (waiter?.home ?? scope.scope);
    // A waiter's home may be a promise that its callee has left pending, which leads back here.
    while (scope && seen.has(scope)) scope = scope.scope;
  }
  return callers;
}

const waiterOf = (node: PromiseNode): PromiseNode | undefined =>
  node.waiters?.at(-1) ?? node.lastWaiter;

export class Log {
  #numbers: number[] = [];
  #sites = new Map<Site, number>();
  #stacks = new Map<string, number>();

  add(wait: Wait): void {
    const { flags, end, queued, held, kind, task, place } = wait;
    const start = Math.max(wait.start, place ? coveredUntil(place) : 0);
    if (start >= end) return;
    const isDone = place && !(flags & (Flag.isBackground | Flag.isUnfinished));
    if (isDone) for (const caller of place.callers) caller.coveredUntil = end;
    if (isDone && place.within) place.within.stepsUntil = end;
    this.#push({
      flags: flags | (task.servesClient ? Flag.inRequest : 0),
      kind: KINDS.indexOf(kind),
      stack: place ? this.#indexOf(place.sites) : -1,
      weight: place?.weight ?? 0,
      start,
      end,
      queued: Math.min(queued, end - start),
      held,
      order: isDone ? orderOf(wait, place, start) : 1,
    });
  }

  /** Each look stands for the time before it, since a native call puts it off. They also stand for blocks never seen. */
  addBlock({ start, end, looks, wasServing }: Block): void {
    const flags = Flag.isBlock | (wasServing ? Flag.inRequest : 0);
    (looks.length > 0 ? looks : [undefined]).forEach((look, i, all) =>
      this.#push({
        ...{ flags, kind: 0, queued: 0, held: 0, order: Order.sameCall, weight: 2 },
        stack: look ? this.#indexOf(look.sites) : -1,
        start: Math.max(start, looks[i - 1]?.at ?? 0),
        end: look && i < all.length - 1 ? look.at : end,
      }),
    );
  }

  take(): Pick<Batch, "sites" | "stacks" | "rows"> {
    const sites = [...this.#sites.keys()];
    const stacks = Array.from(this.#stacks.keys(), (key) => JSON.parse(`[${key}]`) as number[]);
    const rows = Buffer.from(Float64Array.from(this.#numbers).buffer).toString("base64");
    this.#numbers = [];
    this.#sites.clear();
    this.#stacks.clear();
    return { sites, stacks, rows };
  }

  #push(row: Row): void {
    encodeRow(row, this.#numbers);
  }

  #indexOf(sites: readonly Site[]): number {
    return intern(this.#stacks, sites.map((site) => intern(this.#sites, site)).join());
  }
}

/** However many things a library waits for at once, its caller waits once. */
function coveredUntil({ within, waiter, sites }: Place): number {
  if (within) return within.coveredUntil;
  return (sites[0]?.isOwn ? waiter?.stepsUntil : waiter?.coveredUntil) ?? 0;
}

function intern<Key>(indexes: Map<Key, number>, key: Key): number {
  if (!indexes.has(key)) indexes.set(key, indexes.size);
  return indexes.get(key) as number;
}

function orderOf({ task, kind, end }: Wait, place: Place, start: number): number {
  const [{ last }, call, site] = [
    task,
    place.within ?? place.waiter,
    place.sites.find(({ isOwn }) => isOwn),
  ];
  if (!call) return 1;
  // A library may take a turn or two before it begins what the call is for.
  if (!call.repeats || (place.within && kind === "another task")) {
    if (last) last.end = end;
    return Order.sameCall;
  }
  const repeats = new Map(call.repeats.size < MOST_REPEATED_LINES ? call.repeats : []);
  const again = (site && repeats.get(site)) ?? 0;
  if (site) repeats.set(site, again + 1);
  call.repeats = undefined;
  const isBeside = last !== undefined && start < last.end;
  const follows = last?.kind === kind && !isBeside ? Math.max(1, last.order) : 0;
  const order = isBeside && again === 0 ? Order.sideBySide : Math.max(follows, again) + 1;
  task.last = { kind, end, order, repeats };
  return order;
}
