// Begin, end and complete events, as stacks that change over time.
import {
  type CaptureWriter,
  Column,
  type Frame,
  type Labels,
  type Output,
  type Stack,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { Faults } from "./faults.js";
import { BATCH, nanosecondsOf, pause } from "./shapes.js";
import type { Thread, Writer } from "./threads.js";

/** Of two spans that coincide, the one of the lower kind is the outer. */
const [UNFINISHED, BEGIN, COMPLETE, END] = [0, 1, 2, 3];
const KINDS: Record<Kind, number> = { unfinished: UNFINISHED, B: BEGIN, X: COMPLETE, E: END };

/** An event's phase, or `unfinished` for a complete event that lacks its end. */
export type Kind = "B" | "E" | "X" | "unfinished";

/** Writers round a start and a duration each by itself, to as much as a microsecond. */
const ROUNDING = 1;

/** The events of one thread, in the order of the file. Times are in microseconds. */
class Track {
  readonly starts: Column<Float64Array> = new Column(Float64Array, 4);
  /** NaN for an event that is no span, or not yet. */
  readonly ends: Column<Float64Array> = new Column(Float64Array, 4);
  readonly names: Column<Uint32Array> = new Column(Uint32Array, 4);
  readonly kinds: Column<Uint8Array> = new Column(Uint8Array, 4);
}

export class Spans {
  readonly faults: Faults = new Faults();
  readonly #tracks = new Map<Thread, Track>();
  /** Each name, and the number of the name by which it pairs with an end event. */
  readonly #names: { text: string; pairsBy: number }[] = [];
  readonly #numbers = new Map<string, number>();
  /** The start and the end of each asynchronous event, by the thread that began it. */
  readonly #asynchronous = new Map<Thread, Column<Float64Array>>();
  #zero = Infinity;
  #last = -Infinity;

  get threads(): Iterable<Thread> {
    return this.#tracks.keys();
  }

  add(thread: Thread, phase: Kind, name: string, ts: number, dur: number): void {
    const track = this.#tracks.get(thread) ?? cached(this.#tracks, thread, () => new Track());
    const kind = KINDS[phase];
    track.starts.push(ts);
    track.ends.push(kind === COMPLETE ? ts + dur : NaN);
    track.names.push(this.#numbers.get(name) ?? this.#number(name, name));
    track.kinds.push(kind);
    if (kind !== END && ts < this.#zero) this.#zero = ts;
    this.#last = Math.max(this.#last, kind === COMPLETE ? ts + dur : ts);
  }

  /** It may be a wait, or run beside others, so it is in no stack. */
  addAsync(thread: Thread, start: number, end: number): void {
    const times = cached(this.#asynchronous, thread, () => new Column(Float64Array, 4));
    times.push(Math.min(start, end));
    times.push(Math.max(start, end));
    this.faults.asynchronous++;
  }

  /** Gives the thread's last event a longer name, which its end event need not repeat. */
  describeLast(thread: Thread, details: readonly (string | number)[]): void {
    if (details.length === 0) return;
    const { data, length } = (this.#tracks.get(thread) as Track).names;
    const plain = data[length - 1];
    const text = [this.#names[plain].text, ...details].join(" ");
    data[length - 1] = this.#number(`\0${plain} ${text}`, text, plain);
  }

  async emit(
    labels: ReadonlyMap<Thread, Labels>,
    capture: CaptureWriter,
    out: Output,
    writer: Writer,
  ): Promise<void> {
    const frames = this.#names.map(({ text }) =>
      out.frame({ func: { name: text || "(unnamed)" } }),
    );
    for (const [thread, who] of labels) {
      const track = this.#tracks.get(thread) as Track;
      this.#pair(track, writer);
      await this.#nest(track, frames, who, capture, out);
    }
    for (const [thread, times] of this.#asynchronous) {
      this.faults.uncovered += countUncovered(times.view(), this.#tracks.get(thread));
    }
  }

  #number(key: string, text: string, pairsBy = this.#names.length): number {
    return cached(this.#numbers, key, () => this.#names.push({ text, pairsBy }) - 1);
  }

  /** Gives each begin event its end. An end closes the latest open event of its name, or of any if it has none. */
  #pair(track: Track, writer: Writer): void {
    const { faults } = this;
    const [starts, ends] = [track.starts.view(), track.ends.view()];
    const [names, kinds] = [track.names.view(), track.kinds.view()];
    const marks = indices(
      kinds.length,
      (event) => kinds[event] === BEGIN || kinds[event] === END,
      (a, b) => starts[a] - starts[b] || a - b,
    );
    const open: number[] = [];
    const openByName = new Map<number, number[]>();
    const latestOf = (events: number[]): number | undefined => {
      while (events.length > 0 && !Number.isNaN(ends[events[events.length - 1]])) events.pop();
      return events.at(-1);
    };
    const strays: number[] = [];

    for (const event of marks) {
      const { text, pairsBy } = this.#names[names[event]];
      const namesakes = openByName.get(pairsBy) ?? cached(openByName, pairsBy, () => []);
      const stray = strays.at(-1) ?? -1;
      if (kinds[event] === END) {
        const begin = latestOf(text === "" ? open : namesakes);
        if (begin === undefined) strays.push(event);
        else ends[begin] = starts[event];
      } else if (stray >= 0 && starts[stray] === starts[event] && names[stray] === pairsBy) {
        // It took no time, and its end was written first.
        strays.pop();
      } else {
        latestOf(open);
        latestOf(namesakes);
        open.push(event);
        namesakes.push(event);
      }
    }

    for (const event of open) if (Number.isNaN(ends[event])) kinds[event] = UNFINISHED;
    if (kinds.includes(UNFINISHED)) {
      const last = starts.reduce((most, start, i) => Math.max(most, ends[i] || start), -Infinity);
      kinds.forEach((kind, event) => {
        if (kind !== UNFINISHED) return;
        ends[event] = this.#last;
        faults.unclosed++;
        if (last === this.#last) faults.unbounded++;
      });
    }
    faults.unopened += strays.length;
    // Only a browser is known to have been running before its trace began.
    for (const event of writer === "browser" ? strays : []) {
      [starts[event], ends[event], kinds[event]] = [this.#zero, starts[event], UNFINISHED];
    }
  }

  /** Emits a sample for each stretch in which the same spans are open. */
  async #nest(
    track: Track,
    frames: readonly Frame[],
    who: Labels,
    capture: CaptureWriter,
    out: Output,
  ): Promise<void> {
    const [starts, ends] = [track.starts.view(), track.ends.view()];
    const [names, kinds] = [track.names.view(), track.kinds.view()];
    const spans = indices(
      kinds.length,
      (event) => ends[event] > starts[event],
      (a, b) => starts[a] - starts[b] || ends[b] - ends[a] || kinds[a] - kinds[b] || a - b,
    );
    const [placed, unfinished, overlapped] = [
      undefined,
      "unfinished events",
      "overlapping events",
    ].map((unplaced) => out.labels({ ...who, unplaced }));
    const openEnds: number[] = [];
    const openLabels: Labels[] = [];
    let stack: Stack = null;
    let now = 0;
    /** Until then, an event is still open that had to leave the stack. */
    let crossedUntil = -Infinity;
    const emit = (time: number, labels: Labels | undefined): void => {
      const until = nanosecondsOf(time - this.#zero);
      if (until <= now) return;
      if (stack) capture.sample({ stack, labels, timestamp: now, values: [until - now] });
      now = until;
    };
    const advance = (time: number): void => {
      emit(Math.min(time, crossedUntil), overlapped);
      emit(time, openLabels.at(-1));
    };
    const close = (time: number): void => {
      advance(Math.min(time, openEnds.pop() as number));
      openLabels.pop();
      stack = stack?.parent ?? null;
    };

    for (let i = 0; i < spans.length; i++) {
      if (i % BATCH === BATCH - 1) await pause();
      const start = starts[spans[i]];
      const isUnfinished = kinds[spans[i]] === UNFINISHED;
      const end = isUnfinished
        ? Math.min(ends[spans[i]], openEnds.findLast((each) => each > start) ?? Infinity)
        : ends[spans[i]];
      while (openEnds.length > 0) {
        // If the two cross, the smaller error decides whether the open one is a caller or came before.
        const overlap = openEnds[openEnds.length - 1] - start;
        const overhang = end - openEnds[openEnds.length - 1];
        const crosses = Math.min(overlap, overhang) > ROUNDING;
        if (crosses) this.faults.overlapping++;
        if (overlap >= overhang) break;
        close(start);
        if (crosses) crossedUntil = Math.max(crossedUntil, start + overlap);
      }
      advance(start);
      openEnds.push(end);
      openLabels.push(isUnfinished ? unfinished : placed);
      stack = out.push(stack, frames[names[spans[i]]]);
    }
    while (openEnds.length > 0) close(Infinity);
  }
}

/** How many of these stretches, each a start and an end, lie within no span of the track. */
function countUncovered(times: Float64Array, track: Track = new Track()): number {
  const [starts, ends] = [track.starts.view(), track.ends.view()];
  const spans = indices(
    starts.length,
    (event) => ends[event] > starts[event],
    (a, b) => starts[a] - starts[b] || a - b,
  );
  const stretches = indices(
    times.length,
    (at) => at % 2 === 0 && times[at + 1] > times[at],
    (a, b) => times[a] - times[b] || a - b,
  );
  let [count, next, reach] = [0, 0, -Infinity];
  for (const at of stretches) {
    for (; next < spans.length && starts[spans[next]] <= times[at] + ROUNDING; next++) {
      reach = Math.max(reach, ends[spans[next]]);
    }
    if (times[at + 1] > reach + ROUNDING) count++;
  }
  return count;
}

/** The numbers below `length` that `keep` takes, sorted. Most traces need no sorting. */
function indices(
  length: number,
  keep: (index: number) => boolean,
  compare: (a: number, b: number) => number,
): Uint32Array {
  const kept = new Uint32Array(length);
  let [count, isSorted] = [0, true];
  for (let index = 0; index < length; index++) {
    if (!keep(index)) continue;
    isSorted &&= count === 0 || compare(kept[count - 1], index) < 0;
    kept[count++] = index;
  }
  return isSorted ? kept.subarray(0, count) : kept.subarray(0, count).sort(compare);
}
