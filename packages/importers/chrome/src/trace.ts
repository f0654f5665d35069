import { type Input, metrics, type Output, type SourceNeeds } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { ASYNC_PHASES, AsyncMarks, type Mark } from "./async-events.js";
import { EmbeddedMaps } from "./embedded-maps.js";
import { emitProfiles, Profile } from "./profile.js";
import { fieldsOf, timeOf } from "./shapes.js";
import { type Kind, Spans } from "./spans.js";
import { type Id, type Thread, Threads } from "./threads.js";

/** Node.js leaves its duration at 0 if the program exits in a timer. */
const TIMERS = "RunTimers";

/** What is kept of a trace. Its events may come in any order, so nothing is emitted before its end. */
export class Trace {
  /** Once true, spans are of no more use. */
  hasSamples = false;
  readonly sourceMaps: EmbeddedMaps = new EmbeddedMaps();
  readonly #input: Input;
  readonly #args: readonly string[];
  readonly #threads = new Threads();
  /** By process and id, or by thread for the trace's own list of samples. */
  readonly #profiles = new Map<string | Thread, Profile>();
  #spans: Spans | undefined = new Spans();
  readonly #marks = new AsyncMarks();
  #stackFrames: Record<string, unknown> = {};
  readonly #frameIds = new Map<string, number>();

  /** @param args - The arguments to add to the names of spans. */
  constructor(input: Input, args: readonly string[]) {
    this.#input = input;
    this.#args = args;
  }

  /** True for the events that only `addEvent` can judge, whatever their phase. */
  needsWhole(name: string): boolean {
    return name === "CpuProfile" || name === TIMERS || name.startsWith("Total ");
  }

  addSpan(pid: Id, tid: Id, kind: Kind, name: string, ts: number, dur: number): void {
    if (!(Math.abs(ts) + (dur || 0) <= Number.MAX_SAFE_INTEGER)) {
      this.#input.fail('the "ts" or "dur" of an event is not a time');
    }
    this.#spans?.add(this.#threads.at(pid, tid), kind, name, ts, dur);
  }

  addEvent(value: unknown): void {
    if (typeof value !== "object") this.#input.fail("an event must be an object");
    const event = fieldsOf(value);
    const { ph, id } = event;
    const name = typeof event.name === "string" ? event.name : "";
    const args = fieldsOf(event.args);
    const thread = this.#threadOf(event);

    if (ph === "M" && typeof args.name === "string") {
      if (name === "thread_name") thread.name = args.name;
      if (name === "process_name") this.#threads.processNames.set(thread.pid, args.name);
    } else if (ph === "P" && (name === "Profile" || name === "ProfileChunk")) {
      const profile = this.#profileAt(JSON.stringify([thread.pid, id ?? event.id2]), thread);
      const [ts, data] = [timeOf(event.ts) || 0, fieldsOf(args.data)];
      if (typeof data.source === "string") profile.source = data.source;
      if (name === "Profile") profile.begin(thread, ts, timeOf(data.startTime));
      else profile.addChunk(ts, { ...data, ...fieldsOf(data.cpuProfile) });
      this.#note(profile);
    } else if (name === "CpuProfile" && fieldsOf(args.data).cpuProfile) {
      // Before version 66, Chrome wrote each profile in one piece.
      const whole = fieldsOf(fieldsOf(args.data).cpuProfile);
      const profile = this.#profileAt(`${this.#profiles.size}`, thread);
      const start = timeOf(whole.startTime) || 0;
      profile.begin(thread, start, start);
      profile.addChunk(start, whole);
      this.#note(profile);
    } else if ((ph === "B" || ph === "E" || ph === "X") && this.#spans) {
      // clang repeats its events as sums, on threads that never were.
      if (name.startsWith("Total ") && "avg ms" in args) return;
      const given = event.dur === undefined ? event.tdur : event.dur;
      // Chrome gives an event that never ended no duration, or -1.
      const isUnfinished =
        ph === "X" && (given === undefined || timeOf(given) === (name === TIMERS ? 0 : -1));
      const dur = ph === "X" && !isUnfinished ? timeOf(given) : 0;
      if (!(dur >= 0)) return void this.#spans.faults.badDurations++;
      const kind = isUnfinished ? "unfinished" : ph;
      this.addSpan(thread.pid, thread.tid, kind, name, timeOf(event.ts), dur);
      this.#spans.describeLast(thread, this.#detailsOf(args));
    } else if (ASYNC_PHASES.includes(ph as string) && this.#spans) {
      const [ts, details] = [timeOf(event.ts), this.#detailsOf(args)];
      const mark = { thread, isBegin: ph === "b" || ph === "S", ts, name, details };
      // clang writes its headers so. They are the work of their thread, like its other events.
      const isWork = event.cat === name && idOf(id ?? "") === 0;
      const key = JSON.stringify([thread.pid, event.cat, id ?? event.id2, name]);
      const pair = Number.isNaN(ts) ? undefined : this.#marks.add(key, mark);
      if (pair) this.#addPair(this.#spans, ...pair, isWork);
    }
  }

  /** Takes an item of the trace's own `samples`, as Hermes writes them. */
  addSample(value: unknown): void {
    const sample = fieldsOf(value);
    const [thread, ts] = [this.#threadOf(sample), timeOf(sample.ts)];
    if (Number.isNaN(ts) || !isPlain(sample.sf)) this.#input.fail('a sample needs "ts" and "sf"');
    const profile = this.#profileAt(thread, thread);
    profile.addTick(ts, this.#frameId(sample.sf));
    this.#note(profile);
  }

  setStackFrames(frames: unknown): void {
    this.#stackFrames = fieldsOf(frames);
  }

  /** @param mayBeCut - True when the file has no end mark. */
  async emit(out: Output, mayBeCut: boolean, needs: SourceNeeds): Promise<void> {
    const profiles = [...this.#profiles.values()].filter(({ length }) => length > 0);
    const labels = this.#threads.labelsOf(this.#spans?.threads ?? profiles.map((p) => p.thread));
    const capture = out.begin({
      metrics: this.#spans ? [metrics.time] : [metrics.time, metrics.samples],
      ordered: true,
      breakdowns: new Set([...labels.keys()].map(({ pid }) => pid)).size > 1 ? ["process"] : [],
      runtime: this.sourceMaps.runtime,
    });
    if (this.#spans) {
      const [{ faults }, { writer }] = [this.#spans, this.#threads];
      faults.asynchronous += this.#marks.unpaired;
      faults.uncovered += this.#marks.unpaired;
      await this.#spans.emit(labels, capture, out, writer);
      return faults.warn(out, writer, mayBeCut);
    }

    const frames = new Map(
      Object.entries(this.#stackFrames).map(([id, frame]) => {
        const { name, parent } = fieldsOf(frame);
        const func = { name: typeof name === "string" ? name : "" };
        return [
          this.#frameId(id),
          { func, parent: isPlain(parent) ? this.#frameId(parent) : undefined },
        ];
      }),
    );
    for (const [key, profile] of this.#profiles)
      if (typeof key !== "string") profile.nodes = frames;
    await emitProfiles(profiles, labels, capture, out, needs);
  }

  #addPair(spans: Spans, begin: Mark, end: Mark, isWork: boolean): void {
    const { thread, name, ts, details } = begin;
    if (!isWork) return spans.addAsync(thread, ts, end.ts);
    if (end.ts < ts) return void spans.faults.badDurations++;
    this.addSpan(thread.pid, thread.tid, "X", name, ts, end.ts - ts);
    spans.describeLast(thread, details);
  }

  #detailsOf(args: Record<string, unknown>): (string | number)[] {
    return this.#args.map((key) => args[key]).filter(isPlain);
  }

  #threadOf({ pid, tid }: Record<string, unknown>): Thread {
    return this.#threads.at(idOf(pid), idOf(tid));
  }

  #profileAt(key: string | Thread, thread: Thread): Profile {
    return cached(this.#profiles, key, () => new Profile(thread, this.#input));
  }

  #frameId(id: string | number): number {
    return cached(this.#frameIds, String(id), () => this.#frameIds.size);
  }

  #note({ length }: Profile): void {
    if (length === 0) return;
    this.hasSamples = true;
    this.#spans = undefined;
  }
}

function isPlain(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function idOf(value: unknown): Id {
  if (!isPlain(value)) return 0;
  return /^-?\d{1,15}$/.test(String(value)) ? Number(value) : String(value);
}
