import {
  type CaptureWriter,
  Column,
  formatValue,
  type Input,
  type Labels,
  type Output,
  PairIndex,
  type SourceNeeds,
  type Stack,
} from "@profpipe/core";
import { cached, findCutV8Stacks, v8StateOf, v8Tick } from "@profpipe/core/internal";
import { addNode, type CallNodes, createPlacer, isId } from "./call-nodes.js";
import { BATCH, listOf, numbersOf, pause, timeOf } from "./shapes.js";
import { Tape } from "./tape.js";
import type { Thread } from "./threads.js";
import { type Ticks, TickSums } from "./tick-sums.js";

/** V8 logs ticks from two threads, so a few come late: by a handful of places, and not by this many. */
const WINDOW = 256;

/** Who started a profile, in DevTools' order of preference. An older Chrome does not say. */
const SOURCES = ["Internal", "Inspector", undefined, "SelfProfiling"];

/** In microseconds. A profile that ends so long after its last tick gives that end by another clock. */
const LONGEST_END = 60e6;

/** A line and a column below `NEAR` make a position by themselves. Others are numbered from `FAR` on. */
const [NEAR, FAR] = [2 ** 15, 2 ** 30];

interface Site {
  readonly stack: Stack;
  readonly labels: Labels;
  readonly isLost: boolean;
}

/** One CPU profile of one thread. Times are in microseconds. */
export class Profile {
  thread: Thread;
  source: string | undefined;
  nodes: CallNodes = new Map();
  /** The number of ticks. */
  length = 0;
  start: number = NaN;
  readonly #input: Input;
  /** By V8's clock, which may not be the trace's. */
  #startTime = NaN;
  #endTime = NaN;
  #lastTick = NaN;
  /** Each tick's distance from the one before, and its site. */
  readonly #ticks = new Tape();
  /** Each chunk's time, and where it begins on the tape. */
  readonly #chunks = new Column(Float64Array, 2);
  /** Pairs of a line and a column; and of a node and such a position. */
  readonly #positions = new PairIndex();
  readonly #sites = new PairIndex();

  constructor(thread: Thread, input: Input) {
    this.thread = thread;
    this.#input = input;
  }

  /** Chunks come from the profiler's own thread, so only this says which one ran. */
  begin(thread: Thread, start: number, startTime: number): void {
    [this.thread, this.start, this.#startTime] = [thread, start, startTime];
  }

  addChunk(ts: number, chunk: Record<string, unknown>): void {
    const input: Input = this.#input;
    for (const node of listOf(chunk.nodes)) addNode(this.nodes, node, input);
    this.#endTime = timeOf(chunk.endTime) || this.#endTime;
    // Bundlers put a whole profile in one chunk, with a clock of its own.
    const [from, until] = [timeOf(chunk.startTime), timeOf(chunk.endTime)];
    if (until >= from && this.length === 0) this.#startTime = from;
    const [samples, deltas] = [numbersOf(chunk.samples), numbersOf(chunk.timeDeltas)];
    const [lines, columns] = [numbersOf(chunk.lines), numbersOf(chunk.columns)];
    if (samples.length !== deltas.length) {
      input.fail(`a chunk has ${samples.length} samples, but ${deltas.length} time deltas`);
    }
    if (samples.length > 0) this.#beginChunk(ts);
    for (let i = 0; i < samples.length; i++) {
      const node = samples[i];
      const delta = timeOf(deltas[i]);
      if (!isId(node) || Number.isNaN(delta)) input.fail("a sample or its time delta is no number");
      this.#push(Math.round(delta), node, placeAt(lines, i), placeAt(columns, i));
    }
  }

  /** For ticks that come one by one, each with its time. */
  addTick(ts: number, node: number): void {
    const time = Math.round(ts);
    if (this.length === 0) this.#beginChunk((this.start = this.#lastTick = time));
    this.#push(time - this.#lastTick, node, 0, 0);
    this.#lastTick = time;
  }

  /** Where it begins. If the trace has lost that, its first chunk is not far off. */
  get origin(): number {
    return Number.isNaN(this.start) ? this.#chunks.data[0] : this.start;
  }

  /** Where the ticks of each site go. */
  sitesOf(who: Labels, out: Output): Site[] {
    const placeOf = createPlacer(this.nodes, this.#input, out);
    const places = Array.from({ length: this.#sites.size }, (_, site) =>
      placeOf(this.#sites.first(site)),
    );
    const cut = findCutV8Stacks(places.map(({ stack }) => stack));
    const labelsOf = new Map<string, Labels>();
    return places.map(({ stack, isLost }, site) => {
      const [line, column] = this.#lineAndColumnOf(this.#sites.second(site));
      const func = stack?.frame.func;
      const unplaced = cut.has(stack) ? "cut stacks" : undefined;
      const state = v8StateOf(stack);
      const labels = cached(labelsOf, `${state} ${unplaced}`, () =>
        out.labels({ ...who, state, unplaced }),
      );
      // A built-in function is given the line of its caller, and a line above a function is not its own.
      if (!stack || !func || func.line < 1 || line < func.line) return { stack, labels, isLost };
      return { stack: out.push(stack.parent, out.frame({ func, line, column })), labels, isLost };
    });
  }

  /** The ticks in order of time. Each batch is overwritten by the next. */
  *batches(): Iterable<Ticks> {
    const [tape, chunks] = [this.#ticks, this.#chunks.view()];
    const order = Array.from({ length: chunks.length / 2 }, (_, chunk) => 2 * chunk);
    const size = Math.min(this.length, BATCH) + WINDOW;
    const [times, sites] = [new Float64Array(size + 1), new Uint32Array(size)];
    const last = tape.position;
    let count = 0;
    let time = this.origin;
    for (const chunk of order.sort((a, b) => chunks[a] - chunks[b])) {
      const end = chunks[chunk + 3] ?? last;
      for (tape.position = chunks[chunk + 1]; tape.position < end;) {
        if (count === size) {
          yield { times, sites: sites.subarray(0, size - WINDOW) };
          times.copyWithin(0, size - WINDOW);
          sites.copyWithin(0, size - WINDOW);
          count = WINDOW;
        }
        time += tape.readSigned();
        const oldest = count + 1 - WINDOW;
        const own = oldest > 0 ? Math.max(time, times[oldest]) : time;
        let at = count++;
        for (; at > 0 && times[at - 1] > own; at--) {
          times[at] = times[at - 1];
          sites[at] = sites[at - 1];
        }
        times[at] = own;
        sites[at] = tape.read();
      }
    }
    const end = this.origin + this.#endTime - this.#startTime;
    times[count] = Math.max(times[count - 1], end - time < LONGEST_END ? end : -Infinity);
    yield { times, sites: sites.subarray(0, count) };
  }

  #beginChunk(ts: number): void {
    this.#chunks.push(ts);
    this.#chunks.push(this.#ticks.position);
  }

  #push(delta: number, node: number, line: number, column: number): void {
    const isNear = line < NEAR && column < NEAR;
    const position = isNear ? line * NEAR + column : FAR + this.#positions.intern(line, column);
    this.#ticks.writeSigned(delta);
    this.#ticks.write(this.#sites.intern(node, position));
    this.length++;
  }

  #lineAndColumnOf(position: number): [number, number] {
    if (position < FAR) return [Math.floor(position / NEAR), position % NEAR];
    return [this.#positions.first(position - FAR), this.#positions.second(position - FAR)];
  }
}

/** A chunk in which no line is known has no list of them. */
function placeAt(places: ArrayLike<unknown>, index: number): number {
  const place = index < places.length ? places[index] : 0;
  return isId(place) ? place : 0;
}

/** Of each thread's profiles, those of the best source. A page's own profiler samples coarsely. */
function preferred(profiles: readonly Profile[]): Profile[] {
  const rankOf = ({ source }: Profile): number =>
    SOURCES.indexOf(SOURCES.includes(source) ? source : undefined);
  const best = new Map<Thread, number>();
  for (const each of profiles) {
    best.set(each.thread, Math.min(rankOf(each), best.get(each.thread) ?? Infinity));
  }
  return profiles.filter((each) => rankOf(each) === best.get(each.thread));
}

function emitTicks(ticks: Ticks, sites: readonly Site[], zero: number, to: CaptureWriter): void {
  const { times } = ticks;
  ticks.sites.forEach((site, i) =>
    to.sample(v8Tick(sites[site], times[i] - zero, times[i + 1] - zero)),
  );
}

export async function emitProfiles(
  profiles: readonly Profile[],
  labels: ReadonlyMap<Thread, Labels>,
  capture: CaptureWriter,
  out: Output,
  needs: SourceNeeds,
): Promise<void> {
  const sorted = preferred(profiles).sort((a, b) => a.origin - b.origin);
  const zero = sorted[0].origin;
  // Every frame exists before the first sample, so that an operator can judge a script as a whole.
  const allSites = sorted.map((profile) => profile.sitesOf(labels.get(profile.thread) ?? {}, out));
  /** How far the profiles of each thread have reached. */
  const ends = new Map<Thread, number>();
  const ticksIn = (some: readonly Profile[]): number =>
    some.reduce((n, each) => n + each.length, 0);
  let [lost, repeated] = [0, ticksIn(profiles) - ticksIn(sorted)];

  for (const [index, profile] of sorted.entries()) {
    const sites = allSites[index];
    const covered = ends.get(profile.thread) ?? -Infinity;
    const sums = needs.sums ? new TickSums(sites.length, zero) : undefined;
    const hasLost = sites.some(({ isLost }) => isLost);
    for (const batch of profile.batches()) {
      const first = batch.sites.findIndex((_, i) => batch.times[i] >= covered);
      repeated += first < 0 ? batch.sites.length : first;
      if (first < 0) continue;
      const ticks = { sites: batch.sites.subarray(first), times: batch.times.subarray(first) };
      if (sums) sums.add(ticks);
      else emitTicks(ticks, sites, zero, capture);
      if (hasLost) lost += ticks.sites.filter((site) => sites[site].isLost).length;
      ends.set(profile.thread, ticks.times[ticks.sites.length]);
      if (profile.length > BATCH) await pause();
    }
    sums?.emit(sites, capture);
  }

  const some = (count: number): string => `${formatValue(count, "count")} sample(s)`;
  if (repeated > 0) {
    out.warn("two-profilers", `two profilers ran on one thread; left out ${some(repeated)} of one`);
  }
  if (lost > 0) {
    const message = `the trace lacks the function or a caller of ${some(lost)}, shown as (unknown); its buffer may have been full`;
    out.warn("lost-nodes", message, { incomplete: true });
  }
}
