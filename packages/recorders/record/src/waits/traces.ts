// Stacks, which cost twenty times as much as following a promise, and are sampled where they are many.
import { now } from "./clock.js";
import type { Site } from "./protocol.js";

const MOST_FRAMES = 200;
const NOT_SHOWN = /^($|profpipe:|wasm:|node:internal\/(async|promise)_hooks)/;
const NOT_OWN = /^node:|[/\\]node_modules[/\\]/;

/** Stacks may take this share of the time, and save up so many milliseconds. */
const [SHARE, MOST_SAVED_MS] = [0.03, 60];
/** With less than this saved, they are sampled. */
const RESERVE_MS = 10;
const LEAST_CHANCE = 0.001;
/** Longer, and the thread has lost its core or collected garbage. */
const LONGEST_COST_MS = 0.2;
/** However many promises there are, so many waits for I/O a second have their stack. */
const IO_PER_SECOND = 500;
/** With fewer than this saved, they are sampled. It is large, so that a burst's last has a fair chance. */
const IO_RESERVE = 1000;
const MOST_IO_SAVED = IO_RESERVE + IO_PER_SECOND;

/** Loading ES modules takes many promises, and a short program should have all its stacks. */
const FIRST_SAVED_MS = 400;

const budget = { savedMs: FIRST_SAVED_MS, savedIo: MOST_IO_SAVED, at: now() };

function refill(): void {
  const passed = now() - budget.at;
  budget.at += passed;
  if (budget.savedMs < MOST_SAVED_MS)
    budget.savedMs = Math.min(MOST_SAVED_MS, budget.savedMs + SHARE * passed);
  budget.savedIo = Math.min(MOST_IO_SAVED, budget.savedIo + (IO_PER_SECOND * passed) / 1e3);
}

function spend(since: number): void {
  budget.savedMs = Math.max(0, budget.savedMs - Math.min(now() - since, LONGEST_COST_MS));
}

export interface Draw {
  readonly chance: number;
  readonly isDrawn: boolean;
}

function draw(shareOfReserve: number): Draw {
  const chance = Math.min(1, Math.max(LEAST_CHANCE, shareOfReserve));
  return { chance, isDrawn: chance === 1 || random() < chance };
}

/** Draws whether to take a stretch of stacks. */
export function drawStretch(): Draw {
  refill();
  return draw(budget.savedMs / RESERVE_MS);
}

/** Draws whether to take the stack of one wait for I/O. */
export function drawIo(): Draw {
  refill();
  const result = draw(budget.savedIo / IO_RESERVE);
  if (result.isDrawn) budget.savedIo = Math.max(0, budget.savedIo - 1);
  return result;
}

/** The stack, if that leaves plenty of time for those that matter more. */
export function spareTrace(): Trace | undefined {
  refill();
  return budget.savedMs > MOST_SAVED_MS / 2 ? new Trace(1) : undefined;
}

let seed = 1;

/** Not `Math.random`, whose sequence belongs to the program. */
function random(): number {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

/** The stack at one moment. V8 does most of the work only when its sites are asked for. */
export class Trace {
  readonly weight: number;
  #holder: { stack?: unknown } | undefined;
  #sites: readonly Site[] = [];

  constructor(weight: number) {
    const since = now();
    this.weight = weight;
    this.#holder = holderOfStack();
    spend(since);
  }

  /** Innermost first, with the async callers. */
  get sites(): readonly Site[] {
    if (!this.#holder) return this.#sites;
    const since = now();
    this.#sites = callsOf(this.#holder)?.flatMap((call) => siteOf(call) ?? []) ?? [];
    this.#holder = undefined;
    spend(since);
    return this.#sites;
  }
}

const asCalls = (_: unknown, calls: NodeJS.CallSite[]): NodeJS.CallSite[] => calls;

/** While V8 formats one stack, it gives any other as text, and for good. */
export function isFormatting(): boolean {
  return callsOf(holderOfStack()) === undefined;
}

function holderOfStack(): { stack?: unknown } {
  const { stackTraceLimit } = Error;
  const holder = {};
  Reflect.set(Error, "stackTraceLimit", MOST_FRAMES);
  Error.captureStackTrace(holder, holderOfStack);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return holder;
}

function callsOf(holder: { stack?: unknown }): NodeJS.CallSite[] | undefined {
  const before = Reflect.getOwnPropertyDescriptor(Error, "prepareStackTrace");
  // Not by assignment, for which some libraries have a setter.
  Reflect.defineProperty(Error, "prepareStackTrace", { value: asCalls, configurable: true });
  const { stack } = holder;
  if (before) Reflect.defineProperty(Error, "prepareStackTrace", before);
  else Reflect.deleteProperty(Error, "prepareStackTrace");
  return Array.isArray(stack) ? (stack as NodeJS.CallSite[]) : undefined;
}

/** By script, and by offset in it. */
const known = new Map<string, Map<number, Site> | undefined>();

function siteOf(call: NodeJS.CallSite): Site | undefined {
  const url = call.getScriptNameOrSourceURL() ?? "";
  if (!known.has(url)) known.set(url, NOT_SHOWN.test(url) ? undefined : new Map());
  const sites = known.get(url);
  if (!sites) return undefined;
  const position = call.getPosition();
  let site = sites.get(position);
  if (!site) {
    site = {
      name: call.getFunctionName() ?? "",
      url,
      start: [call.getEnclosingLineNumber() ?? 0, call.getEnclosingColumnNumber() ?? 0],
      line: call.getLineNumber() ?? 0,
      column: call.getColumnNumber() ?? 0,
      isOwn: !NOT_OWN.test(url),
    };
    sites.set(position, site);
  }
  return site;
}

export function hasOwnSite(sites: readonly Site[]): boolean {
  return sites.some(({ isOwn }) => isOwn);
}
