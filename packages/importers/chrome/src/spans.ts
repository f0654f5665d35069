// Begin, end and complete events, as stacks that change over time.
import {
  cached,
  type CaptureWriter,
  Column,
  type Frame,
  type Labels,
  type Output,
  type Stack,
} from "@profpipe/core";
import { BATCH, nanosecondsOf, pause } from "./shapes.js";
import type { Thread } from "./threads.js";

/** Of two spans that coincide, the one of the lower kind is the outer. */
const [BEGIN, COMPLETE, END] = [0, 1, 2];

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

/** What did not fit. */
interface Faults {
  unopened: number;
  unclosed: number;
  overlapping: number;
}

export class Spans {
  readonly #tracks = new Map<Thread, Track>();
  /** Each name, and the number of the name by which it pairs with an end event. */
  readonly #names: { text: string; pairsBy: number }[] = [];
  readonly #numbers = new Map<string, number>();
  #zero = Infinity;

  get threads(): Iterable<Thread> {
    return this.#tracks.keys();
  }

  add(thread: Thread, phase: string, name: string, ts: number, dur: number): void {
    const track = this.#tracks.get(thread) ?? cached(this.#tracks, thread, () => new Track());
    const kind = phase === "X" ? COMPLETE : phase === "B" ? BEGIN : END;
    track.starts.push(ts);
    track.ends.push(kind === COMPLETE ? ts + dur : NaN);
    track.names.push(this.#numbers.get(name) ?? this.#number(name, name));
    track.kinds.push(kind);
    if (kind !== END && ts < this.#zero) this.#zero = ts;
  }

  /** Gives the thread's last event a longer name, which its end event need not repeat. */
  describeLast(thread: Thread, text: string): void {
    const { data, length } = (this.#tracks.get(thread) as Track).names;
    const plain = data[length - 1];
    data[length - 1] = this.#number(`\0${plain} ${text}`, text, plain);
  }

  async emit(
    labels: ReadonlyMap<Thread, Labels>,
    capture: CaptureWriter,
    out: Output,
    mayBeCut: boolean,
  ): Promise<void> {
    const frames = this.#names.map(({ text }) =>
      out.frame({ func: { name: text || "(unnamed)" } }),
    );
    const faults = { unopened: 0, unclosed: 0, overlapping: 0 };
    for (const [thread, who] of labels) {
      const track = this.#tracks.get(thread) as Track;
      this.#pair(track, faults);
      await this.#nest(track, frames, out.labels(who), capture, out, faults);
    }
    const { unopened, unclosed, overlapping } = faults;
    if (unopened > 0)
      out.warn("unopened-events", `skipped ${unopened} end event(s) without a begin`);
    if (unclosed > 0) {
      const message = `${unclosed} event(s) never end, and are taken to last as long as their thread`;
      out.warn("unclosed-events", message, { incomplete: mayBeCut });
    }
    if (overlapping > 0) {
      const message = `${overlapping} event(s) overlap another of their thread without nesting; the later one gets that time`;
      out.warn("overlapping-events", message);
    }
  }

  #number(key: string, text: string, pairsBy = this.#names.length): number {
    return cached(this.#numbers, key, () => this.#names.push({ text, pairsBy }) - 1);
  }

  /** Gives each begin event its end. An end closes the latest open event of its name, or of any if it has none. */
  #pair(track: Track, faults: Faults): void {
    const [starts, ends] = [track.starts.view(), track.ends.view()];
    const [names, kinds] = [track.names.view(), track.kinds.view()];
    const marks = indices(
      kinds.length,
      (event) => kinds[event] !== COMPLETE,
      (a, b) => starts[a] - starts[b] || a - b,
    );
    const open: number[] = [];
    const openByName = new Map<number, number[]>();
    const latestOf = (events: number[]): number | undefined => {
      while (events.length > 0 && !Number.isNaN(ends[events[events.length - 1]])) events.pop();
      return events.at(-1);
    };
    let stray = -1;

    for (const event of marks) {
      const { text, pairsBy } = this.#names[names[event]];
      const namesakes = openByName.get(pairsBy) ?? cached(openByName, pairsBy, () => []);
      if (kinds[event] === END) {
        const begin = latestOf(text === "" ? open : namesakes);
        if (begin === undefined) [stray, faults.unopened] = [event, faults.unopened + 1];
        else ends[begin] = starts[event];
      } else if (stray >= 0 && starts[stray] === starts[event] && names[stray] === pairsBy) {
        // It took no time, and its end was written first.
        [stray, faults.unopened] = [-1, faults.unopened - 1];
      } else {
        latestOf(open);
        latestOf(namesakes);
        open.push(event);
        namesakes.push(event);
      }
    }

    const unclosed = open.filter((event) => Number.isNaN(ends[event]));
    if (unclosed.length === 0) return;
    const last = starts.reduce((most, start, i) => Math.max(most, ends[i] || start), -Infinity);
    for (const event of unclosed) ends[event] = last;
    faults.unclosed += unclosed.length;
  }

  /** Emits a sample for each stretch in which the same spans are open. */
  async #nest(
    track: Track,
    frames: readonly Frame[],
    labels: Labels,
    capture: CaptureWriter,
    out: Output,
    faults: Faults,
  ): Promise<void> {
    const [starts, ends] = [track.starts.view(), track.ends.view()];
    const [names, kinds] = [track.names.view(), track.kinds.view()];
    const spans = indices(
      kinds.length,
      (event) => ends[event] > starts[event],
      (a, b) => starts[a] - starts[b] || ends[b] - ends[a] || kinds[a] - kinds[b] || a - b,
    );
    const openEnds: number[] = [];
    let stack: Stack = null;
    let now = 0;
    const advance = (time: number): void => {
      const until = nanosecondsOf(time - this.#zero);
      if (until <= now) return;
      if (stack) capture.sample({ stack, labels, timestamp: now, values: [until - now] });
      now = until;
    };
    const close = (time: number): void => {
      advance(Math.min(time, openEnds.pop() as number));
      stack = stack?.parent ?? null;
    };

    for (let i = 0; i < spans.length; i++) {
      if (i % BATCH === BATCH - 1) await pause();
      const start = starts[spans[i]];
      const end = ends[spans[i]];
      while (openEnds.length > 0) {
        // If the two cross, the smaller error decides whether the open one is a caller or came before.
        const overlap = openEnds[openEnds.length - 1] - start;
        const overhang = end - openEnds[openEnds.length - 1];
        if (Math.min(overlap, overhang) > ROUNDING) faults.overlapping++;
        if (overlap >= overhang) break;
        close(start);
      }
      advance(start);
      openEnds.push(end);
      stack = out.push(stack, frames[names[spans[i]]]);
    }
    while (openEnds.length > 0) close(Infinity);
  }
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
