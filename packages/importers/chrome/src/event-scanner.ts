// Most events of a large trace are spans or of no use, and building objects for them would take most
// of the time. This reads the few members that a span needs, and skips the rest.
import type { JsonScanner } from "@profpipe/core";
import {
  CLOSE_OBJECT,
  isDigit,
  OPEN_OBJECT,
  ValueCache,
  Vocabulary,
} from "@profpipe/core/internal";
import { ASYNC_PHASES } from "./async-events.js";
import { ChunkScanner } from "./chunk-scanner.js";
import type { Trace } from "./trace.js";

const Key = { pid: 0, tid: 1, ts: 2, dur: 3, ph: 4, name: 5, args: 6 } as const;
const KEYS = new Vocabulary(Key);

export class EventScanner {
  readonly #trace: Trace;
  readonly #needsArgs: boolean;
  /** By key. NaN for what is not a plain number, which leaves the event to `JSON.parse`. */
  readonly #numbers = new Float64Array(Key.dur + 1);
  readonly #chunks = new ChunkScanner();
  readonly #names = new ValueCache((name) => name);

  constructor(trace: Trace, needsArgs: boolean) {
    this.#trace = trace;
    this.#needsArgs = needsArgs;
  }

  /** Adds the next event to the trace. */
  read(scanner: JsonScanner): void {
    const { bytes, at: start } = scanner;
    const numbers = this.#numbers;
    numbers[Key.pid] = numbers[Key.tid] = 0;
    numbers[Key.ts] = numbers[Key.dur] = NaN;
    let phase = "";
    let name = 0;
    let nameEnd = 0;
    let chunk: { args: object; from: number; to: number } | undefined;
    for (let more = scanner.open(OPEN_OBJECT); more; more = scanner.more(CLOSE_OBJECT)) {
      const key = scanner.key(KEYS);
      const isNumeric = key >= 0 && key <= Key.dur;
      if (isDigit(scanner.peek()) && isNumeric) {
        numbers[key] = scanner.number();
        continue;
      }
      const from = scanner.at;
      const args = key === Key.args ? this.#chunks.read(scanner) : undefined;
      if (args) chunk = { args, from, to: scanner.at };
      else scanner.skipValue();
      if (isNumeric) numbers[key] = NaN;
      else if (key === Key.name) {
        name = from;
        nameEnd = scanner.at;
      } else if (key === Key.ph && scanner.at - from === 3)
        phase = String.fromCharCode(bytes[from + 1]);
    }
    if (this.#isDoneWith(phase, scanner, name, nameEnd)) return;
    const text = chunk
      ? `${scanner.decode(start, chunk.from)}0${scanner.decode(chunk.to, scanner.at)}`
      : scanner.decode(start, scanner.at);
    const event = scanner.parse(text, start) as { args: unknown };
    if (chunk) event.args = chunk.args;
    this.#trace.addEvent(event);
  }

  /** Adds a plain span, and says whether the event is of no further use. Its name begins at `from`. */
  #isDoneWith(phase: string, scanner: JsonScanner, from: number, to: number): boolean {
    const trace = this.#trace;
    const isSpan = phase === "X" || phase === "B" || phase === "E";
    const isAsync = !isSpan && ASYNC_PHASES.includes(phase);
    if ((isSpan || isAsync) && trace.hasSamples) return true;
    if (isAsync || phase === "M" || phase === "P" || phase === "") return false;
    const name = from === to ? "" : this.#names.find(scanner, from, to).value;
    if (typeof name !== "string" || trace.needsWhole(name)) return false;
    if (!isSpan) return true;
    const numbers = this.#numbers;
    const [pid, tid, ts, dur] = [
      numbers[Key.pid],
      numbers[Key.tid],
      numbers[Key.ts],
      numbers[Key.dur],
    ];
    if (this.#needsArgs || Number.isNaN(pid + tid + ts + (phase === "X" ? dur : 0))) return false;
    trace.addSpan(pid, tid, phase, name, ts, dur);
    return true;
  }
}
